"""Runs the console examples of the manual. A line of three dots stands for any lines."""

import re
import shlex
import sys
import unittest
from pathlib import Path
from xml.etree import ElementTree

from commands import needs_x86
from support import output_of, scratch

DOCS = Path(__file__).resolve().parents[2] / "docs"


def titles(picture):
    root = ElementTree.parse(picture)
    return sorted(node.text for tag in ("title", "text") for node in root.iterfind(f".//{{*}}{tag}"))


@needs_x86
class Manual(unittest.TestCase):
    def run_examples(self, page):
        folder = scratch(self)
        blocks = "".join(re.findall(r"```console\n(.*?)```", (DOCS / page).read_text(), re.S))
        examples = re.findall(r"^\$ krait (.*\n(?:> .*\n)*)((?:[^$].*\n|\n)*?)(?=\$|\Z)", blocks, re.M)
        self.assertEqual(len(examples), blocks.count("$ krait"))
        self.assertTrue(examples)
        for line, shown in examples:
            if "krait profile" in line and not sys._jit.is_available():
                continue
            printed = output_of("-X", "jit=on", *shlex.split(line.replace("\n> ", "\n")), cwd=folder)
            # Builds differ in the C calls that they inline, so a trace may have more lines, indented further.
            rest = iter(map(str.strip, printed.splitlines()))
            for expected in filter("...".__ne__, map(str.strip, shown.splitlines())):
                self.assertTrue(
                    any(re.fullmatch(rf"{re.escape(expected)}( \(\d+ times\))?", each) for each in rest), expected
                )
        return folder

    def test_inspecting(self):
        self.run_examples("inspecting.md")

    def test_object_model(self):
        folder = self.run_examples("object-model.md")
        self.assertEqual(titles(folder / "object-model.svg"), titles(DOCS / "object-model.svg"))
