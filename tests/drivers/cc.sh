#!/usr/bin/env bash
# gpusync-cc, as people type it, from an install that has moved and that nothing points to.
# shellcheck source=tests/drivers/common.sh
source "$(dirname "$0")/common.sh"

install_library
version=$(pkg-config --modversion gpusync)
unset PKG_CONFIG_PATH
ln -s "$work/moved/bin/gpusync-cc" linked
prints "$version" ./linked --version

refuses() {
    local output
    ! output=$("${@:2}" 2>&1) || fail "${*:2} succeeded"
    [[ $output == *"$1"* ]] || fail "${*:2} did not print '$1': $output"
}

# The real compilers take what they are given.
echo '#include <gpusync/device.h>
GPUSYNC_KERNEL(fill, int *, to) { *to = VALUE + (int)gpusync_grid_sync_once((uint64_t)to, 0); }' >k.c
./linked k.c -Wall -Wextra -D VALUE=1 -std=c11 -o real -Werror -fno-strict-aliasing
ls real.cpu ${NVCC:+real.cuda} ${HIPCC:+real.hip}
HIPCC='' NVCC='' ./linked -std=c++17 -Werror -DVALUE=1 -ojoined k.c
ls joined.cpu
for target in $BITCODE_TARGETS; do
    [[ ! ${PREBUILT:-} && ($target == sm_90 || $target == gfx90a) ]] || continue
    sed s/device.h/abi.h/ k.c >"$target.bc.c"
    echo precious >"$target.bc"
    ./linked "$target.bc.c" -o "$target" -DVALUE=1 "--target=$target" --bitcode
    [[ $(<"$target.bc") == precious ]] || fail "$target.bc was overwritten"
done

# GPUs that are newer than the build: an image carries PTX, and the nearest bitcode serves.
if [[ $NVCC ]]; then
    HIPCC='' NVCC_APPEND_FLAGS=--no-compress ./linked k.c -DVALUE=1 --target sm_80 -o old
    grep -qa '\.target sm_80' old.cuda || fail "the image has no PTX"
fi
mkdir files && touch files/libgpusync_device.{sm_80,sm_90,sm_100a,gfx90a}.bc
for pair in sm_80:sm_80 sm_86:sm_80 sm_89:sm_80 sm_90a:sm_90 sm_100:sm_90 sm_100a:sm_100a sm_120:sm_90; do
    GPUSYNC_BITCODEDIR=files prints "device.${pair#*:}.bc" ./linked --print bitcode --target "${pair%:*}"
done
GPUSYNC_BITCODEDIR=files refuses "none that serves it" ./linked --print bitcode --target sm_75
GPUSYNC_BITCODEDIR=files refuses "none that serves it" ./linked --print bitcode --target gfx942
if [[ ! ${PREBUILT:-} && $BITCODE_TARGETS == *sm_80*sm_90* ]]; then
    for clang in $(type -P clang-19 clang-22); do
        for target in sm_86 sm_89 sm_100 sm_120; do
            CLANG=$clang ./linked sm_90.bc.c -o newer -DVALUE=1 --target "$target" --bitcode
            [[ $NVCC && $("$NVCC" --list-gpu-code) == *"$target"* ]] || continue
            cp newer.cuda newer.ptx && "$NVCC" -cubin "-arch=$target" newer.ptx
        done
    done
fi

# These only say what they are given.
for compiler in cc nvcc hipcc clang; do
    printf '#!/bin/sh\necho "%s: $*"\n' "$compiler" >"$compiler"
    chmod +x "$compiler"
done
export CC=./cc NVCC=./nvcc HIPCC=./hipcc CLANG=./clang
gives() {
    local line
    line=$(./linked "${@:3}" | grep "^$1: ")
    [[ $line == *"$2"* ]] || fail "${*:3} gave $line"
}
gives cc "-I$work/moved/include k.c -std=gnu11 -Wall -o k.cpu" k.c -std=gnu11 -Wall -o k
gives nvcc "k.c -std=c++17 -Xcompiler=-Wall -o k.cuda" k.c -std=gnu11 -Wall -o k
gives hipcc "k.c -std=gnu++17 -Wall -o k.hip" k.c -std=gnu11 -Wall -o k
gives cc "-std=c17" -o k k.c -std=c++20
gives cc "-std=c++20" -o k k.cpp -std=c++20
gives nvcc "-std=c++20" -o k k.c --std=c2x
gives nvcc "k.c -Xcompiler -Wall -Wno-deprecated-gpu-targets" -o k k.c -Xcompiler -Wall -Wno-deprecated-gpu-targets
gives nvcc "code=sm_86" k.c --target=sm_86 -o=k
gives hipcc "--offload-arch=gfx942" -o k k.c --target gfx942
prints "-mcpu=gfx942" ./linked --target=gfx942 --print=clang
refuses "a target is such as" ./linked -o k k.c --target=volta
refuses "a target is such as" ./linked -o k k.c --target=sm_
refuses "Usage:" ./linked k.c
refuses "Usage:" ./linked k.c -o

cp k.c k.hip && ln -s k.c alias
refuses "would overwrite the input k.hip" ./linked -o k k.hip
GPUSYNC_BITCODEDIR=files refuses "would overwrite the input k.hip" ./linked -o ./k k.hip --bitcode --target=gfx90a
refuses "would overwrite the input k.c" ./linked --library --target=gfx90a -o alias k.c

# A build system's second run, with a dependency file.
touch k.bc k.cpu
gives clang "-MQ k.bc" --library --target=gfx90a -o k.bc k.c -MD -MF k.d -MQ k.bc
gives cc "-MT k.cpu" -o k k.c -MD -MT k.cpu
