quench_component(bundling SOURCES *.c USES triage)

# Only a bundle carries it, so nothing else needs libdw.
pkg_check_modules(dw IMPORTED_TARGET libdw)
if(dw_FOUND AND PROJECT_IS_TOP_LEVEL)
    add_executable(quench-symbolizer symbolizer/main.c)
    target_link_libraries(quench-symbolizer PRIVATE core PkgConfig::dw)
    set_target_properties(quench-symbolizer PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/quench)
    quench_strict(quench-symbolizer)
    install(TARGETS quench-symbolizer DESTINATION lib/quench COMPONENT bundle EXCLUDE_FROM_ALL)
endif()
