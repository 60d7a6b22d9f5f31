#!/usr/bin/env bash
# Usage: fuzz.sh CLANG TARGET SEED_FILE... GPUSYNC_FUZZ_SECONDS makes it a long run with a new seed.
# shellcheck source=tests/drivers/common.sh
source "$(dirname "$0")/common.sh"

clang=$1
target=$2
shift 2
echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' | "$clang" -fsanitize=fuzzer -x c - -o probe ||
    skip "$clang has no libFuzzer"
"$clang" -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -D_GNU_SOURCE -DGPUSYNC_VERSION='""' \
    "-I$SOURCE/include" "-I$SOURCE/lib" "$SOURCE/tests/fuzz/$target.c" \
    "$SOURCE"/lib/{base/*,trace/*,report/*,backend/image}.c -o fuzzer
mkdir corpus
cp "$@" corpus
if [[ ${GPUSYNC_FUZZ_SECONDS:-} ]]; then
    limit=("-max_total_time=$GPUSYNC_FUZZ_SECONDS")
else
    limit=(-seed=1 -runs=6000)
fi
./fuzzer "${limit[@]}" -timeout=10 -verbosity=0 -print_final_stats=1 "-artifact_prefix=$BUILD/" corpus
