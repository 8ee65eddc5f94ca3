#include "vgpu/checks/unrecorded.h"

#include "core/memory.h"
#include "vgpu/device/device.h"

#include <stdio.h>

// The first doubtful wait for each event.
static struct wait {
    const void *event;
    int device;
    struct deed deed;
} * waits;
static size_t wait_count;

// The two verdicts have signatures of their own, since each signature is told once.
static void report(const struct deed *wait, enum severity severity, const char *reason)
{
    struct place room;
    struct witness witness = deed_witness(wait, &room);
    char statement[64];
    snprintf(statement, sizeof statement, "%s(%s)", wait->name,
             severity == SEVERITY_NOTE ? "not yet recorded" : "never recorded");
    room.statement = statement;
    report_suspect(KIND_STREAM_RACE, severity, &witness, NULL, "%s waits for nothing: %s",
                   deed_describe(wait).text, reason);
}

static struct wait *find(const void *event)
{
    for (size_t i = 0; i < wait_count; i++)
        if (waits[i].event == event)
            return &waits[i];
    return NULL;
}

void unrecorded_wait(const void *event, int index, struct deed wait, bool others_are_busy)
{
    if (!others_are_busy)
        report(&wait, SEVERITY_NOTE, "its event has not been recorded, but no other work is due");
    else if (!find(event))
        *APPEND(waits, wait_count) = (struct wait){event, index, wait};
}

void unrecorded_record(const void *event)
{
    struct wait *wait = find(event);
    if (!wait)
        return;
    report(&wait->deed, SEVERITY_NOTE, "its event is recorded only later");
    *wait = waits[--wait_count];
}

// After a fault the program cannot record anything.
void unrecorded_close(const void *event)
{
    struct wait *wait = find(event);
    if (!wait)
        return;
    if (!device.gpus[wait->device].failed)
        report(&wait->deed, SEVERITY_WARNING,
               "nobody records its event, and such an event counts as complete");
    *wait = waits[--wait_count];
}

void unrecorded_close_devices(uint32_t devices)
{
    for (size_t i = wait_count; i--;)
        if (devices >> waits[i].device & 1)
            unrecorded_close(waits[i].event);
}

void unrecorded_forget_all(void)
{
    wait_count = 0;
}
