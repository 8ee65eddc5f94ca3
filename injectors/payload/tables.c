#include "injectors/payload/mutation.h"

const struct mutation *const mutation_tables[] = {
    // Any FED
    word_mutations,
    framing_mutations,

    // Pixels
    track_mutations,
    pixel_mutations,

    // HCAL
    hcal_mutations,

    // ECAL
    ecal_mutations,

    NULL,
};
