quench_tests(payload payload_checked)
