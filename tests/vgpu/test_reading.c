// The readers of fat binaries and PTX, and the translator, on damaged and unusual input.
#include "core/file.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/text.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"
#include "vgpu/codegen/translate.h"
#include "vgpu/ptx/fatbin.h"

#include <stdlib.h>
#include <string.h>

static struct buffer read_fatbin(void)
{
    struct buffer bytes = {0};
    struct error error;
    assert_done(file_read(BUILD_FOLDER "/tests/vgpu/threads.fatbin", 1 << 24, &bytes, &error),
                &error);
    return bytes;
}

static bool translate_all(const char *text, struct error *error)
{
    struct ptx_module module;
    struct buffer source = {0};
    bool done = ptx_read(text, &module, error);
    for (size_t i = 0; done && i < module.function_count; i++)
        if (module.functions[i]->is_kernel && module.functions[i]->body)
            done = translate_kernel(&module, module.functions[i],
                                    (struct translation_options){true, i % 2, USUAL_CHECKS},
                                    &source, error);
    buffer_free(&source);
    ptx_free(&module);
    return done;
}

static void a_damaged_fat_binary_gets_an_offset(void **state)
{
    struct buffer whole = read_fatbin();
    struct random random = {1};
    for (int round = 0; round < 2000; round++) {
        bool cut = round % 2;
        size_t size = cut ? random_below(&random, whole.size) : whole.size;
        uint8_t *bytes = memory_copy(whole.bytes, size);
        if (!cut)
            bytes[random_below(&random, 120)] ^= 1 << random_below(&random, 8);
        struct fatbin_ptx ptx = {0};
        struct error error;
        if (fatbin_extract(bytes, size, &ptx, &error))
            assert_false(cut);
        else if (!strstr(error.message, "no PTX"))
            assert_contains(error.message, "offset");
        buffer_free(&ptx.text);
        free(bytes);
    }
    buffer_free(&whole);
}

static void damaged_ptx_gets_a_line(void **state)
{
    struct buffer whole = read_fatbin();
    struct fatbin_ptx ptx = {0};
    struct error error;
    assert_done(fatbin_extract(whole.bytes, whole.size, &ptx, &error), &error);
    assert_done(translate_all(buffer_text(&ptx.text), &error), &error);
    struct random random = {2};
    int refused = 0;
    for (int round = 0; round < 200; round++) {
        const char *text = buffer_text(&ptx.text);
        int place = (int)random_below(&random, ptx.text.size),
            length = random_between(&random, 0, 12);
        char *damaged = text_format("%.*s%.*s%s", place, text, length,
                                    text + random_below(&random, ptx.text.size),
                                    round % 10 ? text + place + (round % 2) : "");
        if (!translate_all(damaged, &error)) {
            assert_contains(error.message, "PTX line");
            refused++;
        }
        free(damaged);
    }
    assert_in_range(refused, 50, 199);
    buffer_free(&ptx.text);
    buffer_free(&whole);
}

static void nothing_unknown_is_passed_over(void **state)
{
    static const char *const rows[][2] = {
        {"wgmma.fence.sync.aligned;", "instruction wgmma.fence.sync.aligned is not supported"},
        {"add.u32 %r1, %r1.b0, %r1;", "a selector"},
        {"add.novel.s32 %r1, %r1, %r1;", "the modifier .novel"},
        {"min.f32 %r1, %r1, %r1, %r1;", "4 operands"},
        {"barrier.cluster.arrive;", "thread block clusters"},
        {"cvt.rn.f16x2.e2m1x2 %r1, %r1;", "cvt.rn.f16x2.e2m1x2"},
        {"mov.u32 %r1, %clusterid.x;", "the operand %clusterid.x"},
        {"mov.u32 %r2, 0;", "not a register"},
        {"cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%r1], [%r1], 16;",
         "the modifier .tensor"},
        {"call cudaLaunchDevice, ();", "the function cudaLaunchDevice"},
        {"tex.1d.v4.f32.s32 {%r1, %r1, %r1, %r1}, [%r1, {%r1}];",
         "the instruction tex.1d.v4.f32.s32"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char *text = text_format(
            ".extern .func cudaLaunchDevice();\n.entry k()\n{\n.reg .b32 %%r<2>;\n%s\n}",
            rows[i][0]);
        struct error error;
        assert_false(translate_all(text, &error));
        assert_int_equal(error.status, EXIT_UNSUPPORTED);
        assert_contains(error.message, rows[i][1]);
        assert_contains(error.message, "PTX line 5");
        free(text);
    }
}

static void write_seed(size_t number, const void *bytes, size_t size)
{
    struct error error;
    char *path = text_format("%s/%zu", scratch_path("seeds"), number);
    assert_done(file_write(path, bytes, size, &error), &error);
    free(path);
}

// To fuzz for longer, give the same program a folder of .ptx and .fatbin files.
static void a_fuzzer_finds_nothing(void **state)
{
    static const char *const forms[] = {
#define FORM(ptx, ...) ptx,
#include "tests/vgpu/instructions.def"
    };
    struct error error;
    assert_done(file_make_folder(scratch_path("seeds"), &error), &error);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        char *text =
            text_format(".entry k() { .reg .b16 a16, b16, c16, d16, t16; .reg .pred p, q;"
                        ".reg .b32 a32, b32, c32, d32, t32, lane, own;"
                        ".reg .b64 a64, b64, c64, d64, t64, cell; again: %s @p bra again; }",
                        forms[i]);
        write_seed(i, text, strlen(text));
        free(text);
    }
    struct buffer fatbin = read_fatbin();
    write_seed(COUNT_OF(forms), fatbin.bytes, fatbin.size);
    buffer_free(&fatbin);
    char *artifacts = text_format("-artifact_prefix=%s", scratch_path(""));
    assert_status(RUN((BUILD_FOLDER "/tests/bin/fuzz_reading"), "-seed=1", "-runs=3000", artifacts,
                      scratch_path("seeds")),
                  0);
    free(artifacts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_damaged_fat_binary_gets_an_offset),
                                       cmocka_unit_test(damaged_ptx_gets_a_line),
                                       cmocka_unit_test(nothing_unknown_is_passed_over),
                                       cmocka_unit_test(a_fuzzer_finds_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
