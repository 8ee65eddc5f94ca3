// The harness under AFL++'s persistent driver.
#include "targets/afl_map.h"
#include "targets/harness.h"

#include <stdlib.h>

extern int __afl_sharedmem_fuzzing;
extern uint8_t *__afl_fuzz_ptr;

// Offered inputs in shared memory, as by afl-showmap, the driver takes a file's name for a count.
__attribute__((constructor)) static void prefer_named_files(int argument_count, char **arguments)
{
    if (argument_count > 1 && *arguments[1] != '-')
        unsetenv("__AFL_SHM_FUZZ_ID");
}

int LLVMFuzzerInitialize(int *argument_count, char ***arguments)
{
    (void)argument_count, (void)arguments;
    harness_load();
    // CUDA does not survive a fork, so on a chip each child of the fork server sets itself up.
    if (flight.venue == VENUE_VIRTUAL)
        harness_set_up();
    afl_map_open();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    harness_set_up();
    // The driver warms each new process up on bytes of its own. A fault on them would end them all.
    if (__afl_sharedmem_fuzzing && bytes != __afl_fuzz_ptr)
        return 0;
    afl_map_begin_input();
    bool wanted = harness_fuzz(bytes, size);
    afl_map_end_input(wanted);
    harness_look_again();
    if (!wanted) // That has filled the map again.
        afl_map_end_input(false);
    return 0;
}
