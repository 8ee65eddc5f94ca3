// Loads NVIDIA's libraries, or for a rehearsal the virtual GPU's, and asks them for the devices.
#pragma once

#include "triage/gpu/chip.h"

// It starts CUDA and unloads nothing, so it is for a process that ends afterwards.
bool probe_chip(enum venue venue, struct chip *chip, struct error *error);
