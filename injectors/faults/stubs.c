#include "injectors/faults/stubs.h"

#include "core/memory.h"

#define RUNTIME(name, version) STUB(stub_##version##_##name, #name, "libcudart.so." #version)
#define DRIVER(name) STUB(name, #name, DRIVER_LIBRARY)

#define STUB(function, symbol, library) INDEX_##function,
enum {
#include "symbols.def"
};
#undef STUB

#define STUB(function, symbol, library)                               \
    EXPORTED stub_function function;                                  \
    uint64_t function(STUB_PARAMETERS)                                \
    {                                                                 \
        entered_stub = &stubs[INDEX_##function];                      \
        __attribute__((musttail)) return layer_enter(STUB_ARGUMENTS); \
    }
#include "symbols.def"
#undef STUB

#define STUB(function, name, soname) {.symbol = (name), .library = (soname), .entry = (function)},
struct stub stubs[] = {
#include "symbols.def"
};
const size_t stub_count = COUNT_OF(stubs);

#undef RUNTIME
#undef DRIVER
#define RUNTIME(name, version) \
    __asm__(".symver stub_" #version "_" #name ", " #name "@libcudart.so." #version);
#define DRIVER(name)
#include "symbols.def"
