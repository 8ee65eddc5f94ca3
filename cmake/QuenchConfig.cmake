# For find_package(Quench), installed in lib/cmake/Quench. It may have been reached through a link,
# such as /lib.
get_filename_component(quench_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(quench_prefix "${quench_prefix}/../../.." ABSOLUTE)
include("${CMAKE_CURRENT_LIST_DIR}/QuenchTargets.cmake")
quench_import("${quench_prefix}/bin/quench" "${quench_prefix}/include")
unset(quench_prefix)
