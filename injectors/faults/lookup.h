// Finds the function below each stub, and gives stubs to programs that look functions up.
#pragma once

#include "injectors/faults/invocation.h"

// NULL if there is none.
struct stub *stub_find(const char *symbol, const char *library);

// Completes the stub. False if its library is not there or lacks the symbol.
bool stub_connect(struct stub *stub);

// After a call has succeeded: if it has looked up a function of the driver, puts the stub in its
// place.
void lookup_redirect(const struct invocation *invocation);
