// The host edges that an input reaches in the replay program, for the channel's `host_features`.
#pragma once

// Around each input. Both do nothing unless the command wants features.
void host_features_begin(void);
void host_features_end(void);
