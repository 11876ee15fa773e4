import subprocess
import sys
import sysconfig
from pathlib import Path

from commands import CommandCase, command, needs_x86
from support import needs_jit, environment, scratch

VALUES = """\
import knob
class Point:
    def __init__(self):
        self.x, self.y = 1, [2.5]
def outer():
    loop = []
    loop.append(loop)
    knob.look((None, True, -2**70, "é€", b"x", {"k": (1,)}, int, outer, Point(), loop, KeyError("k")))
outer()
"""

RECURSION = """\
import math
def leaf(x):
    return math.erf(x)
def descend(n, x):
    if n == 0:
        return leaf(x)
    return descend(n - 1, x) + 1
def main():
    for i in range(20001):
        descend(5, 0.5)
        if i == 19950:
            signal.raise_signal(signal.SIGUSR1)
import signal
signal.signal(signal.SIGUSR1, signal.SIG_IGN)
main()
"""


@needs_x86
class Debugger(CommandCase):
    def debug(self, folder, *steps, mode="on"):
        steps = [f"source {command('gdb').strip()}", "set breakpoint pending on", *steps]
        result = subprocess.run(
            [
                "gdb",
                "-nx",
                "-batch",
                *(f"-ex={step}" for step in steps),
                "--args",
                sys.executable,
                f"-Xjit={mode}",
                "work.py",
            ],
            cwd=folder,
            env=environment({"LC_ALL": "C.UTF-8"}),
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        self.assertNotIn("Python Exception", result.stderr)
        return (result.stdout + result.stderr).replace(f"{folder}/", "")

    def test_printers(self):
        folder = scratch(self, work=VALUES)
        source = Path(__file__).with_name("knob.c")
        subprocess.run(
            ["cc", "-g", "-shared", "-fPIC", "-I", sysconfig.get_path("include"), source, "-o", folder / "knob.so"],
            check=True,
        )
        text = self.debug(
            folder, "py-bt", "break knob_look", "run", "print value", "py-print $rsi", "py-print 8", "py-bt"
        )
        shown = f"(None, True, {-(2**70)}, 'é€', b'x', {{'k': (1,)}}, <class 'int'>, <function outer>, <Point at "
        self.assertIn(f"$1 = {shown}", text)
        self.assertIn(f"\n{shown}", text)
        self.assertIn(": x=1, y=[2.5]>, [[[...]]], KeyError('k'))", text)
        self.assertIn("<no object at 0x8>", text)
        self.assertIn("Krait is not running.", text)
        self.assertIn('  File "work.py", line 8, in outer\n  File "work.py", line 9, in <module>\n', text)

    @needs_jit
    def test_backtrace_is_the_same_in_compiled_code(self):
        folder = scratch(self, work=RECURSION)
        calls = [(3, "leaf"), (6, "descend"), *[(7, "descend")] * 5, (10, "main"), (15, "<module>")]
        for mode in "off", "on":
            text = self.debug(folder, "run", "break erf", "ignore 1 10", "continue", "py-bt", mode=mode)
            lines = text.partition("first):\n")[2].splitlines()[: len(calls)]
            self.assertEqual(
                [line.removesuffix(" [compiled]") for line in lines],
                [f'  File "work.py", line {line}, in {name}' for line, name in calls],
                text,
            )
            self.assertEqual([line.endswith("[compiled]") for line in lines[:7]], [mode == "on"] * 7, text)
