set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedText.cmake)
add_library(triage_texts STATIC EXCLUDE_FROM_ALL)
foreach(file logs/standard.patterns report/report.css report/report.js)
    cmake_path(GET file FILENAME name)
    string(MAKE_C_IDENTIFIER ${name} name)
    set(text ${CMAKE_CURRENT_SOURCE_DIR}/${file})
    set(embedded ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
    add_custom_command(OUTPUT ${embedded} DEPENDS ${text} ${script} VERBATIM
        COMMAND ${CMAKE_COMMAND} -DINPUT=${text} -DNAME=${name} -DOUTPUT=${embedded} -P ${script})
    target_sources(triage_texts PRIVATE ${embedded})
endforeach()

quench_component(triage SOURCES *.c gpu/*.c jobs/*.c logs/*.c sweep/*.c coverage/*.c database/*.c
    report/*.c USES corpus
    LIBRARIES triage_texts PkgConfig::elf PkgConfig::pcre2 PkgConfig::sqlite m ${CMAKE_DL_LIBS})
set_source_files_properties(gpu/probe.c PROPERTIES
    COMPILE_DEFINITIONS TOOLKIT_MAJOR="${CUDAToolkit_VERSION_MAJOR}")
