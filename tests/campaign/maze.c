// A target of bytes for tests of the supervisor. Its doors open only for words that no engine
// guesses, and the folder that MAZE_VARIABLE names tells it how to behave.
#include "tests/campaign/maze.h"

#include "tests/targets/faulty/faulty.h"

#include <errno.h>
#include <fcntl.h>
#include <quench/target.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);

static volatile int sink;
static void *volatile leaked;

static int open_switch(const char *name, int flags)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv(MAZE_VARIABLE), name);
    return open(path, flags | O_CLOEXEC, 0666);
}

static bool is_on(const char *name)
{
    return close(open_switch(name, O_RDONLY)) == 0;
}

// Comparisons of hashes teach an engine nothing.
static uint64_t hash(const void *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return (word ^ word >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
}

#define OPENS(word) (hash(bytes) == hash(word))

// One instruction cannot stand for two of these, so each door has an edge.
__attribute__((noinline)) static void pass(int times)
{
    sink += times;
}

static void try_doors(const uint8_t *bytes, size_t size)
{
    if (OPENS(MAZE_DOOR("a")))
        pass(1);
    if (OPENS(MAZE_DOOR("b")))
        pass(2);
    if (OPENS(MAZE_DOOR("c")))
        pass(3);
    if (OPENS(MAZE_BELL))
        close(open_switch(program_invocation_short_name, O_WRONLY | O_CREAT));
    bool traps = OPENS(MAZE_TRAP) || (OPENS(MAZE_ASSERT) && size < MAZE_LONG && is_on("sticky"));
    while (traps && close(open_switch("trapped", O_WRONLY | O_CREAT)) == 0)
        pause();
}

void quench_target_reset(void)
{
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    (void)seed;
    while (is_on("stuck"))
        pause();
    return LLVMFuzzerMutate(bytes, size, capacity);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!is_on("bare"))
        usleep(2000); // It leaves the machine to the other tests.
    if (is_on("leak") && (leaked = malloc(MAZE_LEAK)))
        memset(leaked, 1, MAZE_LEAK);
    if (is_on("crash"))
        abort();
    static size_t inputs;
    bool is_first = !inputs++, is_fussy = false;
    enum device_fault fault = DEVICE_SOUND;
    if (size >= sizeof(uint64_t)) {
        try_doors(bytes, size);
        if (OPENS(MAZE_ASSERT) && !is_on("fixed"))
            fault = DEVICE_ASSERT;
        if (OPENS(MAZE_LATE) && (!is_first || size >= MAZE_LATE_SIZE))
            fault = DEVICE_ASSERT;
        is_fussy = OPENS(MAZE_FUSSY);
        if (OPENS(MAZE_OVERRUN))
            fault = DEVICE_OVERRUN;
    }
    if (size && bytes[0] % 16 == 1 && is_on("shallow"))
        fault = bytes[0] & 16 ? DEVICE_ASSERT : DEVICE_OVERRUN;
    uint8_t block[FAULTY_SIZE] = {0};
    if (size && !is_on("bare"))
        memcpy(block, bytes, size < sizeof block ? size : sizeof block);
    if (faulty_allocate() && !faulty_launch(block, fault) && is_fussy)
        abort();
    return 0;
}
