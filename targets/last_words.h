// A program without a sanitizer dies in silence. This makes it leave the channel a report with a
// stack, in the sanitizers' form.
#pragma once

// Takes the fatal signals that have no handler. The program may take them for itself later.
void last_words_prepare(void);
