// Amounts as a person reads them. Each comes in a struct, so that there is nothing to free.
#pragma once

#include <stdint.h>

struct amount {
    char text[32];
};

// "12,345".
struct amount number_text(uint64_t number);

// "512 KiB" or "1.5 GiB".
struct amount size_text(uint64_t bytes);

// "0:07", "12:07" or "8:00:00".
struct amount clock_text(double seconds);
