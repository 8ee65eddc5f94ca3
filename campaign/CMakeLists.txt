quench_component(campaign SOURCES *.c USES triage payload)
