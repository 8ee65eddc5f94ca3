# shellcheck shell=bash
# Makes the bundle, from a second build against glibc 2.28. Sourced by ./dev.

BUNDLE=$PWD/build/bundle
WORKSHOP=$PWD/build/bundling
PLATFORM=$WORKSHOP/platform
SYSROOT=$PLATFORM/x86_64-conda-linux-gnu/sysroot
LIBRARIES=lib/quench/libraries
SIZE_LIMIT=47.68M # 50 MB

# clang stays the machine's own. It reads the C++ headers of GCC 12, while the newest libstdc++ goes
# in, for the sake of users' targets.
CONDA_PLATFORM=(sysroot_linux-64=2.28 libgcc-devel_linux-64=12 libstdcxx-devel_linux-64=12 libgcc
    libstdcxx cmocka elfutils jansson libiconv libsqlite lz4-c patchelf pcre2 protobuf-c xxhash xz
    zlib zstd)

# write_compiler FOLDER NAME: a compiler for the platform, by a name that nvcc and CMake know.
# It also links what later versions of glibc have in libc.so.6 itself.
write_compiler() {
    local headers=("$1"/lib/gcc/*/*/include/c++)
    mkdir -p "$1/toolchain"
    {
        printf '#!/usr/bin/env bash\nexec %q -Qunused-arguments' "$(command -v "$2")"
        printf ' %q' --target=x86_64-conda-linux-gnu "--sysroot=$SYSROOT" "--gcc-toolchain=$1" \
            "-resource-dir=$1/toolchain/resources" "-L$1/x86_64-conda-linux-gnu/lib"
        printf ' %q' "-stdlib++-isystem${headers[0]}"{,/x86_64-conda-linux-gnu,/backward}
        printf ' "$@" %q' "-Wl,-rpath-link,$1/lib,--as-needed,-lpthread,-ldl,-lrt,$1/lib/libiconv.so"
        echo
    } >"$1/toolchain/$2"
    chmod +x "$1/toolchain/$2"
}

