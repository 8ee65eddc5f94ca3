#include "vgpu/checks/feedback.h"

#include "core/ablation.h"
#include "core/features.h"
#include "core/memory.h"
#include "core/operands.h"
#include "core/random.h"
#include "vgpu/checks/report.h"

// One window of counters serves every kernel, whenever it is loaded. With a program's own edges it
// still fits AFL++'s default map.
#define WINDOW (48U << 10)

// Distinct pairs of operands that a comparison shows in one launch.
#define COMPARISON_QUOTA 32

#define WEAK __attribute__((weak))
extern uint8_t *__afl_area_ptr WEAK;
void __sanitizer_cov_trace_pc_guard_init(uint32_t *start, uint32_t *end) WEAK;
void __sanitizer_cov_8bit_counters_init(uint8_t *start, uint8_t *end) WEAK;
void __sanitizer_cov_pcs_init(const uintptr_t *start, const uintptr_t *end) WEAK;
void __sanitizer_cov_trace_cmp2(uint16_t left, uint16_t right) WEAK;
void __sanitizer_cov_trace_cmp4(uint32_t left, uint32_t right) WEAK;
void __sanitizer_cov_trace_cmp8(uint64_t left, uint64_t right) WEAK;

static enum { NO_ENGINE, LIBFUZZER, AFL } engine;
static uint8_t counters[WINDOW];     // libFuzzer reads these,
static uintptr_t places[2 * WINDOW]; // and wants a made-up address and flags for each
static uint32_t guards[WINDOW];      // AFL++ writes here where in its map each counter lies
static struct operand_pair *operands;
static bool without_headroom;

void feedback_attach(void)
{
    without_headroom = ablation_is_on(WITHOUT_HEADROOM);
    // ASan alone has the sanitizer hooks too, as functions that do nothing.
    if (&__afl_area_ptr && __sanitizer_cov_trace_pc_guard_init) {
        engine = AFL;
        operands = operands_open();
        __sanitizer_cov_trace_pc_guard_init(guards, guards + WINDOW);
    } else if (__sanitizer_cov_8bit_counters_init && __sanitizer_cov_pcs_init) {
        engine = LIBFUZZER;
        for (size_t i = 0; i < WINDOW; i++)
            places[2 * i] = (uintptr_t)&counters[i];
        __sanitizer_cov_8bit_counters_init(counters, counters + WINDOW);
        __sanitizer_cov_pcs_init(places, places + COUNT_OF(places));
    }
}

static void leave_mark(uint64_t identity)
{
    if (report_listener && report_listener->marked)
        report_listener->marked(random_below(&(struct random){identity}, FEATURE_LIMIT));
}

// `first` is that of the half of the features in which it lies.
static void raise_counter(uint64_t identity, uint8_t value, uint32_t first)
{
    struct random hash = {identity ^ (uint64_t)value << 56};
    if (report_listener && report_listener->reached)
        report_listener->reached(first + random_below(&hash, FIRST_HEADROOM_FEATURE));
    if (engine == NO_ENGINE)
        return;
    uint32_t index = random_below(&(struct random){identity}, WINDOW);
    uint8_t *counter = engine == AFL ? &__afl_area_ptr[guards[index]] : &counters[index];
    *counter = MAX(*counter, value);
}

void feedback_begin_launch(const struct kernel *kernel)
{
    bool traced = engine != NO_ENGINE && __sanitizer_cov_trace_cmp8;
    for (uint32_t i = 0; traced && i < kernel->image->comparison_count; i++)
        kernel->image->comparisons[i] = (struct comparison){.quota = COMPARISON_QUOTA};
}

// The engines tell eight ranges of a count apart, the last from 128 on. Thousands of threads would
// always be in it, or wrap; so each range stands for eight times as many as the one before.
static uint8_t scaled(uint32_t count)
{
    static const uint8_t ranges[] = {1, 2, 3, 4, 8, 16, 32, 128};
    return ranges[MIN((33 - (uint32_t)__builtin_clz(count)) / 3, COUNT_OF(ranges) - 1)];
}

void feedback_end_launch(const struct kernel *kernel)
{
    uint32_t *edges = kernel->image->edges;
    for (uint32_t i = 0; i < kernel->image->edge_count; i++) {
        if (edges[i] && kernel->image->edge_spots[i].gate != GATE_GUARD)
            raise_counter(kernel->identity ^ i, scaled(edges[i]), 0);
        // A race can take two threads on one edge, or none past a barrier's guard.
        if (edges[i] || kernel->image->edge_spots[i].gate == GATE_GUARD)
            leave_mark(kernel->identity ^ (3 * i + MIN(edges[i], 2)));
        edges[i] = 0;
    }
}

// Each level is a counter of its own: one for each doubling up to a quarter, then each sixteenth.
void feedback_headroom(const struct kernel *kernel, uint32_t site, struct fullness fullness)
{
    uint64_t sixteenths = fullness.reached * 16 / fullness.size;
    uint64_t level = sixteenths >= 4 ? 64 + sixteenths
                                     : (uint64_t)__builtin_clzll(fullness.size / fullness.reached);
    if (!without_headroom)
        raise_counter(kernel_site_identity(kernel, site) ^ level, 1, FIRST_HEADROOM_FEATURE);
}

void feedback_step(uint64_t identity, const void *stream)
{
    static uint64_t last;
    static const void *last_stream;
    leave_mark(random_next(&(struct random){last}) ^ (2 * identity + (stream == last_stream)));
    last = identity;
    last_stream = stream;
}

// The engines know a comparison by the address that their hook returns to, so each of these is a
// function of its own whose calls are no tail calls.
#define DEFINE_CALLER(name)                                                                      \
    __attribute__((noinline, disable_tail_calls)) static void name(uint32_t size, uint64_t left, \
                                                                   uint64_t right)               \
    {                                                                                            \
        if (size == 2)                                                                           \
            __sanitizer_cov_trace_cmp2((uint16_t)left, (uint16_t)right);                         \
        else if (size == 4)                                                                      \
            __sanitizer_cov_trace_cmp4((uint32_t)left, (uint32_t)right);                         \
        else                                                                                     \
            __sanitizer_cov_trace_cmp8(left, right);                                             \
    }
#define NAME_CALLER(name) name,
#define TIMES_4(X, name) X(name##0) X(name##1) X(name##2) X(name##3)
#define TIMES_16(X, name) \
    TIMES_4(X, name##0) TIMES_4(X, name##1) TIMES_4(X, name##2) TIMES_4(X, name##3)
#define CALLERS(X) \
    TIMES_16(X, caller_0) TIMES_16(X, caller_1) TIMES_16(X, caller_2) TIMES_16(X, caller_3)

CALLERS(DEFINE_CALLER)

void feedback_compare(struct comparison *comparison, uint32_t size, uint64_t left, uint64_t right)
{
    static void (*const callers[])(uint32_t, uint64_t, uint64_t) = {CALLERS(NAME_CALLER)};
    comparison->quota--;
    comparison->last = left ^ right;
    if (operands && left != right)
        operands[random_below(&(struct random){left ^ right}, OPERAND_PAIRS)] =
            (struct operand_pair){{left, right}, size};
    callers[(uintptr_t)comparison / sizeof *comparison % COUNT_OF(callers)](size, left, right);
}
