file(GLOB sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_compile_definitions(QUENCH_VERSION="${PROJECT_VERSION}")
quench_component(commands SOURCES ${sources} USES bundling campaign corpus)

add_executable(quench main.c)
target_link_libraries(quench PRIVATE commands)
quench_strict(quench)
add_dependencies(quench vgpu_libraries engines doctor_probe)
