#!/usr/bin/env python3
"""Usage: layers.py SOURCE_ROOT. Each include in include/ and lib/ goes down, or stays level."""

import re
import sys
import unittest
from pathlib import Path

ROOT = Path(sys.argv.pop(1))

# From the bottom up. The layers of one row may not use each other, and the host's side and the
# device's meet only in the shared rows. A header of device/ is in the layer of its bodies.
SHARED = [["arch/language.h"], ["types.h"], ["impl/team.h"], ["private/"]]
DEVICE = [
    ["arch/"],
    ["impl/types.h", "impl/thread.h", "impl/window.h"],
    ["impl/atomic.h", "impl/storage.h", "impl/wait/"],
    ["impl/group/"],
    ["impl/grid/", "impl/lsa/", "impl/signal/", "impl/watch.h"],
    ["impl/lock/", "impl/system.h", "impl/world.h"],
    ["impl/notifier.h"],
    ["device/", "device.h"],
    ["abi.h"],
]
HOST = [
    ["the host API"],
    ["lib/base/"],
    ["lib/backend/", "lib/trace/"],
    ["lib/report/"],
    ["lib/context/"],
    ["lib/ranks/"],
    ["lib/primitives/"],
    ["lib/mpi/"],
]
LAYERS = [layer for row in SHARED + DEVICE + HOST for layer in row]


def read_sources():
    """Each file's text, by its path from include/gpusync/, or else from the root."""
    files = [*ROOT.glob("include/gpusync/**/*.h"), *ROOT.glob("lib/**/*.[ch]")]
    return {str(file.relative_to(ROOT)).removeprefix("include/gpusync/"): file.read_text()
            for file in files}


def includes(sources, path):
    yield from re.findall(r"^\s*#\s*include [<\"]gpusync/(.*)[>\"]", sources[path], re.M)
    for name in re.findall(r'^\s*#\s*include "(?!gpusync/)(.*\.h)"', sources[path], re.M):
        beside = (ROOT / path).parent / name
        found = beside if beside.exists() else ROOT / "lib" / name
        yield str(found.resolve().relative_to(ROOT.resolve()))


def layer_of(sources, path):
    bodies = [name for name in includes(sources, path) if name.startswith("impl/")]
    if bodies and (path.startswith("device/") or path == "team.h"):
        path = bodies[-1]
    return next((layer for layer in LAYERS if path.startswith(layer)),
                None if "/" in path else "the host API")


def may_use(layer):
    side = SHARED + (HOST if any(layer in row for row in HOST) else DEVICE)
    height = next(i for i, row in enumerate(side) if layer in row)
    return {layer}.union(*side[:height])


def faults(sources):
    for path in sources:
        layer = layer_of(sources, path)
        if not layer:
            yield f"{path} is in no layer"
            continue
        for name in includes(sources, path):
            if layer_of(sources, name) not in may_use(layer):
                yield f"{path} includes {name}"


class Layers(unittest.TestCase):
    def test_includes_go_down(self):
        self.assertEqual(list(faults(read_sources())), [])

    def test_a_planted_include_is_found(self):
        for path, line, name in [
            ("impl/wait/slow.h", "<gpusync/device/group.h>", "device/group.h"),
            ("impl/lsa/barrier.h", "<gpusync/impl/grid/slow.h>", "impl/grid/slow.h"),
            ("device/grid.h", "<gpusync/context.h>", "context.h"),
            ("arch/cpu.h", "<gpusync/device/thread.h>", "device/thread.h"),
            ("lib/trace/file.c", '"report/report.h"', "lib/report/report.h"),
            ("lib/backend/cpu.c", '"../trace/trace.h"', "lib/trace/trace.h"),
            ("lib/primitives/grid.c", "<gpusync/device/grid.h>", "device/grid.h"),
        ]:
            with self.subTest(path):
                sources = read_sources()
                sources[path] += f"#include {line}\n"
                self.assertIn(f"{path} includes {name}", list(faults(sources)))

    def test_a_new_folder_needs_a_layer(self):
        self.assertIn("impl/new/new.h is in no layer",
                      list(faults({**read_sources(), "impl/new/new.h": ""})))


unittest.main()
