"""The manual's examples print what it says, and its links lead somewhere."""

import re
import subprocess
import sys
import unittest
from pathlib import Path

import support

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
TOOLS = Path(sys.base_prefix, "optimised")


def examples(page):
    """Yield each command of the page's console blocks, with its output. A line that starts with > continues one."""
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        for command, output in re.findall(r"^\$ (.*\n(?:> .*\n)*)((?:[^$].*\n)*)", block, re.MULTILINE):
            yield command.replace("\n> ", "\n"), output


@support.krait_only
@unittest.skipUnless((TOOLS / "krait-config").exists(), "needs the optimised build")
class ExampleTest(unittest.TestCase):
    def check(self, name):
        folder = support.scratch(self)
        (folder / "examples").symlink_to(ROOT / "examples")
        env = support.environment({"PKG_CONFIG_PATH": str(TOOLS)})
        env["PATH"] = f"{TOOLS}:{env['PATH']}"
        found = list(examples(ROOT / "docs" / name))
        self.assertTrue(found)
        for command, output in found:
            result = subprocess.run(command, shell=True, cwd=folder, env=env, capture_output=True, text=True)
            self.assertEqual((result.returncode, result.stdout), (0, output), command + result.stderr)

    def test_switching(self):
        self.check("switching.md")

    def test_writing_a_type(self):
        self.check("writing-a-type.md")

    def test_embedding(self):
        self.check("embedding.md")


class LinkTest(unittest.TestCase):
    def test_links_lead_to_files_and_headings(self):
        for page in PAGES:
            for file, heading in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
                with self.subTest(page=page.name, file=file, heading=heading):
                    target = page.parent / (file or page.name)
                    self.assertTrue(target.exists())
                    if heading:
                        titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                        self.assertIn(heading, [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles])
