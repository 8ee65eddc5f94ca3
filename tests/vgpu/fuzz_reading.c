// A libFuzzer target for the readers and the translator. An input is a fat binary or PTX text.
#include "vgpu/codegen/translate.h"
#include "vgpu/ptx/fatbin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void expect_position(const struct error *error, const char *position)
{
    if (strstr(error->message, position))
        return;
    fprintf(stderr, "an error without a position: %s\n", error->message);
    abort();
}

static void translate_all(const char *text)
{
    struct ptx_module module;
    struct error error;
    bool read = ptx_read(text, &module, &error);
    if (!read)
        expect_position(&error, "PTX line");
    // The translator reads the sources that the text names, and an input could name any file.
    for (size_t i = 0; i < module.file_count; i++)
        module.files[i].path = __FILE__;
    for (size_t i = 0; read && i < module.function_count; i++) {
        struct ptx_function *function = module.functions[i];
        struct buffer source = {0};
        if (function->is_kernel && function->body &&
            !translate_kernel(&module, function,
                              (struct translation_options){true, i % 2, USUAL_CHECKS}, &source,
                              &error))
            expect_position(&error, "PTX line");
        buffer_free(&source);
    }
    ptx_free(&module);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct fatbin_ptx ptx = {0};
    struct error error;
    if (fatbin_extract(bytes, size, &ptx, &error))
        translate_all(buffer_text(&ptx.text));
    else if (!strstr(error.message, "no PTX"))
        expect_position(&error, "offset");
    buffer_resize(&ptx.text, 0);
    buffer_append(&ptx.text, bytes, size);
    translate_all(buffer_text(&ptx.text));
    buffer_free(&ptx.text);
    return 0;
}
