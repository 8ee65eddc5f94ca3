// Other programs. None is ever started through a shell, and each is killed when the thread that
// started it ends.
#pragma once

#include "core/error.h"

#include <math.h>
#include <sys/types.h>

#define NO_TIME_LIMIT INFINITY

struct process_settings {
    // Both end with NULL. A program whose name has no slash is looked up in our own PATH.
    const char *const *arguments;
    const char *const *environment; // changes to ours: "NAME=value" sets, "NAME" unsets; or NULL

    // Files for the standard streams; NULL shares ours. The last two may be the same path.
    const char *input;
    const char *output;
    const char *errors;
    bool append; // keep what the output files hold

    const char *folder; // its working folder, entered after the files are open; or NULL

    // Ctrl-C at the terminal passes it by, our signals reach its children too, and those that
    // are left when it ends are killed.
    bool own_group;

    // If we end first, it gets SIGTERM and not SIGKILL.
    bool tidies_up;

    // For code that lives in someone else's program: no SIGCHLD is sent, no fork handler runs, no
    // wait but ours sees the child, and its status arrives even if SIGCHLD is ignored.
    bool unnoticed;
};

struct process {
    pid_t id;
    bool own_group;
    bool running;   // until a wait sees its end
    bool timed_out; // process_run killed it
    int status;     // as a shell gives it: the exit status, or 128 plus the signal
    int signal;     // the one that ended it, or 0
};

// Fails if the program cannot be executed or a file cannot be opened.
bool process_start(const struct process_settings *settings, struct process *process,
                   struct error *error);

// True if it has ended or does so within `seconds`; 0 only looks.
bool process_wait(struct process *process, double seconds);

// Does nothing to a process whose end has been seen.
void process_signal(const struct process *process, int signal);

// Sends `signal`, kills it if it still runs after `seconds`, and waits for its end.
void process_stop(struct process *process, int signal, double seconds);

// Starts it and waits; after `seconds` it is killed.
bool process_run(const struct process_settings *settings, double seconds, struct process *process,
                 struct error *error);

// From the first call on, a descendant whose parent ends becomes our child. The second kills every
// child gained since then, and so in turn every descendant.
void process_adopt_orphans(void);
void process_kill_adopted(void);

// Reaps the adopted children that have ended, and leaves those of process_start to their owners.
void process_reap_adopted(void);

// The path that process_start would run, to free(); or NULL.
char *process_find_program(const char *program);

// Seconds on a clock that never steps back.
double monotonic_seconds(void);

// The absolute path, to free(), of a part of this installation such as "lib/quench/x.so", for an
// executable in its bin/. NULL, with EXIT_UNSUPPORTED, if it is not there.
char *installed_path(const char *part, struct error *error);
