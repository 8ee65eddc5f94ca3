quench_tests(core)
