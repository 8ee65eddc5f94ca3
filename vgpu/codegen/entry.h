// A compiled kernel on disk: KEY.so, a library that is followed by a checksum of it and of its key.
#pragma once

#include "vgpu/codegen/cache.h"

#define KEY_LENGTH 32

// The path, to free(), under a hash of all that the PTX and the options put into the translation,
// and of `circumstances`.
char *entry_path(const char *folder, const struct compilation *compilation,
                 const char *circumstances);

// The loader would crash on a library that is cut off, and run one that is garbled.
bool entry_is_whole(const char *path);

// Appends the checksum with which `library` is whole under the name of `path`.
bool entry_seal(const char *library, const char *path, struct error *error);

// The same library under another key, readable as far as the umask allows.
bool entry_copy(const char *from, const char *to, struct error *error);

// Sets the image, or the error. It enters the dynamic loader.
void entry_load(const char *path, struct compilation *compilation);
