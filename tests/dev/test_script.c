#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <stdlib.h>
#include <string.h>

static void mistakes_in_usage_are_named(void **state)
{
    assert_contains(assert_status(RUN((SOURCE_FOLDER "/dev"), "bulid"), 2).errors, "usage:");
    assert_contains(assert_status(RUN((SOURCE_FOLDER "/dev"), "bench", "absent"), 2).errors,
                    "tests/bench/absent.sh");
}

// Shell functions stand in for the programs, so nothing is installed.
static struct outcome install_as(const char *user, const char *sudo_status)
{
    return RUN("bash", "-ec",
               "source \"$1\"; user=$2 allowed=$3\n"
               "id() { echo \"$user\"; }\n"
               "apt-get() { echo \"apt-get $*\"; }\n"
               "env() { shift; \"$@\"; }\n"
               "sudo() { [[ $allowed == 0 ]] && echo \"sudo $*\"; }\n"
               "install_packages 'present has_program bash' 'absent has_program /no/such/file'",
               "bash", (SOURCE_FOLDER "/cmake/setup.sh"), user, sudo_status);
}

static void only_missing_packages_are_installed(void **state)
{
    struct outcome outcome = assert_status(install_as("0", "1"), 0);
    assert_contains(outcome.errors, "installing Debian's packages: absent\n");
    assert_contains(outcome.output, "apt-get install --yes --no-install-recommends absent\n");
    assert_contains(assert_status(install_as("1000", "0"), 0).output, "sudo apt-get update");
}

static void without_the_rights_the_command_is_printed(void **state)
{
    struct outcome outcome = assert_status(install_as("1000", "1"), 3);
    assert_contains(outcome.errors, "sudo apt-get install --yes --no-install-recommends absent\n");
    assert_string_equal(outcome.output, "");
}

static void write_in_tree(const char *path, const char *text)
{
    struct error error;
    char *full = text_format("%s/%s", scratch_path("tree"), path), *slash = strrchr(full, '/');
    *slash = 0;
    assert_done(file_make_folder(full, &error), &error);
    *slash = '/';
    assert_done(file_write(full, text, strlen(text), &error), &error);
    free(full);
}

static void includes_against_the_layers_are_found(void **state)
{
    static const struct {
        const char *path, *text;
        int status;
    } files[] = {
        {"corpus/a.c", "#include \"core/x.h\"\n#include <stdio.h>\n", 0},
        {"corpus/a.c", "#include \"kernels/detector/x.h\"\n", 0},
        {"corpus/a.c", "#include \"kernels/x.h\"\n", 1},
        {"kernels/a.cu", "#include <core/x.h>\n", 1},
        {"kernels/detector/a.h", "#include \"../x.h\"\n", 1},
        {"elsewhere/a.c", "", 1},
    };
    char *root = text_format("-DROOT=%s", scratch_path("tree"));
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct error error;
        assert_done(file_remove(scratch_path("tree"), &error), &error);
        write_in_tree("core/x.h", "");
        write_in_tree("kernels/x.h", "");
        write_in_tree("kernels/detector/x.h", "");
        write_in_tree(files[i].path, files[i].text);
        struct outcome outcome = assert_status(
            RUN("cmake", root, "-P", (SOURCE_FOLDER "/cmake/Layers.cmake")), files[i].status);
        if (files[i].status)
            assert_contains(outcome.errors, files[i].path);
    }
    free(root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_in_usage_are_named),
        cmocka_unit_test(only_missing_packages_are_installed),
        cmocka_unit_test(without_the_rights_the_command_is_printed),
        cmocka_unit_test(includes_against_the_layers_are_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
