// How long a process has waited for a core, so that a crowded machine makes no input a hang.
#pragma once

// A limit of time stretches this far at most: a loop that only yields would never reach it.
#define MOST_STRETCH 10

// {0} has had no look.
struct crowding {
    int process;
    double at;          // by monotonic_seconds
    double ran, waited; // seconds, over its threads
};

// The seconds that the process has lost since the last look. Call it often; it looks when due.
double crowding_take(struct crowding *crowding, int process);
