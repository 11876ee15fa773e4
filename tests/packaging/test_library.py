"""scripts/install-library, on a library that the user names."""

import subprocess
import unittest
from pathlib import Path

from support import environment, scratch

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/install-library"


class LibraryTest(unittest.TestCase):
    def test_a_source_tree_gives_its_licence(self):
        folder = scratch(self)
        (folder / "a tree/Lib").mkdir(parents=True)
        (folder / "a tree/Lib/annotationlib.py").touch()
        (folder / "a tree/LICENSE").write_text("terms")
        target = folder / "prefix/lib/python3.14"
        subprocess.run([SCRIPT, target], env=environment({"STDLIB": str(folder / "a tree/Lib")}), check=True)
        self.assertEqual((target / "LICENSE.txt").read_text(), "terms")
