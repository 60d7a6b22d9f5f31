# shellcheck shell=bash
# What the test scripts share. Meson sets SOURCE, BUILD, PREFIX, LIBDIR, HAS_DEVICE, CC and CXX.
set -euo pipefail

# Meson gives paths from the build folder, which we are about to leave.
arguments=()
for argument; do
    [[ $argument != */* || ! -e $argument ]] || argument=$(realpath -s "$argument")
    arguments+=("$argument")
done
set -- "${arguments[@]}"

work=$(mktemp -d)
traces=$work
trap 'rm -rf "$work" "$traces"' EXIT
cd "$work"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

skip() {
    echo "$*"
    exit 77
}

# Runs a command, and checks that its output contains $1.
prints() {
    local output
    output=$("${@:2}" 2>&1) || fail "${*:2}: $output"
    echo "$output"
    [[ $output == *"$1"* ]] || fail "${*:2} did not print '$1'"
}

# Sets compile to the command that gpusync-cc has for the compiler $1. Its --target flags follow.
use_compiler() {
    local words
    words=$("$SOURCE/tools/gpusync-cc" --print "$@")
    # shellcheck disable=SC2034 # for the caller
    mapfile -t compile <<<"$words"
}

# Installs, moves the result to $work/moved, and points the usual variables there.
install_library() {
    meson install -C "$BUILD" --no-rebuild --quiet --destdir "$work/staged"
    mv "$work/staged$PREFIX" "$work/moved"
    export PATH=$work/moved/bin:$PATH
    export PKG_CONFIG_PATH=$work/moved/$LIBDIR/pkgconfig
    export LD_LIBRARY_PATH=$work/moved/$LIBDIR${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}
