quench_component(triage SOURCES *.c USES corpus LIBRARIES PkgConfig::elf)
