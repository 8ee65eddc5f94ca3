// libFuzzer keeps all that it has learnt in the process that runs the inputs, and a fresh start
// runs the whole corpus again. So a forked copy sleeps beside that process, and takes its place
// when an input ends it. The death is reported as under a fork server, by the next flight_begin.
//
//     keeper               what the command started; it only waits, and ends with the last of them
//      `- runner
//          `- understudy   a recent copy of the runner
//
// A fork loses all other threads, so a target that has started any gets no understudy.
#pragma once

#include <stdint.h>

// Before the first input. In a campaign that has met an error, it returns in the runner; anywhere
// else it does nothing, and neither do the others.
void understudy_hire(void);

// Before each mutation. It gives 0, but in an understudy that has just taken over, the number of
// inputs since it was forked. That must then leave their random numbers behind, and call again.
uint64_t understudy_rehearse(void);

// Before an input that the engine has read from a file, which an understudy would read again.
void understudy_dismiss(void);
