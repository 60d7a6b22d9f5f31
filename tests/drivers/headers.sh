#!/usr/bin/env bash
# Every public header compiles alone and twice, in each language.
# shellcheck source=tests/drivers/common.sh
source "$(dirname "$0")/common.sh"

command -v "$CXX" >/dev/null || skip "there is no C++ compiler"
strict=(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wcast-align -Wundef -Werror -fsyntax-only "-I$SOURCE/include")
for header in "$SOURCE"/include/gpusync/{,device/}*.h; do
    header=${header#"$SOURCE/include/"}
    [[ $header != gpusync/mpi.h ]] || continue
    printf '#include <%s>\n' "$header" "$header" >"${header//\//-}.c"
done
if [[ ${WITH_MPI:-} ]]; then
    printf '#include <gpusync/mpi.h>\n#include <gpusync/mpi.h>\n' >mpi.c
    for flag in $(mpicc -show); do [[ $flag != -I* ]] || strict+=(-isystem "${flag#-I}"); done
    strict+=(-DOMPI_SKIP_MPICXX)
fi

"$CC" -std=c11 -Wstrict-prototypes "${strict[@]}" ./*.c
for standard in 11 14 17 20; do
    "$CXX" -x c++ "-std=c++$standard" "${strict[@]}" ./*.c
done
printf '%s\n' ./*.c | wc -l
