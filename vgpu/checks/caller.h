// Which of the program's host functions made a call. Taking note costs a short walk up the stack;
// the name is looked up only for a report.
#pragma once

struct caller;

// Of the call in progress. Equal stacks share a record, which lasts as long as the process.
struct caller *caller_now(void);

// The bare name of the innermost function that is neither Quench's nor a wrapper from the toolkit's
// headers. NULL if its file has no symbols.
const char *caller_name(struct caller *caller);
