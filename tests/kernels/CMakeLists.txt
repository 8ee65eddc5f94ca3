# Every test here runs on the serial build.
quench_tests(serial kernels_serial_checked payload_checked)
