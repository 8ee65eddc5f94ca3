quench_component(payload SOURCES *.c USES corpus)
