// A job that has one thread when it reaches for its file can stop there and fork for each file, so
// that it starts up only once.
#pragma once

#include <stdbool.h>

// The process is about to open the file, or else to ask about it. Where that is safe, it stays as
// the server, and this returns in each child.
void forking_offer(bool opens);
