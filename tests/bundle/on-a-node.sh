#!/usr/bin/env bash
# on-a-node.sh BUNDLE PLATFORM: uses a copy of the bundle as a node would: moved and read-only, as a
# user with no home, in a root folder that has the libraries of glibc 2.28 and no other file.
set -euo pipefail
[[ ${QUENCH_OWN_MOUNTS-} ]] || QUENCH_OWN_MOUNTS=1 exec unshare --mount bash "$0" "$@"

bundle=$1 platform=$2 scratch=$(mktemp -d)
root=$scratch/root place="/opt/a bundle"
trap 'umount --quiet "$root"/{proc,dev/null} || true; rm -rf --one-file-system "$scratch"' EXIT

# expect STATUS TEXT COMMAND...: the command is in the bundle's bin/, and runs on the node.
expect() {
    local status=0
    env -i STEPS="race verify" QUENCH_GPU_REHEARSAL="${REHEARSAL-}" "$(command -v chroot)" --userspec=4321:4321 "$root" \
        "$place/bin/$3" "${@:4}" >"$scratch/said" 2>&1 || status=$?
    if [[ $status != "$1" ]] || ! grep -qF -- "$2" "$scratch/said"; then
        cat "$scratch/said"
        echo "FAILED: ${*:3}: status $status, where $1 and \"$2\" were expected"
        exit 1
    fi
    echo "ok: ${*:3}"
}

add_own_code() {
    local nvcc=("$NVCC" -ccbin "$platform/toolchain/clang++" -cudart shared -lineinfo -g -Iinclude)
    local clang=("$platform/toolchain/clang" -g -shared -fPIC)
    "${nvcc[@]}" -shared -Xcompiler -fPIC -Xcompiler -fsanitize=fuzzer-no-link \
        -Xcompiler -fsanitize=address -o "$scratch/suspects.so" tests/targets/suspects.cu
    "${nvcc[@]}" -DPLAIN -o "$scratch/program" tests/targets/suspects.cu
    "${clang[@]}" -o "$scratch/libhelper.so" tests/bundle/helper.c
    "${clang[@]}" -o "$scratch/carrier.so" tests/bundle/carrier.c -L"$scratch" -lhelper
    for file in suspects.so program carrier.so; do
        LD_LIBRARY_PATH=$scratch "$scratch/bundle/bin/quench" bundle --add "$scratch/$file"
    done
}

make_node() {
    mkdir -p "$root"/{lib64,proc,dev,opt,tmp}
    chmod 755 "$root"
    chmod 1777 "$root/tmp"
    cp -L "$platform"/*/sysroot/lib64/{ld-linux-x86-64.so.2,lib{c,m}.so.6,libdl.so.2} \
        "$platform"/*/sysroot/lib64/{librt.so.1,libpthread.so.0} "$root/lib64"
    mount -t proc proc "$root/proc"
    touch "$root/dev/null"
    mount --bind /dev/null "$root/dev/null"
    mv "$scratch/bundle" "$root$place"
    echo x >"$root/tmp/input"
}

use_bundled_targets() {
    expect 0 "need only glibc 2.28" quench bundle
    expect 0 "is ready" quench doctor
    expect 0 "3 cases" quench gen collisions -o /tmp/seeds --count 3
    local clean="Nothing found in 3 "
    expect 0 "$clean" quench replay pipeline /tmp/seeds
    expect 0 "$clean" quench replay dma /tmp/seeds
    expect 0 "$clean" quench replay hcal --check none /tmp/seeds
    expect 0 "$clean" quench replay ecal --oracle /tmp/seeds
    expect 0 "$clean" quench replay --frd /tmp/seeds -- "$place/bin/stand-in-job" @@
    expect 0 "flip-result fired" quench replay hcal --inject flip-result /tmp/seeds
    expect 1 "libfuzzer" quench fuzz hcal --defects all --corpus /tmp/seeds -o /tmp/night \
        --runs 1500 --jobs 1
    expect 1 "kernels/hcal/" quench triage /tmp/night --html /tmp/report --db /tmp/faults.db
    expect 0 "Assertions that failed" quench coverage /tmp/night
    REHEARSAL=1 expect 0 "defects" quench-hardware-check -o /tmp/check.json --events 1 \
        instructions hcal
}

use_own_code() {
    local program=$place/lib/quench/programs/program
    expect 1 "(threads held back)" quench replay suspects --schedules 12 /tmp/input
    expect 1 "hand_over:box=7;" quench fuzz suspects -o /tmp/own --runs 2000 --jobs 1
    expect 1 "promoted from a warning" quench run --schedules 12 -- "$program"
    expect 1 "tests/bundle/helper.c:6" quench replay carrier /tmp/input
}

ask_for_what_it_lacks() {
    expect 3 "compiled for the checks bounds,race" quench replay hcal --check race /tmp/seeds
    expect 3 "afl-fuzz is not in PATH" quench fuzz hcal --engine afl -o /tmp/afl --runs 10
    expect 3 "driver" quench-hardware-check -o /tmp/check.json
}

export QUENCH_CACHE=${QUENCH_CACHE:-$scratch/cache}
cp -a "$bundle" "$scratch/bundle"
add_own_code
make_node
use_bundled_targets
use_own_code
ask_for_what_it_lacks
