find_program(PROTOC_C protoc-c REQUIRED)
add_custom_command(OUTPUT case.pb-c.c case.pb-c.h DEPENDS case.proto VERBATIM
    COMMAND ${PROTOC_C} --proto_path=${CMAKE_CURRENT_SOURCE_DIR} --c_out=. case.proto)
add_library(case_message STATIC case.pb-c.c)
target_include_directories(case_message SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(case_message PUBLIC PkgConfig::protobuf)

quench_component(corpus SOURCES *.c */*.c USES core streams detector LIBRARIES case_message)
