# cmake -DOUTPUT=FILE -DPRELUDE=HEADERS -DSOURCES=FILES -P EmbedPrelude.cmake
#
# Writes the headers that open every translated kernel as one C string, and a hash of the
# translator's sources, which keeps kernels from another translator out of the cache.

set(text "")
foreach(header IN LISTS PRELUDE)
    file(READ ${header} content)
    string(APPEND text "${content}")
endforeach()
string(REGEX REPLACE "#(pragma once|include \"[^\"]*\")" "" text "${text}")
string(HEX "${text}" bytes)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")

set(hashes "")
foreach(source IN LISTS SOURCES)
    file(SHA256 ${source} hash)
    string(APPEND hashes ${hash})
endforeach()
string(SHA256 identity "${hashes}")

file(WRITE ${OUTPUT} "const char translator_prelude[] = \"${bytes}\";\n"
    "const char translator_identity[] = \"${identity}\";\n")
