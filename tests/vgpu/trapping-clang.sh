#!/bin/sh
# Compiles translated kernels so that undefined behaviour ends the test.
exec clang -fsanitize=undefined -fsanitize-trap=undefined "$@" -O0
