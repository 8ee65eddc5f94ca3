// The lock on all the devices. Threads get it in the order in which they ask, so one that runs a
// long kernel cannot keep the others out. A thread that has it may take it again: a program may
// exit from inside a call, and its handlers call again.
#pragma once

#include <stdbool.h>

#define LOCK_NO_TIME_LIMIT 0

void lock_take(void);
void lock_release(void);

// Lets those who are asking have it first.
void lock_yield(void);

// Lets go of it until another thread calls lock_notify. False if the time ran out before that.
bool lock_wait(long milliseconds);
void lock_notify(void);

// Lets go of it for the time of a call, however often it was taken.
void lock_call_without(void (*function)(void *), void *argument);

void lock_after_fork(void);
