# `cpack` in the build folder makes a tarball and a Debian package, in packages/. Neither is
# stripped: the signature of a crash in host code comes from the line tables.

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME quench)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME quench-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The Quench maintainers" CACHE STRING "Who answers for the packages")
set(CPACK_PACKAGE_DESCRIPTION [[
Quench runs nvcc's output on a virtual GPU that checks bounds, races, unset
memory and barriers. It fuzzes under libFuzzer and AFL++, and sorts crashes and
crash logs into distinct faults. Building your own code for it takes NVIDIA's
CUDA Toolkit.]])
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
    GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# The libraries are found by dpkg-shlibdeps. These are the programs that Quench starts: clang
# compiles the kernels, and llvm-symbolizer reads the stacks.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib/quench)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "afl++, clang, llvm, libsqlite3-0 (>= 3.35)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libclang-rt-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, lcov, pkg-config, slurm-client")

set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake)

include(CPack)