# The machine's own link with the old glibc, but then ask it for what only a later one knows.
install_sanitizers() {
    local version resources=$1/toolchain/resources
    version=$(clang -dumpversion)
    install_with_conda "$1/sanitizers" --quiet --no-deps "compiler-rt_linux-64=${version%%.*}"
    mkdir -p "$resources"
    ln -s "$1"/sanitizers/lib/clang/*/lib "$(clang -print-resource-dir)"/{include,share} "$resources"
}

install_platform() {
    find_conda >/dev/null || stop 3 "a bundle's libraries come from conda-forge: install micromamba"
    say "installing glibc 2.28 and libraries for it from conda-forge into $1 (0.7 GB)"
    install_with_conda "$1" --quiet "${CONDA_PLATFORM[@]}"
    install_sanitizers "$1"
    write_compiler "$1" clang
    write_compiler "$1" clang++
}

# The build runs the command, and so needs the search path, which fit_in replaces.
build_for_platform() {
    local tree=$WORKSHOP/tree component
    provide_nvcc "$PWD/build/toolkit"
    export PKG_CONFIG_LIBDIR=$PLATFORM/lib/pkgconfig PKG_CONFIG_PATH=
    cmake -S . -B "$tree" -G Ninja --log-level=ERROR -DCMAKE_CUDA_COMPILER="$NVCC" \
        -DCMAKE_C_COMPILER="$PLATFORM/toolchain/clang" \
        -DCMAKE_{CXX,CUDA_HOST}_COMPILER="$PLATFORM/toolchain/clang++" \
        -DCMAKE_C_COMPILER_LAUNCHER="$(command -v ccache)" -DCMAKE_INSTALL_RPATH="$PLATFORM/lib"
    cmake --build "$tree" --target installable quench-symbolizer quench-hardware-check
    for component in runtime development documentation bundle; do
        cmake --install "$tree" --prefix "$1" --component "$component" >/dev/null
    done
}

patchelf() {
    "$PLATFORM/bin/patchelf" "$@"
}

# Those of the folder that the loader links, each followed by a NUL.
binaries() {
    local file
    while IFS= read -rd '' file; do
        if patchelf --print-needed "$file" &>/dev/null; then printf '%s\0' "$file"; fi
    done < <(find "$1" -type f -print0)
}

# copy_licence ROOT LIBRARY
copy_licence() {
    local name folder
    read -r name folder < <(jq --raw-output --arg file "lib/$2" \
        'select(.files | index($file)) | "\(.name)-\(.version) \(.link.source)"' \
        "$PLATFORM"/conda-meta/*.json)
    mkdir -p "$1/share/licenses/$name"
    jq --raw-output .license "$PLATFORM/conda-meta/$name"-*.json >"$1/share/licenses/$name/SPDX"
    [[ ! -d $folder/info/licenses ]] || cp -r "$folder/info/licenses/." "$1/share/licenses/$name"
}

# gather_libraries ROOT FILE: those of the platform that the file needs, at any depth.
gather_libraries() {
    local name
    for name in $(patchelf --print-needed "$2"); do
        [[ -f $PLATFORM/lib/$name && ! -f $1/$LIBRARIES/$name ]] || continue
        strip --strip-unneeded -o "$1/$LIBRARIES/$name" "$PLATFORM/lib/$name"
        copy_licence "$1" "$name"
        gather_libraries "$1" "$1/$LIBRARIES/$name"
    done
}

# fit_in ROOT FILE. Only the targets keep their lines, by which a crash on the host is named.
# An RPATH wins over the LD_LIBRARY_PATH of an experiment's software, with its older libraries. What
# uses CUDA keeps its RUNPATH, since that variable is one way to another runtime.
fit_in() {
    local path strength=(--force-rpath)
    [[ $2 != "$1"/lib/quench/nvidia/* ]] || return 0
    gather_libraries "$1" "$2"
    if [[ $2 =~ /(targets|serial)/[^/]*$ ]]; then
        objcopy --compress-debug-sections=zlib "$2"
    else
        strip --strip-debug "$2"
    fi
    [[ $(patchelf --print-needed "$2") != *libcuda* ]] || strength=()
    path=$(patchelf --print-rpath "$2" | tr : '\n' | sed -n '/^[$]ORIGIN/p' | tr '\n' :)
    path+="\$ORIGIN/$(realpath --relative-to="${2%/*}" "$1/$LIBRARIES")"
    patchelf "${strength[@]}" --set-rpath "$path" "$2"
}

stock_kernels() {
    local target
    mkdir "$1/lib/quench/kernels"
    for target in "$1"/lib/quench/targets/*.so; do
        target=$(basename "$target" .so)
        say "compiling the kernels of $target"
        "$1/bin/quench" bundle --add "$target"
    done
    say "compiling the kernels of the hardware check"
    QUENCH_STOCK=1 QUENCH_GPU_REHEARSAL=1 "$1/bin/quench-hardware-check" instructions \
        --output "$WORKSHOP/rehearsal.json" >/dev/null
}

# The loader of glibc 2.28 has the last word: it must find each library in the bundle or among its
# own, and each function that a kernel calls, since those carry no version.
try_old_loader() {
    local file said settings
    while IFS= read -rd '' file; do
        settings=(LD_TRACE_LOADED_OBJECTS=1)
        [[ $file != "$1"/lib/quench/kernels/* ]] ||
            settings+=(LD_WARN=1 LD_BIND_NOW=1 LD_PRELOAD=libm.so.6)
        if ! said=$(env -i "${settings[@]}" "$SYSROOT/lib64/ld-linux-x86-64.so.2" --inhibit-cache \
            --library-path "$SYSROOT/lib64:$1/lib/quench" "$file" 2>&1) ||
            grep -qE 'not found|undefined symbol|cannot be preloaded' <<<"$said" ||
            grep -F ' => ' <<<"$said" | grep -vFe " => $1/" -e " => $SYSROOT/"; then
            stop 1 "glibc 2.28 does not load $file from the bundle alone:"$'\n'"$said"
        fi
    done < <(binaries "$1")
}

# It takes its name only when it has passed every check.
assemble_bundle() {
    local draft=$WORKSHOP/draft file files
    provide "$PLATFORM" install_platform
    rm -rf "$draft"
    build_for_platform "$draft"
    mapfile -d '' files < <(binaries "$draft")
    mkdir "$draft/$LIBRARIES"
    for file in "${files[@]}"; do
        fit_in "$draft" "$file"
    done
    QUENCH_CACHE=$WORKSHOP/cache stock_kernels "$draft"
    chmod -R u+w,go-w,a+rX "$draft"
    "$draft/bin/quench" bundle --max-size "$SIZE_LIMIT" >/dev/null
    try_old_loader "$draft"
    rm -rf "$BUNDLE"
    mv "$draft" "$BUNDLE"
    "$BUNDLE/bin/quench" bundle
}
