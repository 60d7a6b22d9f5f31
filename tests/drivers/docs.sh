#!/usr/bin/env bash
# Every C block of the README and the manual compiles alone, and every link between pages leads somewhere.
# tests/manual runs the blocks.
# shellcheck source=tests/drivers/common.sh
source "$(dirname "$0")/common.sh"

blocks=$SOURCE/tests/manual/blocks.py
# shellcheck disable=SC2016 # the backticks are those of a block of code
"$blocks" pages | while read -r page; do
    sed '/^```/,/^```/d' "$page" | { grep -o '](\([^)#:]*\)[)#]' || true; } | sed 's/^](//; s/.$//' | while read -r link; do
        [[ -e $(dirname "$page")/$link ]] || fail "$page links to $link"
    done
done
"$blocks" split
"$CC" -std=c11 -Wall -Wextra -Werror -Wno-unused-function -c "-I$SOURCE/include" ./*.c
ls ./*.o
