#!/usr/bin/env bash
# Usage: python.sh wheel [LINE...]   builds a wheel, installs it elsewhere, and runs tests/python
#        python.sh git [LINE...]     installs from a git URL, and runs the package's own check
# The lines are of a Meson machine file.
# PYTHON names the interpreter. GPUSYNC_TEST_WHEEL names a wheel that was built on another machine.
# shellcheck source=tests/drivers/common.sh
source "$(dirname "$0")/common.sh"

[[ $1 == git ]] || "$HAS_DEVICE" || exit
wheel=${GPUSYNC_TEST_WHEEL:-}
modules=pip,pytest
[[ $1 == wheel && $wheel ]] || modules+=,mesonpy
for python in ${PYTHON:-python3 /usr/bin/python3} ''; do
    [[ $python ]] || skip "no Python here has $modules"
    "$python" -c "import $modules" 2>/dev/null && break
done

# An environment of its own, which sees that Python's packages even if it is in one itself.
"$python" -m venv --without-pip venv
"$python" -c 'import site; print(*site.getsitepackages(), sep="\n")' >"$(echo venv/lib/*/site-packages)/base.pth"
export PATH=$work/venv/bin:$PATH PYTHONDONTWRITEBYTECODE=1 TRITON_CACHE_DIR=$work/triton
unset LD_LIBRARY_PATH
pip() {
    python -m pip "$1" --no-index --no-build-isolation --no-cache-dir \
        "--config-settings=setup-args=--native-file=$work/options.ini" "${@:2}"
}
# pip 23.0 keeps only the last value of a setting, so Meson's options go in a file.
printf '%s\n' '[project options]' "${@:2}" >options.ini

if [[ $1 == git ]]; then
    git --git-dir="$SOURCE/.git" cat-file -e HEAD:pyproject.toml || skip "the source is not a git checkout"
    pip install --ignore-installed "git+file://$SOURCE"
    GPUSYNC_BACKEND=cpu prints "block (5,0,0) has not arrived" python -m gpusync
    exit
fi
if [[ ! $wheel ]]; then
    pip wheel "$SOURCE"
    wheel=$(echo ./*.whl)
fi
pip install --ignore-installed "$wheel"
python -m pytest -q -rs -p no:cacheprovider "$SOURCE/tests/python" | sed 's/^SKIPPED/SKIP/'
