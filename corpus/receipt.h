// Which cases a file gave, so that it need not be read again while it and they stay as they are.
// A receipt is FOLDER/.seeded/HASH and holds their names. The hash covers the form's version and
// the file's path, size and times. To lose a receipt costs only time, so nothing here fails.
#pragma once

#include "core/buffer.h"

// {0} takes nothing and holds nothing.
struct receipt {
    const char *folder;
    char *path;
    struct buffer names;
};

// Make it before the file is read. `variant` is whatever else decides the cases, or NULL.
struct receipt receipt_for(const char *folder, const char *file, const char *variant);

// Whether one was saved and all its cases are still there.
bool receipt_holds(const struct receipt *receipt, uint64_t *case_count);

void receipt_add(struct receipt *receipt, const char *case_path);
void receipt_save(const struct receipt *receipt);
void receipt_free(struct receipt *receipt);
