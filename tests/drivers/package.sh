#!/usr/bin/env bash
# Usage: package.sh WAY [EXAMPLE TARGET]. Builds a program outside the tree in that way, and runs it.
# shellcheck source=tests/drivers/common.sh
source "$(dirname "$0")/common.sh"

export GPUSYNC_BACKEND=cpu
cp "$SOURCE"/examples/stencil/* .
use_compiler cc
"${compile[@]}" "-I$SOURCE/include" kernel.c -o stencil.cpu

run() {
    cp stencil.cpu "$1.cpu" 2>/dev/null || true
    prints "matches a plain loop" "$1"
}

build_as_subproject() {
    cat >meson.build <<'END'
project('user', 'c')
lean = ['hip=disabled', 'cuda=disabled', 'bitcode=disabled', 'default_library=static']
executable('stencil', 'main.c', dependencies: dependency('gpusync', fallback: 'libgpusync', default_options: lean))
END
    meson setup build --force-fallback-for=libgpusync
    ninja -C build stencil
    run build/stencil
}

# The checkout must be the source's own: meson dist unpacks its archive inside another.
need_repository() {
    git --git-dir="$SOURCE/.git" cat-file -e HEAD:meson.build || skip "the source is not a git checkout"
    git clone -q "$SOURCE" origin
}

case $1 in
pkg-config)
    install_library
    read -ra flags <<<"$(pkg-config --cflags --libs gpusync)"
    "$CC" main.c "${flags[@]}" -o stencil
    prints "libgpusync.so.1" readelf -d stencil
    run ./stencil
    prints "$(pkg-config --modversion gpusync)" env -u LD_LIBRARY_PATH gpusync-trace --version
    for target in $BITCODE_TARGETS; do
        ls "$(pkg-config --variable=bitcodedir gpusync)/libgpusync_device.$target.bc"
    done
    ! readelf -d "moved/$LIBDIR/libgpusync.so" | grep -E "NEEDED.*(mpi|cuda|hip)" || fail "it links a vendor"

    rm "moved/$LIBDIR"/libgpusync.so*
    read -ra flags <<<"$(pkg-config --static --cflags --libs gpusync)"
    "$CC" main.c "${flags[@]}" -o static
    run ./static
    ;;
cmake)
    command -v cmake >/dev/null || skip "there is no cmake"
    install_library
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.10)
project(user C)
find_package(gpusync 1.0 REQUIRED ${WITH_MPI:+COMPONENTS mpi})
add_executable(shared main.c)
target_link_libraries(shared gpusync::gpusync)
add_executable(static main.c)
target_link_libraries(static gpusync::static)
if(TARGET gpusync::mpi)
  add_executable(mpi "$SOURCE/examples/mpi/main.c")
  target_link_libraries(mpi gpusync::mpi)
endif()
END
    cmake -S . -B build "-DCMAKE_PREFIX_PATH=$work/moved"
    cmake --build build
    run build/shared
    run build/static
    ;;
subproject)
    need_repository
    mkdir subprojects
    printf '[wrap-git]\nurl = file://%s/origin\nrevision = head\n' "$work" >subprojects/libgpusync.wrap
    build_as_subproject
    ;;
dist) # Its tests would include this one.
    need_repository
    meson setup origin/build origin -Dhip=disabled -Dcuda=disabled -Dbitcode=disabled -Dtests=disabled
    meson dist -C origin/build --no-tests --formats gztar
    mkdir -p subprojects/libgpusync
    tar xf origin/build/meson-dist/*.tar.gz -C subprojects/libgpusync --strip-components=1
    build_as_subproject
    ;;
build-tree)
    cp -r "$SOURCE/examples/$2" copy
    PKG_CONFIG_PATH=$BUILD/meson-uninstalled make -C copy "TARGET=$3"
    export GPUSYNC_BACKEND=$2 LD_LIBRARY_PATH=$BUILD/lib:${LD_LIBRARY_PATH:-}
    if "$HAS_DEVICE"; then "copy/$2"; else readelf -d "copy/$2" | grep libgpusync.so.1; fi
    ;;
esac
