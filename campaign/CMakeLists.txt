quench_component(campaign SOURCES *.c batch/*.c USES triage payload)
set_source_files_properties(record.c PROPERTIES
    COMPILE_DEFINITIONS QUENCH_VERSION="${PROJECT_VERSION}")
