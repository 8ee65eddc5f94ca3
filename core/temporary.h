// A command that is killed cannot remove its temporary folders, so one that runs for long gathers
// them in one that it keeps locked, and the next such command removes what nobody has locked.
#pragma once

#include "core/error.h"

// Where file_make_temporary_folder works: $TMPDIR, or the folder of temporary_gather.
const char *temporary_parent(void);

// Call the second whatever the result. It removes the folder with all in it.
bool temporary_gather(struct error *error);
void temporary_release(void);
