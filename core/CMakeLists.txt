# libstdc++ is here for its demangler alone.
quench_component(core SOURCES *.c LIBRARIES PkgConfig::jansson PkgConfig::xxhash stdc++ m)
