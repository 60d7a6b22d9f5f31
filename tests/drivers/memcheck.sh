#!/usr/bin/env bash
# Usage: memcheck.sh COMPUTE_SANITIZER TEST...
# These tests give NVIDIA's memcheck nothing to report, not even a driver call that fails.
# shellcheck source=tests/drivers/common.sh
source "$(dirname "$0")/common.sh"

"$HAS_DEVICE" || exit
for test in "${@:2}"; do
    status=0
    output=$(CK_TIMEOUT_MULTIPLIER=5 "$1" --target-processes all "$test" 2>&1) || status=$?
    [[ $output != *"Device not supported"* ]] || skip "compute-sanitizer does not support this device"
    [[ $status == 0 && $output == *"ERROR SUMMARY: 0 errors"* ]] || fail "$test: $output"
done
