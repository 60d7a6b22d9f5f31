#!/usr/bin/env bash
# Usage: planted.sh FAULT KERNEL TEST STANDIN. Breaks the AMD arch layer, and checks that the test objects.
# shellcheck source=tests/drivers/common.sh
source "$(dirname "$0")/../drivers/common.sh"

case $1 in
barrier) edit='/__builtin_amdgcn_s_barrier/d' ;;
shuffle) edit='s/(lane \* sizeof value)/(lane)/' ;;
shape) edit='s/\[2 + axis\]/& + 1/' ;;
esac
cp -r "$SOURCE/include" .
sed -i "$edit" include/gpusync/arch/amdgpu.h
! diff -rq "$SOURCE/include" include || fail "the edit changed nothing"
use_compiler clang --target "$STANDIN_TARGET"
"${compile[@]}" -w -Iinclude "$SOURCE/kernels/$2.c" -o "$2.hip"

# The first failure is enough. The tests after it could wait out their deadlines. Check passes
# the signal that stops it on to its whole process group, so it gets one of its own.
GPUSYNC_TEST_IMAGES=$work/ LD_PRELOAD=$4 CK_TAP_LOG_FILE_NAME=results setsid "$3" 2>stops &
until grep -s '^not ok' results; do
    [[ $(jobs -r) ]] || grep -q '^not ok' results || fail "no test objects"
    sleep 0.2
done
kill $! 2>/dev/null || true
cat stops
! grep -q 'program_load\|interpreter: unknown' results stops || fail "the kernel did not run"
