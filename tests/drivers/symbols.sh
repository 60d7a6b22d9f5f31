#!/usr/bin/env bash
# Usage: symbols.sh LIBRARY...
# They export what the headers declare and only that, each under its release in abi_functions.c.
# shellcheck source=tests/drivers/common.sh
source "$(dirname "$0")/common.sh"

! grep -HE '\w\*|\?|global: *\*' "$SOURCE"/lib/{gpusync,mpi/gpusync-mpi}.map || fail "a version script has a wildcard"

# The count keeps a new symbol out of a released node, where an older library would seem to have it.
awk -F '[(,)] *' -v with_mpi="${WITH_MPI:-}" '
    $1 == "RELEASE" { node = $2; uncounted[node] = $3 }
    $1 == "HOST" || $1 == "WITH_MPI" { uncounted[node]--; if ($1 == "HOST" || with_mpi) print $2 "@@" node }
    END { for (node in uncounted) if (uncounted[node]) exit 1 }
' "$SOURCE/tests/abi_functions.c" | sort >recorded || fail "a release has gained or lost a symbol"
nm -D --defined-only "$@" | awk 'NF == 3 && $2 != "A" && $3 !~ /@GPUSYNC_PRIVATE$/ { print $3 }' | sort >exported
diff recorded exported

# A function that neither list has would link only statically.
for header in "$SOURCE"/include/gpusync/*.h; do
    [[ $header == */mpi.h && ! ${WITH_MPI:-} ]] || tr '\n' ' ' <"$header"
done | grep -oP 'GPUSYNC_API [^(;]*\b\Kgpusync_\w+(?=\()' | sort >declared
diff declared <(sed 's/@.*//' exported | sort)
wc -l <exported
