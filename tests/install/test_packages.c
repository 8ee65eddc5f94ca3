// The tarball and the Debian package. Each is unpacked in place of the outsider's installation.
#include "core/file.h"
#include "tests/install/outsider.h"

#include <string.h>

#define TARBALL_NAME ("quench-" VERSION "-linux-x86_64")
#define DEBIAN_PACKAGE ("../packages/quench_" VERSION "_amd64.deb")

static int make_packages(void **state)
{
    return outsider_install(state) ||
           assert_status(RUN(CPACK, "--config", (BUILD_FOLDER "/CPackConfig.cmake"), "-B",
                             scratch_path("packages")),
                         0)
               .status;
}

static void take_as_prefix(const char *folder)
{
    assert_status(RUN("rm", "-r", "../prefix"), 0);
    assert_status(RUN("mv", folder, "../prefix"), 0);
    assert_status(OUTSIDER("quench", "doctor"), 0);
}

static void the_tarball_has_the_same_files(void **state)
{
    assert_status(RUN("tar", "xf", kept_format("../packages/%s.tar.gz", TARBALL_NAME)), 0);
    assert_status(RUN("diff", "-r", "--no-dereference", TARBALL_NAME, "../prefix"), 0);
    take_as_prefix(TARBALL_NAME);
}

static void the_debian_package_names_what_it_needs(void **state)
{
    const char *needs =
        assert_status(RUN("dpkg-deb", "--field", DEBIAN_PACKAGE, "Depends"), 0).output;
    for (const char *const *name = LIST("afl++", "clang", "llvm", "libc6 (>=", "libjansson4",
                                        "libprotobuf-c1", "libsqlite3-0 (>= 3.35)");
         *name; name++)
        assert_contains(needs, *name);
    // Its libraries with NVIDIA's names are its own affair.
    assert_null(strstr(needs, "cuda"));
    assert_null(strstr(needs, "nvidia"));

    assert_status(RUN("dpkg-deb", "--extract", DEBIAN_PACKAGE, "debian"), 0);
    assert_string_equal(RUN("ls", "debian").output, "usr\n");
    assert_string_equal(RUN("ls", "debian/usr/lib").output, "cmake\npkgconfig\nquench\n");
    for (const char *const *file =
             LIST("man/man1/quench.1.gz", "bash-completion/completions/quench",
                  "zsh/vendor-completions/_quench", "doc/quench/copyright");
         *file; file++)
        assert_true(file_size(kept_format("debian/usr/share/%s", *file)) > 0);
    take_as_prefix("debian/usr");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tarball_has_the_same_files),
        cmocka_unit_test(the_debian_package_names_what_it_needs),
    };
    return cmocka_run_group_tests(tests, make_packages, NULL);
}
