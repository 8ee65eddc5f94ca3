quench_component(corpus SOURCES *.c */*.c USES core detector LIBRARIES PkgConfig::zlib)
