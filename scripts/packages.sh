# shellcheck shell=bash
# Installing what is missing. Sourced by the other scripts.

# Each argument is PACKAGE=TEST: a Debian package, and a command that succeeds if it is not needed.
need() {
    local missing=() entry sudo=()
    for entry; do
        eval "${entry#*=}" >/dev/null 2>&1 || missing+=("${entry%%=*}")
    done
    [[ ${#missing[@]} -gt 0 ]] || return 0
    [[ $EUID -eq 0 ]] || sudo=(sudo)
    if command -v apt-get >/dev/null && command -v "${sudo[0]:-apt-get}" >/dev/null; then
        echo "Installing: ${missing[*]}"
        "${sudo[@]}" apt-get update -qq &&
            "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
                apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null && return
    fi
    echo "Please install these Debian packages, or their equivalents: ${missing[*]}" >&2
    exit 1
}

need_build_tools() {
    need gcc='command -v cc' libc6-dev='echo "#include <stdio.h>" | cc -E -' \
        meson='command -v meson' ninja-build='command -v ninja'
    if [[ $(meson --version) == 0.* ]]; then
        echo "Meson $(meson --version) is too old. Install 1.0 or later: pipx install meson" >&2
        exit 1
    fi
}

# Configures the folder $1 with the options that follow, whether or not it exists.
configure() {
    if [[ -f $1/build.ninja ]]; then meson setup --reconfigure "$@"; else meson setup "$@"; fi
}
