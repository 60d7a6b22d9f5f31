#!/usr/bin/env bash
# Every C block of the README and the manual compiles, and every link between pages leads somewhere.
# shellcheck source=tests/drivers/common.sh
source "$(dirname "$0")/common.sh"

for page in "$SOURCE"/README.md "$SOURCE"/docs/*.md "$SOURCE"/examples/README.md; do
    awk -v stem="$(basename "$page" .md)" '
        /^```c$/ { file = stem "-" NR ".c"; next }
        /^```/ { file = "" }
        file { print > file }' "$page"
    { grep -o '](\([^)#:]*\)[)#]' "$page" || true; } | sed 's/^](//; s/.$//' | while read -r link; do
        [[ -e $(dirname "$page")/$link ]] || fail "$page links to $link"
    done
done
"$CC" -std=c11 -Wall -Wextra -Werror -Wno-unused-function -c "-I$SOURCE/include" ./*.c
ls ./*.o
