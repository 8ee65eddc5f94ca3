quench_component(triage SOURCES *.c USES corpus)
set_source_files_properties(program.c PROPERTIES
    COMPILE_DEFINITIONS STAND_IN_NAME="libcudart.so.${CUDAToolkit_VERSION_MAJOR}")
