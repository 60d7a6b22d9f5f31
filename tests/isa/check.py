#!/usr/bin/env python3
"""Usage: check.py [--headers FOLDER] TARGET COMPILER

Checks the primitives' machine code, and that each rule rejects a weakened build.
With --headers, checks only what that copy of the headers gives.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

import rules
from compiler import HEADERS, assemble
from flow import Function

# By name, whether its scope is the system.
KERNELS = {"probe_grid": False, "probe_sum": False, "probe_relaxed": False, "probe_lsa": True,
           "probe_signal": True, "probe_latch": False, "probe_once": False}
RULES = [rules.releases, rules.acquires, rules.polls_stay_in_loops, rules.waits_after_write_back]

# Each is a change to the device headers, and the rules that must then fail.
WEAKENINGS = [
    (r"(_release|poll_done|_acquire)\((GPUSYNC_SCOPE_(AGENT|SYSTEM)|(\w+->)?scope)\)",
     r"\1(GPUSYNC_SCOPE_THREAD)", {"releases", "acquires"}),
    (r"(_release|poll_done|_acquire)\(GPUSYNC_SCOPE_SYSTEM\)",
     r"\1(GPUSYNC_SCOPE_BLOCK)", {"releases", "acquires"}),
    (r"gpusync_arch_poll\(goal->word, goal->scope\)"
     r"|gpusync_arch_store\((gpusync_priv_lsa_outbox_at)",
     lambda match: "gpusync_arch_add(" + match[1] if match[1] else "*goal->word",
     {"polls_stay_in_loops", "only_loads_and_stores"}),
    (r"if \(order\)", "if (1)", {"has_no_fence"}),
]


def broken_rules(target, text):
    """Each (rule, kernel) that does not hold."""
    broken = set()
    # Its release and its add have a branch each, which a walk takes as unrelated. And on gfx1100
    # its vote looks like a poll.
    unfit_for_once = [rules.releases] + [rules.acquires] * (target == "gfx1100")
    for name, system in KERNELS.items():
        kernel = Function(text, name)
        is_nvidia = target.startswith("sm_")
        patterns = rules.nvidia(text, system) if is_nvidia else rules.amd(target, system)
        patterns.has_values = name == "probe_sum"
        own = {"probe_lsa": RULES + [rules.only_loads_and_stores],
               "probe_once": [rule for rule in RULES if rule not in unfit_for_once],
               "probe_relaxed": [rules.has_no_fence]}
        for rule in own.get(name, RULES):
            if not rule(kernel, patterns):
                broken.add((rule.__name__, name))
    return broken


def weaken(headers, work, pattern, replacement):
    copy = shutil.copytree(headers, work / "include", dirs_exist_ok=True)
    for header in set(copy.rglob("*.h")) - set(copy.glob("gpusync/arch/*.h")):
        header.write_text(re.sub(pattern, replacement, header.read_text()))
    return copy


def expect_failure(target, text, wanted):
    missed = wanted - {rule for rule, _ in broken_rules(target, text)}
    if missed:
        sys.exit(f"{target}: {sorted(missed)} passed a weakened build")
    print(f"{target}: {sorted(wanted)} failed a weakened build, as they must")


def main(arguments, work):
    own_headers = arguments[0] != "--headers"
    headers = HEADERS if own_headers else Path(arguments[1])
    target, compiler = arguments if own_headers else arguments[2:]
    text = assemble("kernels.c", target, compiler, headers, work)
    if broken := broken_rules(target, text):
        sys.exit(f"{target}: broken: {sorted(broken)}")
    print(f"{target}: every rule holds in {len(KERNELS)} kernels")

    for pattern, replacement, wanted in WEAKENINGS * own_headers:
        weakened = weaken(headers, work, pattern, replacement)
        weak = assemble("kernels.c", target, compiler, weakened, work)
        # Where the poll itself acquires, there is no fence to weaken. And on gfx1100 a release
        # is the same at every scope from the block's on.
        same = {"acquires"} if "ld.acquire" in weak else set()
        same |= {"releases"} if target == "gfx1100" and "BLOCK" in str(replacement) else set()
        expect_failure(target, weak, wanted - same)
    if "ld.acquire" in text:
        expect_failure(target, text.replace("ld.acquire", "ld.relaxed"), {"acquires"})
    # Only some compilers drop this wait by themselves.
    if "buffer_wbl2" in text:
        expect_failure(target, text.replace("vmcnt(0)", ""), {"waits_after_write_back"})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1:], Path(folder))
