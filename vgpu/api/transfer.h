// Copies and fills. Every one is a box of rows and slices, and its addresses are checked twice:
// when the program asks for it, and when its turn comes.
#pragma once

#include "vgpu/api/api.h"
#include "vgpu/checks/copy_guard.h"

struct transfer {
    const char *call;               // to blame
    struct cudaMemcpy3DParms box;   // the width is in bytes; a fill has no source
    int to_device, from_device;     // whose instance of a variable is meant
    uint32_t pattern, pattern_size; // of a fill; the size is 0 for a copy
    void *staging;                  // owned; the source, read ahead
};

// On the current device. None of these checks anything.
struct transfer transfer_of_box(const char *call, struct cudaMemcpy3DParms box);
struct transfer transfer_of_range(const char *call, void *to, const void *from, size_t size,
                                  enum cudaMemcpyKind kind);
struct transfer transfer_of_fill(const char *call, struct cudaPitchedPtr to,
                                 struct cudaExtent extent, uint32_t pattern, uint32_t pattern_size);

// Makes one side of a range `offset` bytes into a symbol: that for which `to_symbol` says so.
cudaError_t transfer_aim_at_symbol(struct transfer *transfer, const void *symbol, size_t offset,
                                   bool to_symbol);

bool transfer_is_empty(const struct transfer *transfer);

// A range that misses its allocation is also a finding.
cudaError_t transfer_check(const struct transfer *transfer);

// Reads the source of a checked copy now. False if too much is staged already.
bool transfer_stage(struct transfer *transfer);
void transfer_unstage(struct transfer *transfer);

// Fails the active device if the memory has been freed meanwhile.
void transfer_perform(const struct transfer *transfer);

// One end of a checked transfer. False if that is pageable, freed or, for a fill's source, nothing.
bool transfer_find_rows(const struct transfer *transfer, bool of_source, struct rows *rows);

// Where a transfer goes, and whether the call is one of those without "Async" in their name.
struct order {
    cudaStream_t stream;
    bool plain;
    bool between_peers; // if plain, it comes after and before all other work of its devices
};

// copies.c: each checks the transfer, queues it, and waits if its kind of call would.
cudaError_t transfer_submit(struct transfer transfer, struct order order);
cudaError_t transfer_submit_between(struct transfer transfer, int to_device, int from_device,
                                    struct order order);
