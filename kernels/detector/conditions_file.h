// Reading a folder of conditions. A file is known by its content, whatever its name.
#pragma once

#include "kernels/detector/linkage.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

BEGIN_C_DECLARATIONS

struct conditions_error {
    char message[1024];
};

// Sets the message and returns false.
bool conditions_fail(struct conditions_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

struct conditions_file {
    const char *path;
    const uint8_t *bytes; // followed by a NUL
    size_t size;
};

// Passes over a file that is not its own by returning true.
typedef bool conditions_reader(const struct conditions_file *file, void *context,
                               struct conditions_error *error);

// Offers `reader` each regular file of up to 64 MiB in `folder`, in the order of their names.
bool conditions_read_folder(const char *folder, conditions_reader *reader, void *context,
                            struct conditions_error *error);

END_C_DECLARATIONS
