#include "vgpu/device/backing.h"

#include "core/memory.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// Sizes are rounded up to a power of two. Beyond the last class that is kept, a release gives the
// pages back to the system.
#define FIRST_CLASS 8U
#define LAST_KEPT_CLASS 25U
#define CLASS_COUNT 40U

// The reserved addresses are opened in steps of this size.
#define STEP ((size_t)64 << 20)

// Below this, writing every page costs less than faulting some of them in again.
#define LAZY_SIZE ((size_t)2 << 20)

// A process has about 65,000 mappings, and a full device with its shadow takes 8,192 of this size.
#define PATTERN_SIZE ((size_t)4 << 20)

static void *free_lists[CLASS_COUNT];
static size_t used, opened;

// A file of one byte over and over. Private mappings of it share its pages until they are written.
static struct pattern {
    uint8_t byte;
    int file;
    struct stat identity; // A program may close descriptors that are not its own.
} patterns[] = {{.byte = 0xA5, .file = -1}, {.byte = 0xFF, .file = -1}};

static bool is_open(const struct pattern *pattern)
{
    struct stat now;
    return fstat(pattern->file, &now) == 0 && now.st_dev == pattern->identity.st_dev &&
           now.st_ino == pattern->identity.st_ino;
}

static bool open_pattern(struct pattern *pattern)
{
    static uint8_t piece[PATTERN_SIZE / 64];
    memset(piece, pattern->byte, sizeof piece);
    pattern->file = memfd_create("quench-pattern", MFD_CLOEXEC);
    bool good = pattern->file >= 0 && fstat(pattern->file, &pattern->identity) == 0;
    for (size_t size = 0; good && size < PATTERN_SIZE; size += sizeof piece)
        good = write(pattern->file, piece, sizeof piece) == sizeof piece;
    if (!good && pattern->file >= 0) {
        close(pattern->file);
        pattern->file = -1;
    }
    return good;
}

static bool replace_pages(uint8_t *start, size_t size, int file)
{
    int flags = MAP_FIXED | MAP_PRIVATE | MAP_NORESERVE | (file < 0 ? MAP_ANONYMOUS : 0);
    return mmap(start, size, PROT_READ | PROT_WRITE, flags, file, 0) == start;
}

// Gives the number of bytes from `start` on that now hold `byte`.
static size_t fill_pages(uint8_t *start, uint8_t byte, size_t size)
{
    if (!byte && replace_pages(start, size, -1)) {
        madvise(start, size, MADV_NOHUGEPAGE); // Each touch could take 2 MiB.
        return size;
    }
    size_t done = 0;
    for (struct pattern *pattern = patterns; pattern < patterns + COUNT_OF(patterns); pattern++)
        if (pattern->byte == byte && (is_open(pattern) || open_pattern(pattern)))
            while (done < size &&
                   replace_pages(start + done, MIN(size - done, PATTERN_SIZE), pattern->file))
                done += MIN(size - done, PATTERN_SIZE);
    return done;
}

void backing_fill(void *memory, uint8_t byte, size_t size)
{
    uint8_t *start = memory;
    size_t done = 0;
    if (size >= LAZY_SIZE && (uintptr_t)start - BACKING_START < TABLE_START - BACKING_START) {
        size_t page = (size_t)getpagesize(), head = -(uintptr_t)start % page;
        memset(start, byte, head);
        done = head + fill_pages(start + head, byte, (size - head) / page * page);
    }
    memset(start + done, byte, size - done);
}

static unsigned class_of(size_t size)
{
    return size <= 1U << FIRST_CLASS ? FIRST_CLASS : 64 - (unsigned)__builtin_clzl(size - 1);
}

static bool open_range(uint64_t start, size_t size)
{
    uint64_t head = start % (uint64_t)getpagesize();
    return mprotect((void *)(start - head), head + size, PROT_READ | PROT_WRITE) == 0;
}

// The shadow just past the end is where kernels look for memory that has none.
static bool open_up_to(size_t end)
{
    size_t size = end + -end % STEP - opened;
    if (end > BACKING_SIZE || !open_range(BACKING_START + opened, size) ||
        !open_range(UNSET_BITS_START + opened, size) ||
        !open_range(UNSET_ORIGINS_START + 2 * opened, 2 * size) ||
        !open_range(UNSET_BITS_START + BACKING_SIZE, SPARE_BITS_SIZE))
        return false;
    opened += size;
    return true;
}

static void *take_fresh(size_t size)
{
    if (used + size > opened && !open_up_to(used + size))
        return NULL;
    used += size;
    return (void *)(BACKING_START + used - size);
}

void *backing_take(size_t size, int fill)
{
    unsigned class = class_of(size);
    if (class >= CLASS_COUNT)
        return NULL;
    void **memory = free_lists[class];
    bool recycled = memory;
    if (recycled)
        free_lists[class] = *memory;
    else
        memory = take_fresh((size_t)1 << class);
    if (memory && fill != BACKING_ANY_CONTENT && (recycled || fill || size >= LAZY_SIZE))
        backing_fill(memory, (uint8_t)fill, size);
    return memory;
}

void backing_release(void *memory, size_t size)
{
    unsigned class = class_of(size);
    if (class > LAST_KEPT_CLASS) {
        backing_fill(memory, 0, size);
        backing_fill(backing_unset_bits(memory), 0, size);
    }
    *(void **)memory = free_lists[class];
    free_lists[class] = memory;
}

size_t backing_extent(void)
{
    return used;
}
