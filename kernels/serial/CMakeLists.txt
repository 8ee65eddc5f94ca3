# The same sources as plain C, one thread to a block. A file's language is a property of the
# folder that uses it, hence this folder.
list(FILTER sources EXCLUDE REGEX "/runtime/(backend.c|dma.c|dma_kernels.cu)$")
set_source_files_properties(${sources} PROPERTIES LANGUAGE C)
quench_component(kernels_serial SOURCES ${sources} backend.c USES detector)
foreach(target kernels_serial kernels_serial_checked)
    target_compile_definitions(${target} PUBLIC SERIAL_BUILD)
    target_compile_options(${target} PRIVATE -ffp-contract=off)
endforeach()
