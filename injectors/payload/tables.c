#include "injectors/payload/mutation.h"

const struct mutation *const mutation_tables[] = {
    // Any FED
    word_mutations,
    framing_mutations,

    // Pixels
    track_mutations,

    // HCAL
    hcal_mutations,

    // ECAL
    ecal_mutations,

    NULL,
};
