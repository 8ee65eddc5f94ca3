// The steps of ECAL reconstruction. Each queues its kernels; all pointers are to device memory.
#pragma once

#include "kernels/ecal/ecal.h"
#include "kernels/runtime/raw.h"

BEGIN_C_DECLARATIONS

// Gives the digis, and adds to `counts`.
struct ecal_digi *ecal_unpack(struct queue *queue, const struct raw_data *raw, defect_set defects,
                              struct ecal_counts *counts);

// Gives the hits in an array of `digi_count` places, and adds their number to `counts`.
struct ecal_hit *ecal_reconstruct(struct queue *queue, const struct ecal_conditions *conditions,
                                  const struct ecal_digi *digis, uint32_t digi_count,
                                  struct ecal_counts *counts);

END_C_DECLARATIONS
