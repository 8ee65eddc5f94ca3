// The contract between a translated kernel and the virtual GPU that runs it. This folder's headers
// open every translated kernel, so they include nothing but what a freestanding compiler has.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The device's address space. The host has all of it reserved, and can touch only pinned and
// managed memory, and the last four ranges.
//
//     0x2000'0000'0000  global memory: 2^17 slots of 256 MiB, each with an entry in the table
//     0x4000'0000'0000  window of shared memory      slot:10 | offset:22, a slot to a variable
//     0x4001'0000'0000  window of local memory       depth:11 | area:1 | offset:20
//     0x4002'0000'0000  window of kernel parameters
//     0x4003'0000'0000  addresses of functions
//     0x4100'0000'0000  backing: what device memory, shared memory and frames really lie in
//     0x4200'0000'0800  which of its bits are unset, a byte for a byte
//     0x4400'0000'0000  where unset values in it came from, eight bytes for four
//     0x4600'0000'0000  the table
#define GLOBAL_START UINT64_C(0x200000000000)
#define GLOBAL_SLOT_BITS 28
#define GLOBAL_SLOTS (1U << 17)
#define SHARED_WINDOW UINT64_C(0x400000000000)
#define LOCAL_WINDOW UINT64_C(0x400100000000)
#define PARAMETER_WINDOW UINT64_C(0x400200000000)
#define FUNCTION_WINDOW UINT64_C(0x400300000000)
#define BACKING_START UINT64_C(0x410000000000)
#define BACKING_SIZE (UINT64_C(1) << 40)
#define UNSET_BITS_START UINT64_C(0x420000000800) // skewed, so as not to share cache sets
#define UNSET_ORIGINS_START UINT64_C(0x440000000000)
#define TABLE_START UINT64_C(0x460000000000)
#define WINDOW_SIZE (UINT64_C(1) << 32)

// A variable or an area starts well inside its slot, so that an underrun is blamed on it too.
// Each starts at another place, or an index with one stray bit would hit its neighbour exactly.
#define SHARED_SLOT_BITS 22
#define SHARED_SLOTS 1024U
#define SHARED_ADDRESS(slot) \
    ((uint32_t)(slot) << SHARED_SLOT_BITS | (512 + (uint32_t)(slot)*1187 % 3072) << 10)

enum local_area { AREA_LOCALS, AREA_CALLS };
#define LOCAL_DEPTH_SHIFT 21
#define LOCAL_AREA_SHIFT 20
#define LOCAL_ADDRESS(depth, area)                                                   \
    ((uint32_t)(depth) << LOCAL_DEPTH_SHIFT | (uint32_t)(area) << LOCAL_AREA_SHIFT | \
     (256 + 77U * (area)) << 10)

// The part of a buffer that may be accessed without asking. It starts empty in each launch and
// grows as accesses ask, which is how the one comparison of a bounds check also tracks headroom.
struct region {
    uint64_t start;
    uint64_t reach;
    uint64_t to_host; // added to a device address; in shared memory, gives an offset in the block's
    uint32_t owner;   // in global memory, the first slot of the allocation, or 0
    uint32_t touch;   // the bounds check's own
};

// As an offset in bytes, it takes one shift and not two.
#define GLOBAL_REGION(address)                                                                    \
    ((struct region *)(TABLE_START +                                                              \
                       ((address) / ((UINT64_C(1) << GLOBAL_SLOT_BITS) / sizeof(struct region)) & \
                        (GLOBAL_SLOTS - 1) * sizeof(struct region))))

// Reads of a constant variable go by the entry of the empty slot before it. Its own entry never
// reaches anything, so each write has to ask.
#define CONSTANT_REGION(address) GLOBAL_REGION((address) - (UINT64_C(1) << GLOBAL_SLOT_BITS))

// A copy of the region that one instruction last found, at a fixed place. While the instruction
// keeps to that, nothing has to be looked up by the address. The device empties all with the
// regions. Its addresses are those in the instruction's register, without the displacement.
struct way {
    uint64_t start;
    uint64_t count; // of the aligned places in it at which the access fits
    uint64_t to_host;
    uint64_t to_unset; // added to a device address, gives that of its unset bits
};

