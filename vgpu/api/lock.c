#include "vgpu/api/lock.h"

#include <pthread.h>
#include <stdint.h>
#include <time.h>

#define NANOSECONDS_PER_SECOND 1000000000

static struct queue {
    pthread_mutex_t guard;
    pthread_cond_t advanced, notified;
    uint64_t tickets, serving, notices;
} queue = {.guard = PTHREAD_MUTEX_INITIALIZER,
           .advanced = PTHREAD_COND_INITIALIZER,
           .notified = PTHREAD_COND_INITIALIZER};

static _Thread_local unsigned depth;

static void await_turn(void)
{
    for (uint64_t ticket = queue.tickets++; queue.serving != ticket;)
        pthread_cond_wait(&queue.advanced, &queue.guard);
}

static void end_turn(void)
{
    queue.serving++;
    pthread_cond_broadcast(&queue.advanced);
}

void lock_take(void)
{
    if (depth++)
        return;
    pthread_mutex_lock(&queue.guard);
    await_turn();
    pthread_mutex_unlock(&queue.guard);
}

void lock_release(void)
{
    if (--depth)
        return;
    pthread_mutex_lock(&queue.guard);
    end_turn();
    pthread_mutex_unlock(&queue.guard);
}

void lock_yield(void)
{
    pthread_mutex_lock(&queue.guard);
    end_turn();
    await_turn();
    pthread_mutex_unlock(&queue.guard);
}

bool lock_wait(long milliseconds)
{
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_nsec += milliseconds * (NANOSECONDS_PER_SECOND / 1000);
    end.tv_sec += end.tv_nsec / NANOSECONDS_PER_SECOND;
    end.tv_nsec %= NANOSECONDS_PER_SECOND;

    pthread_mutex_lock(&queue.guard);
    uint64_t notices = queue.notices;
    end_turn();
    for (int late = 0; notices == queue.notices && !late;)
        late = milliseconds == LOCK_NO_TIME_LIMIT
                   ? pthread_cond_wait(&queue.notified, &queue.guard)
                   : pthread_cond_timedwait(&queue.notified, &queue.guard, &end);
    await_turn();
    bool notified = notices != queue.notices;
    pthread_mutex_unlock(&queue.guard);
    return notified;
}

void lock_notify(void)
{
    pthread_mutex_lock(&queue.guard);
    queue.notices++;
    pthread_cond_broadcast(&queue.notified);
    pthread_mutex_unlock(&queue.guard);
}

void lock_call_without(void (*function)(void *), void *argument)
{
    unsigned held = depth;
    depth = 1;
    lock_release();
    function(argument);
    lock_take();
    depth = held;
}

void lock_after_fork(void)
{
    queue = (struct queue){.guard = PTHREAD_MUTEX_INITIALIZER,
                           .advanced = PTHREAD_COND_INITIALIZER,
                           .notified = PTHREAD_COND_INITIALIZER,
                           .tickets = depth > 0};
}
