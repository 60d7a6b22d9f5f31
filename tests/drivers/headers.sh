#!/usr/bin/env bash
# Every header compiles without a warning in each language: those under impl/ as part of another, and
# the rest alone and twice. The isa suite compiles those that only a GPU's compiler can.
# shellcheck source=tests/drivers/common.sh
source "$(dirname "$0")/common.sh"

command -v "$CXX" >/dev/null || skip "there is no C++ compiler"
strict=(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wcast-align -Wundef -Werror -fsyntax-only "-I$SOURCE/include")
parts=()
while read -r header; do
    case $header in
    gpusync/arch/amdgpu.h | gpusync/arch/nvptx*.h) ;;
    gpusync/impl/*) parts+=("$header") ;;
    *) printf '#include <%s>\n' "$header" "$header" >"${header//\//-}.c" ;;
    esac
done < <(find "$SOURCE/include" -name '*.h' -printf '%P\n')
if [[ ${WITH_MPI:-} ]]; then
    for flag in $("$MPICC" -show); do [[ $flag != -I* ]] || strict+=(-isystem "${flag#-I}"); done
    strict+=(-DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX)
else
    rm gpusync-mpi.h.c
fi

"$CC" -std=c11 -Wstrict-prototypes "${strict[@]}" -MMD ./*.c
for header in "${parts[@]}"; do
    grep -qF "/$header" ./*.d || fail "no header includes $header"
done
for standard in 11 14 17 20; do
    "$CXX" -x c++ "-std=c++$standard" "${strict[@]}" ./*.c
done
for standard in 11 20; do
    "$CXX" -x c++ "-std=c++$standard" "${strict[@]}" -DGPUSYNC_WARN_UNUSED_STATUS "$SOURCE"/include/gpusync/{,cxx/}*.hpp
done
for compiler in "$CC -std=c11" "$CXX -x c++ -std=c++11"; do
    read -ra compile <<<"$compiler"
    "${compile[@]}" "${strict[@]/-fsyntax-only/-O1}" ${WITH_MPI:+-DHAVE_MPI} "$SOURCE/tests/abi_options.c" -o options
    ./options
done

# Dropping a status is a warning only for those who ask, and the headers themselves drop none.
cat >dropped.in <<'END'
#include <gpusync/device.h>
#include <gpusync/gpusync.h>
void drop(gpusync_grid *grid, gpusync_grid_session *session, gpusync_grid_view *view, gpusync_group *group)
{
    gpusync_grid_open(session, view, group);
    gpusync_grid_sync(session);
    gpusync_grid_reset(grid);
}
END
for compiler in "$CC -x c -std=c11" "$CXX -x c++ -std=c++11"; do
    read -ra compile <<<"$compiler -c -o dropped.o -I$SOURCE/include"
    "${compile[@]}" -Wall -Werror dropped.in
    "${compile[@]}" -Wall -Werror -DGPUSYNC_WARN_UNUSED_STATUS "$SOURCE/kernels/exports.c"
    warnings=$("${compile[@]}" -DGPUSYNC_WARN_UNUSED_STATUS dropped.in 2>&1 | grep -c 'unused-result' || true)
    [[ $warnings == 2 ]] || fail "$compiler warns of $warnings dropped statuses, not 2"
done
printf '%s\n' ./*.c | wc -l