// Memory that is not backing shares so many bytes past the end of the unset bits, which stay 0.
#define SPARE_BITS_SIZE (UINT64_C(1) << 24)

// Why a function came back. Anything but RETURNED leaves its frame ready to be resumed.
enum stop { RETURNED, EXITED, YIELDED, MEETING, HELD };

// What the lanes of a warp can meet for.
enum meeting_kind {
    MEET_SYNC,
    MEET_ELECT,
    MEET_SHUFFLE_UP,
    MEET_SHUFFLE_DOWN,
    MEET_SHUFFLE_BUTTERFLY,
    MEET_SHUFFLE_INDEX,
    MEET_VOTE_ALL,
    MEET_VOTE_ANY,
    MEET_VOTE_UNIFORM,
    MEET_BALLOT,
    MEET_MATCH_ANY,
    MEET_MATCH_ALL,
    MEET_ADD,
    MEET_MIN,
    MEET_MAX,
    MEET_AND,
    MEET_OR,
    MEET_XOR,
    MEET_BARRIER, // this and what follows involve the block
    MEET_BARRIER_ARRIVE,
    MEET_BARRIER_COUNT,
    MEET_BARRIER_ALL,
    MEET_BARRIER_ANY,
};

struct meeting {
    uint32_t kind;
    uint32_t mask;
    uint64_t value;    // signed values are sign-extended
    uint32_t selector; // a shuffle's lane; a barrier's number
    uint32_t extent;   // a shuffle's clamp and segment; a barrier's thread count, or 0 for all
    bool by_site;      // with whichever lanes stand at the same place, and not by mask
    bool aligned;      // a barrier that all must reach as one and the same instruction
    bool fixed;        // the mask, the selector and the extent are constants of the instruction
    bool flag;
    uint32_t result;
};

// Which bits of a value are unset, and the load that first read them in this kernel:
//
//     computed:1 | its place + 1:17 | its generic address - GLOBAL_START:46
//
// A value is computed once it is more than a copy of what was read.
struct unset_value {
    uint64_t mask, origin;
};

#define ORIGIN_COMPUTED (UINT64_C(1) << 63)
#define ORIGIN_ADDRESS_BITS 46
#define ORIGIN_LAST_PLACE 0x1fffeU // stands for all from there on
#define ORIGIN(place, address)                                                    \
    ((((uint64_t)((place) < ORIGIN_LAST_PLACE ? (place) : ORIGIN_LAST_PLACE) + 1) \
      << ORIGIN_ADDRESS_BITS) -                                                   \
     GLOBAL_START + (address))

enum unset_use { USE_BRANCH, USE_ADDRESS, USE_ATOMIC, USE_OPERAND, USE_STORE, USE_PRINT };

// The room after the locals of a function that uses alloca. A chip's stack starts at 1 KiB.
#define FRAME_GROWTH_LIMIT (32U << 10)

// A call in progress. Its call area, its locals and its saved registers follow this head.
struct frame {
    _Alignas(16) const struct function *function;
    struct frame *caller;
    struct frame *callee;
    uint32_t resume; // 0 to start from the top
    uint32_t depth;
    uint32_t site;    // of the call to the callee
    uint32_t growth;  // bytes that alloca has added to its locals
    uint64_t sequels; // in a kernel's own frame, a bit for each that the thread has passed
};

#define MULTIPROCESSORS 4

struct launch {
    uint32_t grid_size[3];
    uint32_t block_size[3];
    uint32_t dynamic_shared_size;
    uint32_t fusing; // enum fusing
    const uint8_t *parameters;
    uint64_t number;    // counts the launches, from 1
    uint64_t workspace; // of a cooperative launch: the address of 8 zero bytes of global memory
};

struct block {
    const struct launch *launch;
    uint32_t index[3];
    uint32_t multiprocessor;
    uint8_t *shared;
    uint64_t clock;
    bool has_sequels; // some thread's frame has
};

