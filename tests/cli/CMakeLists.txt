quench_tests(cli corpus_checked)

get_directory_property(tests BUILDSYSTEM_TARGETS)
foreach(test IN LISTS tests)
    add_dependencies(${test} quench)
endforeach()
