quench_tests(cli commands_checked)
target_link_libraries(cli_doctor PRIVATE target_fixtures)
target_link_libraries(cli_help PRIVATE target_fixtures)
target_compile_definitions(cli_help PRIVATE VERSION="${PROJECT_VERSION}")

get_directory_property(tests BUILDSYSTEM_TARGETS)
foreach(test IN LISTS tests)
    add_dependencies(${test} quench)
endforeach()