struct thread {
    struct block *block;
    struct frame *frame; // the innermost
    uint32_t index[3];
    uint32_t rank; // in its block
    int32_t fuel;  // steps left until it yields
    uint32_t site; // where it last stopped
    bool carry;
    struct meeting meeting;
    struct unset_value unset_offered, unset_received; // with its value, and with its result
    struct {
        uint32_t offered, received; // in a shuffle
        uint32_t deciding;          // of the latest branch
    } births;                       // tags, as in births.h
};

#define WARP_SIZE 32

// The sets have a bit for each lane. A live lane that is in none of the others waits at a barrier.
struct warp {
    uint32_t live;
    uint32_t runnable;
    uint32_t meeting;
    uint32_t held;         // before the statement that the seed names
    uint32_t site;         // of the latest lane that came to a meeting
    uint32_t site_changes; // since no lane was at one
};

// Some lanes of a warp, to be run one after the other.
struct turn {
    struct warp *warp;
    struct thread *threads; // like the next two, from the warp's lane 0 on
    void *frames;
    const uint32_t *fuels;
    uint32_t lanes;       // still to run, lowest bit first; bit N stands for the lane
    uint32_t first, flip; // (N + first) % WARP_SIZE ^ flip
    bool watches_yields;
    uint32_t met, ended; // sets of lanes
    int32_t fuel_left;
    struct thread *stopped; // the turn broke off after this thread, for that reason; or NULL
    enum stop reason;
};

struct function {
    enum stop (*run)(struct thread *thread, struct frame *frame); // NULL for the kernel
    uint64_t address;
    uint32_t frame_size;
    uint32_t area_offset[2]; // by enum local_area
    uint32_t area_size[2];
};

// A line of source. `file` is NULL without line information, `statement` without the source.
struct place {
    const char *function;
    const char *file;
    const char *statement;
    uint32_t line;
    uint32_t identity; // its signature_place
    uint32_t trail;    // a hash of its line and column and of those it is inlined at; 0 if unknown
    bool own;          // in the user's code, not in a toolkit header or a shared accessor
};

enum access { ACCESS_NONE, ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC };

// With which others an access is atomic. The last two also give the scope of a fence.
enum strength { STRENGTH_PLAIN, STRENGTH_VOLATILE, STRENGTH_BLOCK, STRENGTH_DEVICE };

// An instruction that can fault or stop.
struct site {
    uint32_t place;
    uint32_t loop; // for the head of a loop: lower than that of any loop inside it; else 0
    uint8_t access;
    uint8_t space; // enum ptx_space
    uint8_t size;
    uint8_t alignment;
    uint8_t strength; // like the rest, only where the device is told of the access or fence
    bool acquires, releases;
    bool polls;     // what it reads decides a branch, as with a flag or a lock
    bool swaps;     // a compare-and-swap
    uint8_t sequel; // of a meeting or a call, as in sequels.c: up to SEQUEL_LIMIT; 0 for none
};

#define SEQUEL_LIMIT 64

// Where at an instruction threads are counted, or stand: before it, past its guard, or after it.
// For a selp, passing the guard means choosing the first value.
enum gate { GATE_BEFORE, GATE_GUARD, GATE_AFTER };

// A point in the PTX, for coverage by line.
struct spot {
    uint32_t function; // its index in the module
    uint32_t instruction : 30;
    uint32_t gate : 2;
};

// A comparison that an engine may want to see. It reports while `quota` lasts.
struct comparison {
    uint64_t last;
    uint32_t quota;
};

struct shared_variable {
    const char *name;
    uint32_t offset;
    uint32_t size;
    bool dynamic;
};

enum rounding { ROUND_NEAREST, ROUND_ZERO, ROUND_DOWN, ROUND_UP, ROUND_AWAY };
enum rounded_operation { ROUNDED_ADD, ROUNDED_MULTIPLY, ROUNDED_FMA, ROUNDED_DIVIDE, ROUNDED_ROOT };

