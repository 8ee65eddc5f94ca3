pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC core_checked PkgConfig::cmocka)
target_compile_definitions(test_support PUBLIC
    BUILD_FOLDER="${PROJECT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
quench_sanitize(test_support)

# quench_test(NAME SOURCE LIBRARY... [GROUP LABEL]): a cmocka program under ASan and UBSan. One of
# a group runs only under `ctest -C LABEL`.
function(quench_test name source)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" GROUP "")
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test_support ${arg_UNPARSED_ARGUMENTS})
    quench_sanitize(${name})
    add_test(NAME ${name} COMMAND ${name} CONFIGURATIONS ${arg_GROUP})
    set_tests_properties(${name} PROPERTIES TIMEOUT 900 LABELS "${arg_GROUP}"
        ENVIRONMENT "QUENCH_CACHE=${PROJECT_BINARY_DIR}/cache")
endfunction()

# quench_tests(PREFIX LIBRARY...): each test_NAME.c of this folder, as the test PREFIX_NAME.
function(quench_tests prefix)
    file(GLOB sources CONFIGURE_DEPENDS test_*.c)
    foreach(source IN LISTS sources)
        string(REGEX REPLACE ".*/test_(.*)\\.c" "${prefix}_\\1" name ${source})
        quench_test(${name} ${source} ${ARGN})
    endforeach()
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder IN LISTS folders)
    cmake_path(GET folder PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
