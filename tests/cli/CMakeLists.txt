quench_tests(cli corpus_checked)
target_sources(cli_options PRIVATE ${PROJECT_SOURCE_DIR}/cli/command.c)

get_directory_property(tests BUILDSYSTEM_TARGETS)
foreach(test IN LISTS tests)
    add_dependencies(${test} quench)
endforeach()
