#!/usr/bin/env bash
# Usage: symbols.sh LIBRARY... They export what abi_functions.c records, and only that.
# shellcheck source=tests/drivers/common.sh
source "$(dirname "$0")/common.sh"

nm -D --defined-only "$@" | awk 'NF == 3 && $2 != "A" && $3 !~ /@GPUSYNC_PRIVATE$/ { print $3 }' | sort >exported
sed -En "s/^(HOST${WITH_MPI:+|WITH_MPI})\((gpusync_\w+),.*/\2@@GPUSYNC_1/p" "$SOURCE/tests/abi_functions.c" | sort >recorded
diff recorded exported
wc -l <exported
