# shellcheck shell=bash disable=SC2034 # ./dev uses the variables
# Finds or installs what the build needs. Sourced by ./dev.

# Each row is a Debian package and the test that says it is there, from whatever source.
BUILD_NEEDS=(
    "afl++              has_program afl-fuzz"
    "clang              has_program clang++"
    "cmake              has_program cmake"
    "g++                has_program g++"
    "libclang-rt-dev    has_clang_runtime"
    "libcmocka-dev      has_library cmocka"
    "libdw-dev          has_library libdw"
    "libelf-dev         has_library libelf"
    "libjansson-dev     has_library jansson"
    "liblz4-dev         has_library liblz4"
    "liblzma-dev        has_library liblzma"
    "libpcre2-dev       has_library libpcre2-8"
    "libprotobuf-c-dev  has_library libprotobuf-c"
    "libsqlite3-dev     has_library sqlite3"
    "libxxhash-dev      has_library libxxhash"
    "libzstd-dev        has_library libzstd"
    "llvm               has_program llvm-symbolizer"
    "ninja-build        has_program ninja"
    "pkg-config         has_program pkg-config"
    "protobuf-c-compiler has_program protoc-c"
    "zlib1g-dev         has_library zlib"
)
TEST_NEEDS=(
    "chromium           has_program chromium"
    "git                has_program git"
    "jq                 has_program jq"
    "lcov               has_program genhtml"
    "make               has_program make"
    "mandoc             has_program mandoc"
    "zsh                has_program zsh"
)
LINT_NEEDS=(
    "clang-format       has_program clang-format"
    "clang-tidy         has_program clang-tidy"
    "jq                 has_program jq"
    "shellcheck         has_program shellcheck"
)
PACKAGE_NEEDS=("dpkg-dev has_program dpkg-shlibdeps" "file has_program file")
BENCH_NEEDS=("jq has_program jq")
BATCH_NEEDS=("iproute2 has_program ip")
BUNDLE_NEEDS=("jq has_program jq")
PIP_NEEDS=("python3-pip has_pip")

# The same compiler from either source. Only a test needs the headers of NVTX.
CONDA_TOOLKIT=(cuda-nvcc=13.0.88 cuda-cudart-dev cuda-nvtx-dev)
PYPI_TOOLKIT='cuda-toolkit[nvcc,nvvm,crt,cudart,cccl,nvtx]==13.0.2'

SLURM_PACKAGES=(libmunge2 munge slurm-client slurm-wlm-basic-plugins slurmctld slurmd)
CONDA_HTCONDOR=htcondor-utils

say() {
    printf 'dev: %s\n' "$*" >&2
}

# stop STATUS MESSAGE
stop() {
    say "$2"
    exit "$1"
}

has_program() {
    command -v "$1" >/dev/null
}

has_library() {
    has_program pkg-config && pkg-config --exists "$1"
}

has_clang_runtime() {
    has_program clang && compgen -G "$(clang --print-runtime-dir)/libclang_rt.fuzzer*.a" >/dev/null
}

has_pip() {
    python3 -m pip --version &>/dev/null
}

# install_packages ROW...
install_packages() {
    local row words missing=() as_root=()
    for row; do
        read -ra words <<<"$row"
        "${words[@]:1}" || missing+=("${words[0]}")
    done
    ((${#missing[@]})) || return 0

    has_program apt-get ||
        stop 3 "please install what Debian has in these packages: ${missing[*]}"
    local install=(apt-get install --yes --no-install-recommends "${missing[@]}")
    if [[ $(id -u) != 0 ]]; then
        sudo --non-interactive true 2>/dev/null ||
            stop 3 "packages are missing, and installing them takes root. Run this and try again:
    sudo apt-get update && sudo ${install[*]}"
        as_root=(sudo)
    fi
    say "installing Debian's packages: ${missing[*]}"
    "${as_root[@]}" apt-get update --quiet
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive "${install[@]}"
}

is_recent_nvcc() {
    [[ $("$1" --version 2>/dev/null) =~ release\ ([0-9]+)\.([0-9]+) ]] &&
        ((BASH_REMATCH[1] * 100 + BASH_REMATCH[2] >= 1208))
}

# NVIDIA's wheels hold a toolkit that lacks two links.
install_nvcc_with_pip() {
    install_packages "${PIP_NEEDS[@]}"
    say "installing NVIDIA's $PYPI_TOOLKIT from PyPI into $1 (0.3 GB)"
    PIP_ROOT_USER_ACTION=ignore python3 -m pip install --only-binary :all: --target "$1" \
        "$PYPI_TOOLKIT"
    ln -s lib "$1/nvidia/cu13/lib64"
    ln -s libcudart.so.13 "$1/nvidia/cu13/lib/libcudart.so"
    NVCC=$1/nvidia/cu13/bin/nvcc
}

find_conda() {
    type -P micromamba || type -P mamba || type -P conda
}

# install_with_conda FOLDER PACKAGE...
install_with_conda() {
    "$(find_conda)" create --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}"
}

install_nvcc() {
    if find_conda >/dev/null; then
        say "installing ${CONDA_TOOLKIT[*]} from conda-forge into $1 (1.3 GB)"
        install_with_conda "$1" "${CONDA_TOOLKIT[@]}"
        NVCC=$1/bin/nvcc
    else
        install_nvcc_with_pip "$1"
    fi
}

# provide_nvcc FOLDER: sets NVCC to the user's own, or else to one in FOLDER.
provide_nvcc() {
    if [[ -n ${CUDACXX-} ]]; then
        is_recent_nvcc "$CUDACXX" || stop 3 "CUDACXX is $CUDACXX, which is not nvcc 12.8 or later"
        NVCC=$CUDACXX
    elif is_recent_nvcc nvcc; then
        NVCC=$(command -v nvcc)
    elif [[ -L $1/installed && -x $1/installed ]]; then
        NVCC=$(readlink "$1/installed")
    else
        say "there is no nvcc 12.8 or later on PATH, and CUDACXX names none"
        rm -rf "$1" # what an interrupted attempt left
        install_nvcc "$1"
        ln -s "$NVCC" "$1/installed"
    fi
}

# The packages are only unpacked, since installing them would start their daemons.
unpack_slurm() {
    has_program apt-get || stop 3 "the test on Slurm takes its packages from Debian"
    say "unpacking Debian's ${SLURM_PACKAGES[*]} into $1"
    apt-get update --quiet
    local lacking package
    mapfile -t lacking < <(apt-get install --simulate --no-install-recommends \
        "${SLURM_PACKAGES[@]}" | awk '$1 == "Inst" { print $2 }')
    mkdir -p "$1/packages"
    (cd "$1/packages" && apt-get download "${SLURM_PACKAGES[@]}" "${lacking[@]}")
    for package in "$1"/packages/*.deb; do
        dpkg-deb --extract "$package" "$1"
    done
}

install_htcondor() {
    find_conda >/dev/null || stop 3 "the test of HTCondor needs micromamba, mamba or conda"
    say "installing $CONDA_HTCONDOR from conda-forge into $1 (0.4 GB)"
    install_with_conda "$1" "$CONDA_HTCONDOR"
}

# provide FOLDER INSTALLER
provide() {
    [[ ! -f $1/installed ]] || return 0
    rm -rf "$1" # what an interrupted attempt left
    "$2" "$1"
    touch "$1/installed"
}
