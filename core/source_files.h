// The source files that a program's line tables name. Signatures hold the text of statements, so an
// installation carries the sources of the bundled targets, in lib/quench/sources. Those stand in
// for the files of the checkout that it was built from, which may have changed or gone.
#pragma once

#include "core/buffer.h"

// Where the text of `path` is, to free(): in the installation, or else at `path` itself.
char *source_file_locate(const char *path);

// Both take only a regular file, since the name may come from a log.
bool source_file_exists(const char *path);
bool source_file_read(const char *path, struct buffer *text);
