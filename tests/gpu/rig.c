#include "tests/gpu/rig.h"

#include "core/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SOURCE SOURCE_FOLDER "/tests/gpu/ailing.cu"

const char *ailing_input(char ailment)
{
    return text_file(kept_format("%c.input", ailment), kept_format(".%c strikes", ailment));
}

const json_t *kept_json(const char *path)
{
    return printed_json(RUN("cat", path), 0);
}

const char *mock_sanitizer(const char *tool, const char *log)
{
    static const char script[] =
        "#!/bin/sh\n"
        "for word; do\n"
        "    case $word in\n"
        "    --tool=*) log=\"${0%/*}/${word#*=}.log\" ;;\n"
        "    --log-file=*) copy=${word#*=} ;;\n"
        "    --*) ;;\n"
        "    *) break ;;\n"
        "    esac\n"
        "    shift\n"
        "done\n"
        "\"$@\"\n"
        "{ cat \"$log\" || echo '========= ERROR SUMMARY: 0 errors'; } 2>/dev/null \\\n"
        "    >\"$copy\"\n";
    text_file(kept_format("%s.log", tool), log);
    assert_int_equal(chmod(text_file("compute-sanitizer", script), 0755), 0);
    return kept_format("PATH=%s:%s", scratch_path(""), getenv("PATH"));
}

const char *memcheck_log(void)
{
    char *source = file_read_tail(SOURCE, 1 << 16);
    unsigned line = 1;
    for (const char *place = strstr(source, "[1 << 20]"); place > source; place--)
        line += *place == '\n';
    free(source);
    const char *record = kept_format("========= Invalid __global__ write of size 4 bytes\n"
                                     "=========     at judge(state *, char)+0x1a0 in %s:%u\n"
                                     "=========     by thread (1,0,0) in block (0,0,0)\n"
                                     "=========     Address 0x7f1200800004 is out of bounds\n"
                                     "=========\n",
                                     SOURCE, line);
    return kept_format("========= COMPUTE-SANITIZER\n%s%s========= ERROR SUMMARY: 2 errors\n",
                       record, record);
}
