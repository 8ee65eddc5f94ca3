// The tags of prelude/births.h for memory, by the host's pointer. Each byte also remembers its
// value, so a tag lapses when something that is not traced, such as the host, writes another there.
#pragma once

#include <stdint.h>

// For bytes that have just been written.
void birth_shadow_set(const void *at, uint64_t size, uint32_t birth);
void birth_shadow_copy(const void *to, const void *from, uint64_t size);

// `value` is what was read there.
uint32_t birth_shadow_get(const void *at, const void *value, uint32_t size);
