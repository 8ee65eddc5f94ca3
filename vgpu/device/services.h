// What a running kernel can call on.
#pragma once

#include "vgpu/codegen/prelude/abi.h"

extern const struct services device_services;

// print.c: the device's printf, which gives the number of arguments that it used.
int32_t device_print(struct thread *thread, uint32_t site, uint64_t format, uint64_t arguments);

// heap.c: the device's malloc and free.
uint64_t heap_allocate(uint64_t size);
void heap_release(struct thread *thread, uint32_t site, uint64_t address);

// mbarrier.c
uint64_t mbarrier_operate(struct thread *thread, uint32_t site, void *object,
                          enum mbarrier_operation operation, uint64_t value);

// rounding.c
float round_f32(enum rounded_operation operation, enum rounding rounding, float a, float b,
                float c);
double round_f64(enum rounded_operation operation, enum rounding rounding, double a, double b,
                 double c);
