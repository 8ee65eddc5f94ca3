// A PTX module as data. Reading it takes in the declarations; a function's body is read when it is
// first wanted, so a kernel that is never launched costs nothing and can refuse nothing.
// Several texts can be linked into one module, as nvlink links the objects of a -dc build.
#pragma once

#include "core/error.h"
#include "vgpu/ptx/types.h"

#include <stddef.h>

// The compute capability that the virtual GPU reports, times ten.
#define PTX_ARCHITECTURE 90

#define PTX_NONE UINT32_MAX

// One of the texts that were linked.
struct ptx_unit {
    uint32_t scope;      // of its names among the module's symbols
    uint32_t first_file; // added to its file numbers, which each text counts from 1
    bool has_lines;
    bool debug;    // built with -G
    bool may_fuse; // false under -G and --fmad=false
    uint64_t hash[2];
};

// How firmly a name is defined. In linking, a firmer definition takes the place of another.
enum ptx_strength { PTX_DECLARED, PTX_WEAK, PTX_STRONG };

// Bytes of an initial value that hold (part of) the address of a variable or function.
struct ptx_relocation {
    size_t offset;
    uint32_t size;
    uint32_t shift; // of the address, to the right
    const char *target;
    int64_t addend;
};

struct ptx_variable {
    const char *name;
    enum ptx_space space;
    size_t size;
    uint32_t alignment;
    const struct ptx_unit *unit; // at module scope
    enum ptx_strength strength;
    bool external; // defined nowhere; in shared memory, that means sized by the launch
    bool managed;
    enum ptx_type type;
    uint32_t lanes;
    bool in_register; // a parameter that the body sees as a register
    bool of_kernel;   // a kernel's parameter
    uint32_t index;   // at module scope, its place among the variables
    uint32_t offset;  // of a parameter or a local, within its area
    uint8_t *initial; // may be shorter than the variable: the rest is zero
    size_t initial_size;
    struct ptx_relocation *relocations;
    size_t relocation_count;
};

enum operand_kind {
    OPERAND_REGISTER, // index, plus the offset in bits
    OPERAND_INTEGER,  // bits
    OPERAND_FLOAT,    // bits of an f32
    OPERAND_DOUBLE,   // bits of an f64
    OPERAND_VARIABLE, // variable, plus the offset in bits
    OPERAND_FUNCTION, // index
    OPERAND_LABEL,    // index of the instruction that follows it
    OPERAND_NAME,     // name: a special register, or something unknown
    OPERAND_SINK,     // _
    OPERAND_ADDRESS,  // [items[0] + bits]
    OPERAND_VECTOR,   // {items}
    OPERAND_LIST,     // (items), or the labels of a .branchtargets
    OPERAND_PAIR,     // items[0] | items[1]
};

struct ptx_operand {
    enum operand_kind kind;
    bool negated;
    bool minus;           // before a register, in a video instruction
    const char *selector; // after it: "b0" in %r1.b0
    uint32_t index;
    uint64_t bits;
    const char *name;
    const struct ptx_variable *variable;
    struct ptx_operand *items;
    size_t count;
};

// A .loc directive.
struct ptx_place {
    uint32_t file, line, column;
    const char *function; // mangled, if this place lies in an inlined function
    uint32_t inlined_at;  // an earlier place, or PTX_NONE
};

#define PTX_MAX_WORDS 12

struct ptx_instruction {
    const char *name;                 // "ld.global.u32"
    const char *words[PTX_MAX_WORDS]; // "ld", "global", "u32"
    uint32_t word_count;
    struct ptx_operand *guard; // or NULL
    struct ptx_operand *operands;
    size_t operand_count;
    uint32_t place;      // or PTX_NONE
    uint32_t line;       // in the PTX text
    uint32_t used_bytes; // of a widened load, those that the program asked for; else 0
    bool lineless;       // nvcc gave it no line, so its place is only the one before
};

// Each parameter of a device function starts at a multiple of this, the result first, so that a
// caller can lay them out without knowing the callee.
#define PTX_PARAMETER_STEP 16

struct ptx_function {
    const char *name;
    const struct ptx_unit *unit;
    enum ptx_strength strength;
    bool is_kernel;
    bool address_taken; // once ptx_find_taken_addresses has run
    uint32_t index;
    struct ptx_variable **parameters;
    size_t parameter_count, result_count;
    uint32_t parameter_size;
    uint32_t max_threads; // from .maxntid or .reqntid; 0 if there is none
    const char *refusal;  // a directive that the virtual GPU cannot honour, or NULL
    const char *body;     // the text from its opening brace; NULL if it is only declared
    uint32_t body_line;

    // Once ptx_read_body has succeeded. The last instruction is always a plain ret.
    struct ptx_instruction *instructions;
    size_t instruction_count;
    enum ptx_type *registers;
    size_t register_count;
    struct ptx_place *places;
    size_t place_count;
    uint32_t local_size;
    uint32_t call_area_size; // a device function's own parameters, then those of its calls
};

struct ptx_file {
    uint32_t number;
    const char *path;
};

struct ptx_module {
    uint32_t architecture; // the highest among its texts
    struct ptx_unit **units;
    size_t unit_count;
    struct ptx_variable **variables;
    size_t variable_count;
    struct ptx_function **functions;
    size_t function_count;
    struct ptx_file *files;
    size_t file_count;

    bool addresses_found;
    void *symbols; // the reader's own
    void **owned;
    size_t owned_count;
};

// `text` must outlive the module. Errors give the line of the PTX. Free it whatever the result.
bool ptx_read(const char *text, struct ptx_module *module, struct error *error);

// The same, but adds to a module, which starts as {0}. Link all texts before reading any body.
bool ptx_link(const char *text, bool may_fuse, struct ptx_module *module, struct error *error);

bool ptx_read_body(struct ptx_module *module, struct ptx_function *function, struct error *error);
void ptx_free(struct ptx_module *module);

// Marks the device functions that a call through a pointer can reach. It reads every body.
void ptx_find_taken_addresses(struct ptx_module *module);

// What a name means in one text, or with NULL to the host. NULL if it means nothing.
const struct ptx_operand *ptx_find(const struct ptx_module *module, const struct ptx_unit *unit,
                                   const char *name);

// NULL if there is none.
struct ptx_function *ptx_find_function(const struct ptx_module *module, const char *name);
struct ptx_variable *ptx_find_variable(const struct ptx_module *module, const char *name);
const char *ptx_file_path(const struct ptx_module *module, uint32_t number);
