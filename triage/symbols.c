#include "triage/symbols.h"

#include "core/file.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/signature.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define QUOTE(word) #word
#define STRING(macro) QUOTE(macro)

#define FRAME_LIMIT 24
#define SYMBOLS_LIMIT ((size_t)256 << 10)
#define SYMBOLIZER_SECONDS 60

// A fault inside these is their caller's. Our own programs hold the harness and the sanitizers.
static const char *const system_modules[] = {"libc.so",     "libm.so",       "libstdc++.so",
                                             "libgcc_s.so", "libpthread.so", "libasan.so",
                                             "libubsan.so", "libcudart.so",  "quench-libfuzzer",
                                             "quench-afl",  "quench-replay", "quench-program.so"};

static const char *const symbolizers[] = {"llvm-symbolizer",
                                          "llvm-symbolizer-" STRING(__clang_major__)};

static bool is_system_module(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(system_modules); i++)
        if (text_starts_with(path_name(path), system_modules[i]))
            return true;
    return false;
}

// "    #3 0x55d0c1a2  (/path/module+0x1a2) (BuildId: ...)" becomes the symbolizer's request
// "\"/path/module\" 0x1a2".
static void add_request(const char *frame, struct buffer *requests)
{
    const char *open = strchr(frame, '('), *plus = NULL;
    for (const char *next = open; next && (next = strstr(next + 1, "+0x"));)
        plus = next;
    if (!plus)
        return;
    char *module = text_format("%.*s", (int)(plus - open - 1), open + 1);
    if (!is_system_module(module))
        buffer_print(requests, "\"%s\" %#llx\n", module, strtoull(plus + 1, NULL, 16));
    free(module);
}

// Gives the end of the stack.
static const char *gather_requests(const char *line, struct buffer *requests)
{
    for (int depth = 0; text_starts_with(line, "    #"); depth++) {
        size_t length = strcspn(line, "\n");
        char *frame = text_format("%.*s", (int)length, line);
        if (depth < FRAME_LIMIT)
            add_request(frame, requests);
        free(frame);
        line += length + (line[length] != 0);
    }
    return line;
}

static char *run_symbolizer(const struct buffer *requests)
{
    int input = memfd_create("frames", MFD_CLOEXEC), output = memfd_create("symbols", MFD_CLOEXEC);
    char *input_path = text_format("/proc/self/fd/%d", input);
    char *output_path = text_format("/proc/self/fd/%d", output);
    struct error ignored;
    bool done = !file_append(input_path, requests->bytes, requests->size, &ignored);
    for (size_t i = 0; !done && i < COUNT_OF(symbolizers); i++) {
        struct process process;
        struct process_settings settings = {
            .arguments = (const char *[]){symbolizers[i], NULL},
            // It would ask a server for the symbols that this machine lacks.
            .environment = (const char *[]){"DEBUGINFOD_URLS", "LLVM_SYMBOLIZER_OPTS", NULL},
            .input = input_path,
            .output = output_path,
            .errors = "/dev/null",
            .own_group = true,
        };
        done = process_run(&settings, SYMBOLIZER_SECONDS, &process, &ignored);
    }
    char *symbols = file_read_tail(output_path, SYMBOLS_LIMIT);
    free(input_path);
    free(output_path);
    close(input);
    close(output);
    return symbols;
}

// For each address the symbolizer gives its frames, inlined ones first, and then an empty line.
// A frame is two lines: the function, and FILE:LINE:COLUMN. What it does not know reads "??".
// Frames that share an address are told by it, so any distinct number will do.
static void append_frames(struct buffer *report, char *symbols)
{
    for (unsigned number = 0, address = 1; symbols;) {
        const char *function = strsep(&symbols, "\n");
        address += !*function;
        if (!*function || !symbols)
            continue;
        const char *place = strsep(&symbols, "\n");
        buffer_print(report, "    #%u %#x in %s %s\n", number++, address, function,
                     *place == '?' ? "(?+0x0)" : place);
    }
}

char *symbols_look_up(const char *report)
{
    // A shallow fault shows the same stack thousands of times.
    static json_t *cache;
    if (!cache)
        cache = json_object();

    const char *stack = strstr(report, FIRST_FRAME);
    struct buffer requests = {0}, text = {0};
    const char *rest = stack ? gather_requests(stack, &requests) : NULL;
    if (!requests.size)
        return text_copy(report);
    struct signature_id key = signature_id(buffer_text(&requests));
    if (!json_object_get(cache, key.text)) {
        char *symbols = run_symbolizer(&requests);
        json_object_set_new(cache, key.text, json_text(symbols));
        free(symbols);
    }
    char *symbols = text_copy(json_get_text(cache, key.text));
    buffer_append(&text, report, (size_t)(stack - report));
    append_frames(&text, symbols);
    buffer_print(&text, "%s", rest);
    free(symbols);
    buffer_free(&requests);
    return buffer_take_text(&text);
}
