#!/usr/bin/env python3
"""Usage: twins.py TARGET COMPILER. The C++ header gives the machine code of the C calls.

A compiler names registers, orders independent steps and turns branches round by chance. So the two
must have the same accesses, barriers, fences and calls, and the same length to within 1%.
"""

import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from compiler import HEADERS, assemble
from flow import Function

KERNELS = ["a grid's sync", "a grid's sum", "a block's maximum", "a watched wait"]
EFFECT = (r"(ld|st|atom|red|bar|barrier|fence|call|shfl)\."
          r"|(global|flat|ds|buffer|scratch)_|s_(barrier|swappc)")


def opcodes(target, compiler, work, *flags):
    text = assemble("twins.cpp", target, compiler, HEADERS, work, *flags)
    return [re.sub(r"^@\S+ ", "", line).split()[0] for line in Function(text, "twin").code]


def effects(code):
    return Counter(opcode for opcode in code if re.match(EFFECT, opcode))


def main(target, compiler, work):
    for number, name in enumerate(KERNELS):
        in_c = opcodes(target, compiler, work, f"-DKERNEL={number}")
        in_cxx = opcodes(target, compiler, work, f"-DKERNEL={number}", "-DIN_CLASSES")
        print(f"{target}: {name} has {len(in_c)} instructions in C, and {len(in_cxx)} in C++")
        if not effects(in_c) or effects(in_c) != effects(in_cxx):
            yield f"{name} has {effects(in_c)} in C, but {effects(in_cxx)} in C++"
        if abs(len(in_c) - len(in_cxx)) > len(in_c) / 100:
            yield f"{name} differs in length"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit("\n".join(main(*sys.argv[1:], Path(folder))) or 0)
