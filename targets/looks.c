#include "targets/looks.h"

#include "core/memory.h"
#include "core/process.h"
#include "targets/flight.h"

// Of a worker's time, second looks included. A race that takes rare data on a common path is found
// about this much more slowly than with every check on every input.
#define THOROUGH_SHARE 0.25

// A second look takes about so many first ones. A short one is always taken. A longer one needs
// time that has been saved up; without it the mark stays new, for a later input to leave again.
#define SECOND_LOOK_COST 6
#define SHORT_SECONDS 0.1

// Inputs are drawn only from savings beyond this, and half of it pays for any second look.
#define RESERVE_SECONDS 10

// While inputs take less than this with every check, there is too little to gain, and all get them.
#define TRIFLING_SECONDS 0.002
#define MEMORY 0.98

static struct looks *looks; // NULL while every input gets every check
static bool is_thorough, has_new_mark;
static double began;

// It stands still while kernels are compiled, or one compilation would end the draws for minutes.
static double working_seconds(void)
{
    return monotonic_seconds() - (double)flight.state->compile_microseconds / 1e6;
}

void looks_open(void)
{
    struct looks *asked = &flight.state->looks;
    if (!(asked->checks & WATCHING_CHECKS))
        return;
    looks = asked;
    flight.control->set_checks(looks->checks & ~WATCHING_CHECKS);
    flight_prepare();
}

void looks_begin(bool is_second_look)
{
    if (!looks)
        return;
    is_thorough =
        is_second_look || looks->credit > RESERVE_SECONDS || looks->usual_cost < TRIFLING_SECONDS;
    has_new_mark = false;
    looks->second_looks += is_second_look;
    looks->first_looks += !is_thorough;
    flight.control->set_checks(looks->checks & ~(is_thorough ? 0 : WATCHING_CHECKS));
    began = working_seconds();
}

// What follows an error was not run, so a second look would end there too.
bool looks_end(void)
{
    if (!looks)
        return false;
    double seconds = working_seconds() - began,
           cost = is_thorough ? seconds : SECOND_LOOK_COST * seconds;
    if (looks->usual_cost >= TRIFLING_SECONDS)
        looks->credit += seconds * (THOROUGH_SHARE - is_thorough);
    looks->usual_cost = looks->usual_cost * MEMORY + cost * (1 - MEMORY);
    return has_new_mark && flight.outcome <= OUTCOME_WARNING &&
           (cost <= SHORT_SECONDS || looks->credit >= MIN(cost, RESERVE_SECONDS / 2.0));
}

void looks_take_mark(uint32_t mark)
{
    if (looks && is_thorough)
        feature_set_add(&looks->marks, mark);
    else if (looks)
        has_new_mark |= !feature_set_has(&looks->marks, mark);
}
