# Asks the toolkit's runtime, which needs no GPU for it, for the text of each error that
# FOLDER/error_names.def names. Writes a line X(name, "text") for each to FOLDER/error_texts.def.
function(quench_error_texts folder)
    file(READ ${folder}/error_names.def names)
    string(CONFIGURE [[
#include <cuda_runtime_api.h>
#include <stdio.h>

static void print(const char *name, const char *text)
{
    printf("X(%s, \"", name);
    for (; *text; text++)
        printf("\\%03o", (unsigned char)*text);
    puts("\")");
}

int main(void)
{
#define X(name) print(#name, cudaGetErrorString(name));
@names@}
]] program @ONLY)
    try_run(status built SOURCE_FROM_VAR error_texts.c program NO_CACHE LINK_LIBRARIES CUDA::cudart
        COMPILE_OUTPUT_VARIABLE log RUN_OUTPUT_STDOUT_VARIABLE texts RUN_OUTPUT_STDERR_VARIABLE why)
    if(NOT built OR NOT status EQUAL 0)
        message(FATAL_ERROR "Cannot ask ${CUDA_cudart_LIBRARY} for its error texts:\n${log}${why}")
    endif()
    file(CONFIGURE OUTPUT ${folder}/error_texts.def @ONLY CONTENT "@texts@")
endfunction()
