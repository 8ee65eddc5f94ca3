#include "injectors/payload/mutation.h"

const struct mutation *const mutation_tables[] = {
    // Any FED

    // Pixels

    // HCAL

    // ECAL
    ecal_mutations,

    NULL,
};
