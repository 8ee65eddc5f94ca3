quench_tests(cli commands_checked)
add_dependencies(cli_help installable)
target_compile_definitions(cli_help PRIVATE VERSION="${PROJECT_VERSION}")

get_directory_property(tests BUILDSYSTEM_TARGETS)
foreach(test IN LISTS tests)
    add_dependencies(${test} quench)
endforeach()
