#!/usr/bin/env python3
"""Usage: bitcode.py FOLDER KERNEL,KERNEL... CLANG,CLANG... TARGET=CLANG...

Inspects the bitcode, and links it.
"""

import functools
import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(os.environ["SOURCE"])
GPUSYNC_CC = SOURCE / "tools/gpusync-cc"
FOLDER = Path(sys.argv[1])
KERNELS = sys.argv[2].split(",")
CLANGS = sys.argv[3].split(",")
BUILT_BY = dict(argument.split("=") for argument in sys.argv[4:])
SYNCS = re.compile(r"_sync|arrive|wait|broadcast|reduce|_any|_all|roll_call|group_(block|active)"
                   r"|shuffle|ballot|scan|partition|_(mutex|semaphore|latch)_(?!open)|add_fetch")


def run(*command, **env):
    return subprocess.check_output(command, text=True, env={**os.environ, **env})


@functools.cache
def clang_for(target):
    query = [GPUSYNC_CC, "--print", "clang", "--target", target]
    return run(*query, CLANG=BUILT_BY[target]).splitlines()


def library(target):
    return FOLDER / f"libgpusync_device.{target}.bc"


def to_text(target, *inputs):
    flags = ["-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-w", "-o", "-"]
    return run(*clang_for(target), *flags, *inputs)


def declared_by_abi_h(target):
    """The functions that it leaves to the linker, in whichever header their prototypes are."""
    flags = ["-fsyntax-only", "-Xclang", "-ast-dump=json", "-w", f"-I{SOURCE}/include", "-x", "c"]
    unit = json.loads(run(*clang_for(target), *flags, SOURCE / "include/gpusync/abi.h"))
    functions = [node for node in unit["inner"] if node["kind"] == "FunctionDecl"]
    static = {node["name"] for node in functions if node.get("storageClass") == "static"}
    return {node["name"] for node in functions if not node.get("isImplicit")} - static


def exports(text):
    """Each exported function's attribute group."""
    return dict(re.findall(r"^define (?!internal).*?@(\S+?)\(.* (#\d+)", text, re.M))


class Bitcode(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.texts = {target: to_text(target, library(target)) for target in BUILT_BY}
        cls.declared = declared_by_abi_h(next(iter(BUILT_BY)))

    def test_it_exports_the_header_and_nothing_else(self):
        self.assertGreater(len(self.declared), 70)
        for text in self.texts.values():
            self.assertEqual(set(exports(text)), self.declared)
            self.assertEqual(re.findall(r"^@\S+ = (?!private|internal).*", text, re.M), [])

    def test_it_needs_no_symbol_and_makes_no_indirect_call(self):
        for text in self.texts.values():
            self.assertEqual(re.findall(r"^declare (?!.*@llvm\.).*", text, re.M), [])
            calls = re.findall(r"^ .*\bcall .*", text, re.M)
            self.assertEqual([c for c in calls if not re.search(r"@\S+\(| asm ", c)], [])

    def test_arguments_are_scalars_and_pointers(self):
        for text in self.texts.values():
            for line in re.findall(r"^define (?!internal).*", text, re.M):
                self.assertNotRegex(line, r"byval|byref|sret|\[\d+ x|%struct|\{ ")

    def test_sync_functions_are_convergent(self):
        for text in self.texts.values():
            groups = dict(re.findall(r"^attributes (#\d+) = (.*)", text, re.M))
            for name, group in exports(text).items():
                if SYNCS.search(name):
                    self.assertIn("convergent", groups[group], name)

    def test_module_flags_cannot_clash(self):
        for text in self.texts.values():
            flags = set(re.findall(r'^!\d+ = !\{i32 \d, !"([^"]+)"', text, re.M))
            self.assertLessEqual(flags, {"wchar_size", "PIC Level", "frame-pointer"})

    def test_the_verification_kernels_call_every_symbol(self):
        called = set()
        for kernel in KERNELS:
            source = SOURCE / f"kernels/{kernel}.c"
            flags = ["-DVERIFY_BITCODE", f"-I{SOURCE}/include"]
            text = to_text(next(iter(BUILT_BY)), *flags, source)
            called |= set(re.findall(r"\bcall .*@(gpusync_\w+)\(", text))
        self.assertEqual(self.declared - called, set())

    def test_headers_never_expand_the_macro_that_hipcc_7_deprecates(self):
        source = """#undef __AMDGCN_WAVEFRONT_SIZE
            #define __AMDGCN_WAVEFRONT_SIZE 64
            #pragma clang deprecated(__AMDGCN_WAVEFRONT_SIZE)
            #include <gpusync/device.h>"""
        flags = ["-fsyntax-only", "-Werror=deprecated-pragma", f"-I{SOURCE}/include", "-xc", "-"]
        for target in BUILT_BY:
            subprocess.run([*clang_for(target), *flags], input=source, text=True, check=True)

    def test_newer_compilers_link_it(self):
        for target, oldest in BUILT_BY.items():
            for clang in CLANGS[CLANGS.index(oldest):]:
                with tempfile.TemporaryDirectory() as work, self.subTest(f"{target} {clang}"):
                    run(GPUSYNC_CC, "--bitcode", "--target", target,
                        "-o", f"{work}/image", SOURCE / "examples/bitcode/kernel.c",
                        CLANG=clang, GPUSYNC_INCLUDEDIR=str(SOURCE / "include"),
                        GPUSYNC_BITCODEDIR=str(FOLDER))
                    image = next(Path(work).iterdir()).read_bytes()
                    self.assertIn(b"sum_ids", image)
                    self.assertNotIn(b".extern .func", image)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], verbosity=2)
