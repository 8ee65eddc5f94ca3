// What the two ways of naming pieces share: <quench/pieces.h>, and NVTX's memory annotations.
#pragma once

#include "vgpu/device/pieces.h"

// Around each call. They leave the thread's last error alone.
void annotation_enter(void);
void annotation_leave(void);

// As pieces_add, but a piece that does not fit its parent is a finding of `call`, and gives NULL.
struct piece *annotation_add(const char *call, struct piece *parent, uint64_t start, uint64_t size,
                             enum piece_role role);

// For a release that finds no live piece at `start`: a second one is a finding.
void annotation_release_ended(const char *call, const struct piece *space, uint64_t start);
