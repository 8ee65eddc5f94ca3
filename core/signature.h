// The name of a fault. Equal signatures share a bucket, so nothing enters one that differs between
// two sightings of a fault: no path, template argument, block, thread or address.
//
//     assert:KERNEL:ASSERTION      KIND:KERNEL:STATEMENT
//     KIND:KERNEL:line N (weak)    KIND:KERNEL: (weak)     KIND::MESSAGE (weak)
//
// With a second access, " | KERNEL:STATEMENT" follows, and the two are sorted.
#pragma once

#include "core/finding.h"

#define SIGNATURE_VERSION 1

// Sets `signature` and `weak` from the other fields.
void signature_assign(struct finding *finding);

// The first line of a message as a signature has it, to free(): each number reads N.
char *signature_of_message(const char *message);

// A number from 1 to 2^31 that stands for a statement, as a signature would name it.
uint32_t signature_place(const char *function, const char *statement, uint32_t line);

// 16 hexadecimal digits that stand for a signature in file names and tables.
struct signature_id {
    char text[17];
};
struct signature_id signature_id(const char *signature);

// The declaration that a symbol stands for, or else the symbol; to free().
char *signature_demangle(const char *name);

// The bare name in a mangled name, a demangled one or a __PRETTY_FUNCTION__, to free(): no return
// type, namespace, template argument or parameter. A method keeps its class, and operator()
// becomes its functor.
char *signature_function_name(const char *function);
