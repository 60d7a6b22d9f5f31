#!/usr/bin/env bash
# Usage: released.sh COMMIT TEST_MIXED [GPU_TARGET]
# Builds a release's suites and kernels with that release's headers, and runs them on this library.
# shellcheck source=tests/drivers/common.sh
source "$(dirname "$0")/common.sh"

"$HAS_DEVICE" || exit
git -C "$SOURCE" archive -o "$work/release.tar" "$1" 2>/dev/null || skip "there is no git history with commit $1"
tar -xf release.tar

# Each header keeps its path, and declares what it did, also through those that it includes.
declared() {
    "$CC" -E -dD -x c "-I$1" "$1/$2" | grep -v '^# ' | grep -oiE '\bgpusync_\w+' | grep -viE '_(priv|arch)_|_H$' | sort -u
}
for header in include/gpusync/{,device/}*.h; do
    header=${header#include/}
    [[ $header != gpusync/mpi.h ]] || continue
    lost=$(comm -23 <(declared include "$header") <(declared "$SOURCE/include" "$header"))
    [[ -z $lost ]] || fail "$header has lost $lost"
done

case $GPUSYNC_BACKEND in
cpu) use_compiler cc ;;
cuda)
    use_compiler nvcc --target "$3"
    compile+=(-maxrregcount=64)
    ;;
hip) use_compiler hipcc --target "$3" ;;
esac
for image in barrier coop lsa notifier signal; do
    "${compile[@]}" -Iinclude "kernels/$image.c" -o "$image.$GPUSYNC_BACKEND"
done

# The interpreter has time only for the CPU's sizes.
[[ ! ${STANDIN_TARGET:-} ]] || sed -i 's/return on_cpu() ? cpu : gpu;/return cpu;/' tests/harness.c
read -ra check <<<"$(pkg-config --cflags --libs check)"
flags=(-std=c11 -w -D_GNU_SOURCE -Iinclude -Ikernels -Ilib -Itools -DUNDER_{A,T}SAN=0 '-DUNBUILDABLE_BACKENDS=""'
    "-DKERNEL_DIR=\"$work\"" "-DFIXTURE_DIR=\"$work/tests/fixtures\"" "-DTRACE_COMMAND=\"$BUILD/tools/gpusync-trace\"")
"$CC" "${flags[@]}" "${check[@]}" -c tests/{graph,harness,main,ranks}.c tools/vendor_graph.c
for suite in barrier barrier_faults coop lsa notifier signal trace trace_file; do
    "$CC" "${flags[@]}" "tests/$suite.c" ./*.o "-L$BUILD/lib" "-Wl,-rpath,$BUILD/lib" -lgpusync "${check[@]}" -lm -o "$suite"
    "./$suite"
done
GPUSYNC_RELEASED_IMAGE=$work/barrier.$GPUSYNC_BACKEND "$2"
