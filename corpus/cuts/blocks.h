// The cuts within one FED's block, for the table in cuts.c.
#pragma once

#include "corpus/cuts/cuts.h"

// Any block.
void cut_damage(struct fed *fed, struct choice *choice);
void cut_bad_seals(struct fed *fed, struct choice *choice);
void cut_words(struct fed *fed, struct choice *choice);

void cut_pixel_modules(struct fed *fed, struct choice *choice);
void cut_pixel_words(struct fed *fed, struct choice *choice);

// Gives each channel of a case the samples of the strongest that has its form.
void cut_hcal_differences(struct fuzz_case *input, struct choice *choice);
void cut_hcal_boards(struct fed *fed, struct choice *choice);
void cut_hcal_channels(struct fed *fed, struct choice *choice);

void cut_ecal_towers(struct fed *fed, struct choice *choice);
void cut_ecal_crystals(struct fed *fed, struct choice *choice);

// Replaces a block by a shorter one with the same trailer. Each stated length stays as far from the
// truth as it was, and a checksum that was right is made right again. Takes `shorter` over.
void block_replace(struct fed *fed, struct buffer *shorter);
