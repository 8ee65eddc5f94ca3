// The C library has names for signals only from version 2.32 on, and a bundle runs on older ones.
#pragma once

// "SIGSEGV", for a signal by which a program crashes. It may be called in a handler.
const char *signal_name(int signal);
