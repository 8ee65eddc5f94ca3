#!/bin/sh
# A compiler that counts its calls in $QUENCH_CACHE.calls, and meets the mishap that $MISHAP names.
for word; do
    [ "${previous-}" = -o ] && output=$word
    previous=$word
done
printf . >>"$QUENCH_CACHE.calls"
case ${MISHAP-}:$output in
stall:*)
    echo half >"$output"
    exec sleep 600
    ;;
full:"$QUENCH_CACHE"/*)
    echo half >"$output"
    exec cp "$0" /dev/full
    ;;
esac
exec clang "$@"
