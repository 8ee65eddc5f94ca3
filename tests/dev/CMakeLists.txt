quench_tests(dev)
