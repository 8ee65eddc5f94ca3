# What the stand-in runtime takes from the toolkit that it stands in for, written to FOLDER:
#   refusals.c        a weak definition of each function that NVIDIA's library exports, which
#                     refuses by name; those that the stand-in implements take its place
#   error_names.def   the enumerators of cudaError
#   exports.map       the one symbol version that programs ask for
function(quench_runtime_names folder soname)
    execute_process(COMMAND ${CMAKE_NM} -D --defined-only ${CUDA_cudart_LIBRARY}
        OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL " T _*cuda[A-Za-z0-9_]+" functions "${symbols}")
    list(TRANSFORM functions REPLACE " T (.*)" "REFUSE(\\1)\n")
    list(JOIN functions "" functions)
    file(CONFIGURE OUTPUT ${folder}/refusals.c @ONLY CONTENT [[
int api_refuse(const char *function);
#define REFUSE(name) int name(void); __attribute__((weak)) int name(void) { return api_refuse(#name); }
@functions@]])

    find_file(QUENCH_DRIVER_TYPES driver_types.h HINTS ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
    file(READ ${QUENCH_DRIVER_TYPES} header)
    string(REGEX MATCHALL "\n +cuda(Success|Error[A-Za-z0-9]+) +=" errors "${header}")
    list(TRANSFORM errors REPLACE "\n +([A-Za-z0-9]+) +=" "X(\\1)\n")
    list(JOIN errors "" errors)
    file(CONFIGURE OUTPUT ${folder}/error_names.def @ONLY CONTENT "@errors@")

    file(CONFIGURE OUTPUT ${folder}/exports.map @ONLY CONTENT
        "@soname@ { global: cuda*; __cuda*; quench_*; local: *; };\n")
endfunction()
