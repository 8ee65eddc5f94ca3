// The virtual GPU's side of coverage by line: it charts each module in the folder of core/chart.h,
// and adds the edges of each launch to the counters there. With no such folder, these do nothing.
#pragma once

#include "vgpu/device/program.h"

// Charts the modules of all kernels that have been registered, launched or not.
void counts_survey(void);
void counts_survey_module(struct module *module);

void counts_begin_launch(const struct kernel *kernel);

// Before the edges are cleared.
void counts_end_launch(const struct kernel *kernel);

// The running thread has failed at this site.
void counts_note_fault(const struct thread *thread, uint32_t site);

// Edges alone would take a thread to the end of each stretch of code that it has entered. The first
// is for one that has left the kernel from within calls; the second for one that will not go on.
void counts_leave_calls(const struct thread *thread);
void counts_abandon(const struct thread *thread);
