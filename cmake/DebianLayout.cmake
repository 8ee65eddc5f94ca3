# Run by CPack on the staged tree: where Debian's customs differ from those of any other prefix.
if(NOT CPACK_GENERATOR STREQUAL DEB)
    return()
endif()
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
execute_process(COMMAND gzip --best --no-name ${share}/man/man1/quench.1 COMMAND_ERROR_IS_FATAL ANY)
file(WRITE ${share}/doc/quench/copyright "Copyright The Quench maintainers

Quench is under the Apache License, Version 2.0: /usr/share/common-licenses/Apache-2.0

Its engine programs contain libFuzzer and the sanitizers' runtime (Apache-2.0 with the LLVM
exception), and AFL++'s driver and runtime (Apache-2.0).
")