// An arrival gives the pending count in the upper half of its result, and the phase in the lowest
// bit; a test takes such a phase and says whether it is over.
enum mbarrier_operation {
    MBARRIER_ARRIVE,
    MBARRIER_DROP,
    MBARRIER_INITIALISE,
    MBARRIER_INVALIDATE,
    MBARRIER_EXPECT,
    MBARRIER_COMPLETE,
    MBARRIER_TEST,
};

// What a kernel may ask of the device. A fault does not return.
struct services {
    void *(*locate)(struct thread *thread, uint32_t site, uint64_t address);
    void (*observe)(struct thread *thread, uint32_t site, uint64_t address, const uint8_t *at,
                    const uint8_t *before, bool was_unset);
    void (*observe_load)(struct thread *thread, uint32_t site, uint64_t address, const uint8_t *at,
                         uint32_t size);
    void (*fence)(struct thread *thread, uint32_t site);
    void (*compare)(struct comparison *comparison, uint32_t size, uint64_t left, uint64_t right);
    void (*enter)(struct thread *thread, uint32_t site, const struct function *callee,
                  uint32_t argument_size);
    void (*leave)(struct thread *thread);
    void (*trap)(struct thread *thread, uint32_t site, const char *cause);
    void (*fail_assertion)(struct thread *thread, uint32_t site, uint64_t text, uint64_t file,
                           uint32_t line, uint64_t function);
    int32_t (*print)(struct thread *thread, uint32_t site, uint64_t format, uint64_t arguments);
    uint64_t (*allocate)(uint64_t size);
    void (*release)(struct thread *thread, uint32_t site, uint64_t address);
    uint32_t (*grow_frame)(struct thread *thread, uint32_t site, uint64_t size, uint32_t alignment);
    uint64_t (*mbarrier)(struct thread *thread, uint32_t site, void *object,
                         enum mbarrier_operation operation, uint64_t value);
    uint64_t (*find_origin)(struct thread *thread, uint32_t site, const uint8_t *at,
                            uint64_t address);
    void (*store_unset)(struct thread *thread, uint32_t site, uint8_t *at, bool global,
                        struct unset_value value);
    void (*use_unset)(struct thread *thread, uint32_t site, enum unset_use use, uint64_t origin);
    void (*pass_unset)(const void *to, const void *from, uint64_t size);
    uint64_t (*flip)(struct thread *thread, uint32_t width);
    float (*round_f32)(enum rounded_operation, enum rounding, float a, float b, float c);
    double (*round_f64)(enum rounded_operation, enum rounding, double a, double b, double c);
    const struct birth_services *births;
    uint32_t held_place; // for a translation that can hold threads before any statement
};

// What a kernel, with the functions that it can reach, takes from its module.
struct origin {
    bool has_assertions;
    bool has_lines;
    uint32_t variable_count;
    const uint32_t *variables; // indices among the module's
};

// All that a translated kernel exports, under the name KERNEL_SYMBOL.
#define KERNEL_SYMBOL "kernel_image"
struct kernel_image {
    struct services *services; // the device fills these in,
    uint64_t *variables;       // and the addresses of the origin's variables
    const struct origin *origin;
    void (*run)(struct turn *turn);
    uint32_t uniform_size; // room that a block must have just before its shared memory
    struct way *ways;
    uint32_t way_count;
    const struct function *functions; // the kernel itself is the first
    uint32_t function_count;
    const struct place *places;
    const struct site *sites;
    uint32_t site_count;
    uint32_t *edges; // times taken
    uint32_t edge_count;
    struct comparison *comparisons;
    uint32_t comparison_count;
    const struct shared_variable *shared_variables;
    struct region *shared_regions;
    uint32_t shared_count;
    uint32_t shared_size;   // without the dynamic part, which comes last
    uint32_t reserved_size; // of the toolkit's own shared memory, which comes first and starts as 0
    const struct spot *edge_spots; // where each edge leads
    const struct spot *site_spots; // where a thread stands that has stopped or failed at each site
};
