set(patterns ${CMAKE_CURRENT_SOURCE_DIR}/logs/standard.patterns)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/standard_patterns.c)
set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedText.cmake)
add_custom_command(OUTPUT ${embedded} DEPENDS ${patterns} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DINPUT=${patterns} -DNAME=standard_patterns -DOUTPUT=${embedded}
        -P ${script})
add_library(standard_patterns STATIC EXCLUDE_FROM_ALL ${embedded})

quench_component(triage SOURCES *.c logs/*.c sweep/*.c USES corpus
    LIBRARIES standard_patterns PkgConfig::elf PkgConfig::pcre2)
