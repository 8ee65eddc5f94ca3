quench_tests(corpus corpus_checked)
