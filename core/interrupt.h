// Ctrl-C and its kin as a request, for commands that must tidy up before they end.
#pragma once

// From now on SIGINT, SIGTERM, SIGHUP and SIGPIPE only leave a mark.
void interrupt_catch(void);

// The signal that came, or 0.
int interrupt_pending(void);

// The same, and it is forgotten; for work that is to follow the request.
int interrupt_take(void);

// Gives one two seconds to come. A batch system signals all processes of a job in any order, so a
// child that SIGTERM has ended may be the first sign, and no crash.
void interrupt_await(void);

// If one came, ends the process as that signal would have.
void interrupt_deliver(void);
