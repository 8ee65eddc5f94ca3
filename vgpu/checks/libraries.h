// The files that make up this process, among which `quench run` looks for what it cannot serve.
#pragma once

// Tells the journal of them, if any is new. This happens by itself at the start and at exit.
void libraries_report(void);
