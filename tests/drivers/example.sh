#!/usr/bin/env bash
# Usage: example.sh NAME [TARGET]. Builds a copy of an example against the installed library, and runs it.
# shellcheck source=tests/drivers/common.sh
source "$(dirname "$0")/common.sh"

name=$1
target=${2:-}
install_library
cp -r "$SOURCE/examples/$name" copy
cd copy

case $name in
runtime)
    command -v cmake >/dev/null || skip "there is no cmake"
    if [[ $GPUSYNC_BACKEND == cuda ]]; then
        gpu=("-DCMAKE_CUDA_COMPILER=$NVCC" "-DCMAKE_CUDA_ARCHITECTURES=${target#sm_}")
    else
        export HIP_PLATFORM=amd
        gpu=("-DCMAKE_CXX_COMPILER=$HIPCC" "-DCMAKE_CXX_FLAGS=--offload-arch=$target")
    fi
    cmake -S . -B build "-DCMAKE_PREFIX_PATH=$work/moved" "${gpu[@]}"
    cmake --build build
    "$HAS_DEVICE" || { status=$? && echo "built, but not run" && exit $status; }
    build/runtime
    exit
    ;;
bitcode)
    if [[ ${PREBUILT:-} ]]; then
        cp "$PREBUILT/$target-example.$GPUSYNC_BACKEND" "bitcode.$GPUSYNC_BACKEND"
        mkdir path && ln -s "$(type -P true)" path/gpusync-cc && PATH=$PWD/path:$PATH
    fi
    ;;
esac

# One example shows that the recipe builds for every back end. The rest build only what they run.
[[ $GPUSYNC_BACKEND == cuda || ($name == stencil && ! ${STANDIN_TARGET:-}) ]] || export NVCC=''
[[ $GPUSYNC_BACKEND == hip || $name == stencil ]] || export HIPCC=''
[[ $target ]] || "$HAS_DEVICE"
# The interpreter also runs clang's code, for targets that this hipcc may not know.
[[ ! ${INTERPRETED_CLANG:-} ]] || export CLANG=$INTERPRETED_CLANG HIPCC=''
make ${target:+"TARGET=$target"}
if [[ ${INTERPRETED_CLANG:-} && $name != bitcode ]]; then
    use_compiler clang --target "$target"
    "${compile[@]}" "-I$SOURCE/include" kernel.c -o "$name.hip"
fi
"$HAS_DEVICE" || { status=$? && echo "built, but not run" && exit $status; }
if [[ $name == mpi ]]; then "$MPIRUN" -n 2 ./mpi; else "./$name"; fi
