#!/usr/bin/env python3
"""Takes the C blocks out of the README and the manual.

Usage: blocks.py pages                  lists the pages
       blocks.py split                  writes each block to a C file of its own, here
       blocks.py join HEADER DEPFILE    writes them all to one header, where each function
                                        starts with ON_ENTRY(its number)
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCE = re.compile(r"^( *)```(\S*).*\n((?s:.*?))^\1```$", re.M)
DEVICE_CODE = re.compile(r"GPUSYNC_KERNEL|GPUSYNC_DEVICE|__global__|__device__")
# A definition, as clang-format lays it out, up to the opening brace.
FUNCTION = re.compile(r"^(?:GPUSYNC_KERNEL\((\w+)|\w[^;{}(\n]*?(\w+)\()[^;{}]*\)\n\{", re.M)


@dataclass
class Block:
    page: Path
    line: int
    language: str
    code: str

    def place(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"

    def source(self):
        return f'#line {self.line} "{self.page}"\n{self.code}'


def blocks():
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for fence in FENCE.finditer(text):
            indent, language, code = fence.groups()
            if language == "c" or DEVICE_CODE.search(code):
                line = text.count("\n", 0, fence.start(3)) + 1
                yield Block(page, line, language, re.sub(f"(?m)^{indent}", "", code))


def split():
    for number, block in enumerate(blocks()):
        Path(f"{block.page.stem}-{number}.c").write_text(block.source(), encoding="utf-8")


def join(header, depfile):
    """What cannot be counted gets a name all the same, so that the test fails for it."""
    names = []
    sides = {"DEVICE": "", "HOST": ""}
    for block in blocks():
        if block.language != "c" or not FUNCTION.search(block.code):
            names.append(f"{block.place()}, which is no C function,")
            continue

        def add_hook(function):
            names.append(f"{function[1] or function[2]}() of {block.place()}")
            return f"{function[0]} ON_ENTRY({len(names) - 1});"

        side = "DEVICE" if DEVICE_CODE.search(block.code) else "HOST"
        sides[side] += FUNCTION.sub(add_hook, block.source())

    text = f"#define FUNCTIONS {len(names)}\n"
    text += "#define FUNCTION_NAMES " + ", ".join(f'"{name}"' for name in names) + "\n"
    text += '#pragma GCC diagnostic ignored "-Wmissing-prototypes"\n'
    text += "// NOLINTBEGIN(readability-duplicate-include)\n"
    text += "".join(f"#ifdef {side}_BLOCKS\n{code}#endif\n" for side, code in sides.items())
    text += "// NOLINTEND(readability-duplicate-include)\n"
    Path(header).write_text(text, encoding="utf-8")
    # A new page changes its folder.
    inputs = [*PAGES, *ROOT.glob("docs/**/")]
    escaped = [str(path).replace(" ", "\\ ") for path in inputs]
    Path(depfile).write_text(f"{header}: {' '.join(escaped)}\n", encoding="utf-8")


def pages():
    print(*PAGES, sep="\n")


if __name__ == "__main__":
    {"pages": pages, "split": split, "join": join}[sys.argv[1]](*sys.argv[2:])
