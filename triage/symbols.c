#include "triage/symbols.h"

#include "core/calls.h"
#include "core/file.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/signature.h"
#include "core/stock.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define QUOTE(word) #word
#define STRING(macro) QUOTE(macro)

#define OWN_SYMBOLIZER "lib/quench/quench-symbolizer"

#define FRAME_LIMIT 24
#define SYMBOLS_LIMIT ((size_t)64 << 20)
#define SYMBOLIZER_SECONDS 60

// A fault inside these is their caller's. Our own programs hold the harness and the sanitizers.
static const char *const system_modules[] = {
    "libc.so",       "libm.so",           "libstdc++.so",       "libgcc_s.so",      "libpthread.so",
    "libasan.so",    "libubsan.so",       "libcudart.so",       "quench-libfuzzer", "quench-afl",
    "quench-replay", "quench-program.so", "libquench-faults.so"};

// The kernel cache names a translation by a hash, and its functions by their numbers.
static bool is_translation(const char *name)
{
    return strspn(name, "0123456789abcdef") == 32 && strcmp(name + 32, ".so") == 0;
}

static bool is_system_module(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(system_modules); i++)
        if (text_starts_with(path_name(path), system_modules[i]))
            return true;
    return is_translation(path_name(path));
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

// A bundle uses its own, so that all nodes name a crash alike.
char *symbols_find_program(void)
{
    char *own =
        installation_is_bundle() ? installed_path(OWN_SYMBOLIZER, &(struct error){0}) : NULL;
    char *usual = own ? own : process_find_program("llvm-symbolizer");
    return usual ? usual : process_find_program("llvm-symbolizer-" STRING(__clang_major__));
}

static char *run_symbolizer(const struct buffer *requests)
{
    int input = memfd_create("frames", MFD_CLOEXEC), output = memfd_create("symbols", MFD_CLOEXEC);
    char *input_path = text_format("/proc/self/fd/%d", input);
    char *output_path = text_format("/proc/self/fd/%d", output);
    char *program = symbols_find_program();
    struct error ignored;
    struct process_settings settings = {
        .arguments = (const char *[]){program, NULL},
        // It would ask a server for the symbols that this machine lacks.
        .environment = (const char *[]){"DEBUGINFOD_URLS", "LLVM_SYMBOLIZER_OPTS", NULL},
        .input = input_path,
        .output = output_path,
        .errors = "/dev/null",
        .own_group = true,
    };
    if (program && file_append(input_path, requests->bytes, requests->size, &ignored))
        process_run(&settings, SYMBOLIZER_SECONDS, &(struct process){0}, &ignored);
    char *symbols = file_read_tail(output_path, MIN(file_size(output_path), SYMBOLS_LIMIT));
    free(program);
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

// Libraries that are all headers make their calls on the user's behalf, as nvcc's own code does.
static bool is_users(const char *function, const char *place)
{
    static const char *const folders[] = {
        "/usr/include/", "/include/c++/", "/include/cuda", "/thrust/", "/cub/", "/crt/", ".stub.c"};
    static const char *const spaces[] = {"std::", "thrust::", "cub::"};
    bool is_theirs = false;
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        is_theirs |= strstr(place, folders[i]) != NULL;
    for (size_t i = 0; i < COUNT_OF(spaces); i++)
        is_theirs |=
            memmem(function, strcspn(function, "<("), spaces[i], strlen(spaces[i])) != NULL;
    return !is_theirs;
}

// `place` is FILE:LINE:COLUMN, with a line of 0 where there is none.
static void add_frame(json_t *frames, const char *function, const char *place, const char *address)
{
    const char *column = strrchr(place, ':');
    const char *colon = column ? memrchr(place, ':', (size_t)(column - place)) : NULL;
    json_int_t line = colon ? strtoll(colon + 1, NULL, 10) : 0;
    char *file = line ? text_format("%.*s", (int)(colon - place), place) : NULL;
    char *name = *function == '?' ? NULL : signature_function_name(function);
    if (!name || (is_users(function, place) && *name != '_' && (file || !call_of_symbol(name))))
        json_array_append_new(frames, json_pack("{so so so so}", "function", json_text(name),
                                                "file", json_text(file), "line",
                                                file ? json_integer(line) : json_null(), "address",
                                                json_text(file ? NULL : address)));
    free(name);
    free(file);
}

// Takes the frames of one address from the symbolizer's answer. It may have given none.
static void add_frames(json_t *frames, char **symbols, const char *address)
{
    const char *function = strsep(symbols, "\n");
    if (!function || !*function)
        add_frame(frames, "??", "??", address);
    for (; function && *function && *symbols; function = strsep(symbols, "\n"))
        add_frame(frames, function, strsep(symbols, "\n"), address);
}

// NULL for one that is not the user's.
static const char *object_of(const json_t *address)
{
    const char *object = json_get_text(address, "object");
    return object && !is_system_module(object) && !strpbrk(object, "\"\n") ? object : NULL;
}

json_t *symbols_describe(const json_t *addresses)
{
    struct buffer requests = {0};
    json_t *described = json_array(), *address;
    size_t i;
    // A return address lies just past its call.
    json_array_foreach (addresses, i, address)
        if (object_of(address))
            buffer_print(&requests, "\"%s\" %#" PRIx64 "\n", object_of(address),
                         json_get_count(address, "offset") - 1);
    char *symbols = run_symbolizer(&requests), *rest = symbols;
    json_array_foreach (addresses, i, address) {
        json_t *frames = json_array();
        json_array_append_new(described, frames);
        if (!object_of(address))
            continue;
        char *text =
            text_format("%s+%#" PRIx64, object_of(address), json_get_count(address, "offset"));
        add_frames(frames, &rest, text);
        free(text);
    }
    free(symbols);
    buffer_free(&requests);
    return described;
}
