# A target with a library of its own; and one that glibc 2.28 could not load.
add_library(bundle_helper SHARED helper.c)
quench_add_target(bundle_carrier carrier.c)
target_link_libraries(bundle_carrier PRIVATE bundle_helper)
quench_add_target(bundle_late late.c)
set_target_properties(bundle_helper bundle_carrier bundle_late PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} SKIP_BUILD_RPATH ON)
quench_add_target(bundle_toiler toiler.cu)
set_target_properties(bundle_toiler PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

quench_test(bundle_adding test_adding.c corpus_checked)
add_dependencies(bundle_adding quench quench-symbolizer suspects tiny bundle_carrier bundle_late
    bundle_toiler)
