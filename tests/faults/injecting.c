#include "tests/faults/injecting.h"

_Atomic unsigned fired;

static void note_firing(unsigned index)
{
    fired |= 1U << index;
}

void inject(const char *words)
{
    struct environment environment = {0};
    struct error error;
    assert_done(environment_inject(&environment, words, &error), &error);
    quench_injector_1.listen(note_firing);
    rig_begin(environment);
    quench_injector_1.begin_input(&environment);
    fired = 0;
}
