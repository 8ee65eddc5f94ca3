quench_component(campaign SOURCES *.c batch/*.c USES triage payload)
set_source_files_properties(record.c PROPERTIES
    COMPILE_DEFINITIONS QUENCH_VERSION="${PROJECT_VERSION}")

add_executable(quench-frd frd/breeder.c frd/main.c)
target_link_libraries(quench-frd PRIVATE triage payload)
set_target_properties(quench-frd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
quench_strict(quench-frd)
add_dependencies(engines quench-frd)
