quench_component(payload SOURCES *.c USES corpus)

# afl-fuzz has no sanitizer runtime, and none of our other names may meet one of its own.
add_library(payload_afl MODULE engines/afl.c)
target_link_libraries(payload_afl PRIVATE payload)
target_link_options(payload_afl PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(payload_afl PROPERTIES PREFIX "" OUTPUT_NAME afl-mutator
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/quench)
quench_strict(payload_afl)
