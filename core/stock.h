// A bundle (docs/bundle.md) runs where there is no compiler, so it keeps its kernels in stock.
#pragma once

#include <stdbool.h>

// Beside the virtual GPU's library. An installation that has this folder is a bundle.
#define STOCK_FOLDER "kernels"

// While this is set, the virtual GPU adds each kernel that it loads to the stock: with STOCK_ALL in
// every translation that a node may ask for, and otherwise only in the one that it needs.
#define STOCK_VARIABLE "QUENCH_STOCK"
#define STOCK_ALL "all"

// For a program in bin/ or libexec/.
bool installation_is_bundle(void);
