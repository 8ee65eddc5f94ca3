// The tracefile of geninfo(1). Its functions are the kernels, and its branches the assertions.
#include "triage/coverage/coverage.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/source_files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool is_in(const json_t *record, const json_t *file)
{
    return json_equal(json_object_get(record, "file"), json_object_get(file, "file"));
}

// Symbols stay mangled, since a comma would end the name.
static void print_kernels(const json_t *kernels, const json_t *file, struct buffer *text)
{
    size_t found = 0, hit = 0, i;
    const json_t *kernel;
    json_array_foreach (kernels, i, kernel) {
        if (!is_in(kernel, file))
            continue;
        const char *symbol = json_get_text(kernel, "symbol");
        uint64_t launches = json_get_count(kernel, "launches");
        buffer_print(text, "FN:%" PRIu64 ",%s\nFNDA:%" PRIu64 ",%s\n",
                     json_get_count(kernel, "line"), symbol, launches, symbol);
        found++;
        hit += launches > 0;
    }
    buffer_print(text, "FNF:%zu\nFNH:%zu\n", found, hit);
}

static bool has_line(const json_t *file, uint64_t number)
{
    const json_t *lines = json_object_get(file, "lines");
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (json_get_count(json_array_get(lines, i), "line") == number)
            return true;
    return false;
}

// Branch 0 is taken when the assertion holds, and 1 when it fails. One that can only fail has no
// line, and so no branches.
static void print_assertions(const json_t *assertions, const json_t *file, struct buffer *text)
{
    size_t found = 0, hit = 0, block = 0, i;
    uint64_t last = 0;
    const json_t *assertion;
    json_array_foreach (assertions, i, assertion) {
        uint64_t line = json_get_count(assertion, "line");
        if (!is_in(assertion, file) || !has_line(file, line))
            continue;
        uint64_t tested = json_get_count(assertion, "tested");
        uint64_t failed = json_get_count(assertion, "failed");
        const uint64_t taken[] = {tested - MIN(tested, failed), failed};
        block = line == last ? block + 1 : 0;
        last = line;
        for (size_t branch = 0; branch < COUNT_OF(taken); branch++, found++) {
            buffer_print(text, "BRDA:%" PRIu64 ",%zu,%zu,", line, block, branch);
            if (tested)
                buffer_print(text, "%" PRIu64 "\n", taken[branch]);
            else
                buffer_print(text, "-\n");
            hit += taken[branch] > 0;
        }
    }
    buffer_print(text, "BRF:%zu\nBRH:%zu\n", found, hit);
}

static void print_lines(const json_t *lines, struct buffer *text)
{
    size_t hit = 0, i;
    const json_t *line;
    json_array_foreach (lines, i, line) {
        uint64_t count = json_get_count(line, "count");
        buffer_print(text, "DA:%" PRIu64 ",%" PRIu64 "\n", json_get_count(line, "line"), count);
        hit += count > 0;
    }
    buffer_print(text, "LF:%zu\nLH:%zu\n", json_array_size(lines), hit);
}

bool coverage_check_lines(const json_t *coverage, struct error *error)
{
    return json_object_size(json_object_get(coverage, "files")) ||
           fail_unsupported(
               error, "%s",
               json_object_size(json_object_get(coverage, "kernels"))
                   ? "no kernel has line information; build with -lineinfo, and keep the PTX"
                   : "no device code of the program's own was seen");
}

bool coverage_write_lcov(const json_t *coverage, const char *path, struct error *error)
{
    if (!coverage_check_lines(coverage, error))
        return fail_within(error, "%s is not written", path);
    json_t *ordered = coverage_in_order(coverage), *file;
    struct buffer text = {0};
    size_t i;
    json_array_foreach (json_object_get(ordered, "files"), i, file) {
        char *source = source_file_locate(json_get_text(file, "file"));
        buffer_print(&text, "TN:\nSF:%s\n", source);
        free(source);
        print_kernels(json_object_get(ordered, "kernels"), file, &text);
        print_assertions(json_object_get(ordered, "assertions"), file, &text);
        print_lines(json_object_get(file, "lines"), &text);
        buffer_print(&text, "end_of_record\n");
    }
    bool done = strcmp(path, "-") == 0
                    ? fputs(buffer_text(&text), stdout) >= 0 || fail_errno(error, "cannot write")
                    : file_write(path, text.bytes, text.size, error);
    buffer_free(&text);
    json_decref(ordered);
    return done;
}
