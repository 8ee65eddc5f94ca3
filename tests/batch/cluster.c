#include "tests/batch/cluster.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/process.h"
#include "tests/batch/fixtures.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define UNPACKED BUILD_FOLDER "/batch-systems/slurm"
#define LIBRARIES UNPACKED "/usr/lib/x86_64-linux-gnu"

static const char settings[] = "ClusterName=quench\n"
                               "SlurmUser=root\n"
                               "SlurmctldHost=localhost(127.0.0.1)\n"
                               "SlurmctldPort=16817\n"
                               "SlurmdPort=16818\n"
                               "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny\n"
                               "PluginDir=" LIBRARIES "/slurm-wlm\n"
                               "AuthType=auth/munge\n"
                               "AuthInfo=socket=%1$smunge.socket\n"
                               "StateSaveLocation=%1$sstate\n"
                               "SlurmdSpoolDir=%1$sspool\n"
                               "SlurmctldPidFile=%1$sslurmctld.pid\n"
                               "SlurmdPidFile=%1$sslurmd.pid\n"
                               "ProctrackType=proctrack/linuxproc\n"
                               "TaskPlugin=task/none\n"
                               "MessageTimeout=60\n"
                               "BatchStartTimeout=120\n"
                               "KillWait=120\n"
                               "MinJobAge=0\n"
                               "MpiDefault=none\n"
                               "MailProg=/bin/true\n"
                               "SelectType=select/cons_tres\n"
                               "SelectTypeParameters=CR_CPU\n"
                               "SlurmdParameters=config_overrides\n"
                               "SchedulerParameters=batch_sched_delay=0,sched_interval=1\n"
                               "NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=4\n"
                               "PartitionName=usual Nodes=n1 Default=YES State=UP\n"
                               "PartitionName=night Nodes=n1 State=UP\n";

static struct process daemons[3];
static size_t daemon_count;

void cluster_isolate(char **arguments)
{
    if (getpid() == 1)
        return;
    execlp("unshare", "unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child",
           arguments[0], arguments[1], NULL);
    perror("unshare");
    exit(EXIT_FAILURE);
}

static void start_daemon(const char *const *words)
{
    const char *log = scratch_path(kept_format("%s.log", path_name(words[0])));
    struct process_settings daemon = {
        .arguments = words, .input = "/dev/null", .output = log, .errors = log};
    struct error error;
    assert_done(process_start(&daemon, &daemons[daemon_count++], &error), &error);
}

int cluster_start(void **state)
{
    if (!file_exists(UNPACKED "/usr/bin/sbatch"))
        fail_msg("there is no Slurm in " UNPACKED "; ./dev test-batch unpacks one");
    // The daemons bind to the address of the host's name, and resolve none if lo has only one.
    assert_int_equal(sethostname("localhost", strlen("localhost")), 0);
    assert_status(RUN("ip", "link", "set", "lo", "up"), 0);
    assert_status(RUN("ip", "address", "add", "127.0.0.2/8", "dev", "lo"), 0);

    const char *folder = scratch_path(""), *key = scratch_path("munge.key");
    const char *socket = scratch_path("munge.socket");
    assert_int_equal(chmod(folder, 0755), 0); // munged wants its socket within everyone's reach
    setenv("SLURM_CONF", text_file("slurm.conf", kept_format(settings, folder)), true);
    setenv("LD_LIBRARY_PATH", LIBRARIES ":" LIBRARIES "/slurm-wlm", true);
    setenv("PATH", kept_format(UNPACKED "/usr/bin:" UNPACKED "/usr/sbin:%s", getenv("PATH")), true);

    assert_status(RUN("mungekey", "--create", "--keyfile", key), 0);
    start_daemon(LIST("munged", "--foreground", "--key-file", key, "--socket", socket, "--pid-file",
                      scratch_path("munge.pid"), "--seed-file", scratch_path("munge.seed")));
    WAIT_UNTIL(file_exists(socket));
    start_daemon(LIST("slurmctld-wlm", "-D", "-c"));
    start_daemon(LIST("slurmd-wlm", "-D", "-N", "n1", "-d", (UNPACKED "/usr/sbin/slurmstepd-wlm")));
    WAIT_UNTIL(strstr(RUN("sinfo", "--noheader", "--format=%t").output, "idle"));
    return 0;
}

int cluster_stop(void **state)
{
    while (daemon_count)
        process_stop(&daemons[--daemon_count], SIGTERM, 2);
    return 0;
}
