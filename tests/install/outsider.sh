#!/bin/bash
# outsider.sh CHECKOUT BUILD HOME NVCC COMMAND...
# Runs the command in HOME as a user who is not root, with a bare environment, in a mount namespace
# where the checkout and the build folder are empty. nvcc is in its PATH.
set -euo pipefail
if [[ $1 != --inside ]]; then
    user=$(id -u) namespaces=(--mount)
    ((user == 0)) || namespaces+=(--map-root-user)
    exec unshare "${namespaces[@]}" bash "$0" --inside "$user" "$@"
fi
user=$2 checkout=$3 build=$4 home=$5 nvcc=$6
shift 6
cd "$home"

# A toolkit that ./dev has fetched is the user's own from here on.
if [[ $nvcc == "$build"/toolkit/* ]]; then
    mkdir -p toolkit
    mount --bind "$build/toolkit" toolkit
    nvcc=$home/${nvcc#"$build"/}
fi
mount -t tmpfs -o ro hidden "$build"
mount -t tmpfs -o ro hidden "$checkout"

if ((user == 0)); then
    chown nobody "$home"
    become=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
else
    become=(unshare --map-user "$user" --map-group "$user")
fi
exec "${become[@]}" env --ignore-environment HOME="$home" \
    PATH="$home/../prefix/bin:${nvcc%/*}:/usr/local/bin:/usr/bin:/bin" "$@"
