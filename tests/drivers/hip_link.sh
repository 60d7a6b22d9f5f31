#!/usr/bin/env bash
# Usage: hip_link.sh CLANG BITCODE [FLAG...]. A HIP kernel links with the bitcode for gfx90a.
# shellcheck source=tests/drivers/common.sh
source "$(dirname "$0")/common.sh"

# HIP's header defines an assert, unused here, that needs ROCm's device libraries.
CLANG=$1 use_compiler clang --target gfx90a
printf 'void __ockl_fprintf_%s(void) {}\n' stderr_begin append_string_n append_args |
    "${compile[@]}" -emit-llvm -c -x c - -o unused.bc
unused=(-Xclang -mlink-bitcode-file -Xclang unused.bc)
for level in -O0 -O2; do
    "$1" -x hip --offload-arch=gfx90a --cuda-device-only --no-gpu-bundle-output -nogpulib "$level" "${unused[@]}" "${@:3}" \
        "-I$SOURCE/include" -Xclang -mlink-builtin-bitcode -Xclang "$2" "$SOURCE/tests/linked.hip" -o linked
    readelf -sW linked >symbols
    grep "linked.kd" symbols
    ! grep "UND gpusync" symbols || fail "undefined at $level"
done
