"""Bytecode caches survive damage, crowds and sudden death. KRAIT_ROUNDS multiplies the number of crowds."""

import os
import random
import shutil
import stat
import subprocess
import sys
import unittest

import support

MODULES = 30
SOURCE = "".join(f"def f{i}(): return {{n}} * {i}\n" for i in range(40))
PROGRAM = f"""
import sys
print(flush=True)
sys.stdin.read()
for n in range({MODULES}):
    assert __import__(f"m{{n}}").f7() == n * 7
    print(flush=True)
"""


class Caches(unittest.TestCase):
    def start(self, folder):
        return self.enterContext(
            subprocess.Popen(
                [sys.executable, "-ES", "-c", PROGRAM], cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
        )

    def test_fifty_processes_fill_one_cache(self):
        folder = support.scratch(self, **{f"m{n}": SOURCE.format(n=n) for n in range(MODULES)})
        chance = random.Random(0)
        for _ in range(int(os.environ.get("KRAIT_ROUNDS", 1))):
            shutil.rmtree(folder / "__pycache__", ignore_errors=True)
            crowd = [self.start(folder) for _ in range(50)]
            for process in crowd:
                process.stdout.readline()
            for at, process in enumerate(crowd):
                process.stdin.close()
                if at % 3 == 0:
                    for _ in range(chance.randrange(3)):
                        process.stdout.readline()
                    process.kill()
            self.assertEqual({process.wait() for at, process in enumerate(crowd) if at % 3}, {0})
            self.reap(crowd)
            result = support.run_source(PROGRAM, "-Sv", cwd=folder)
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertEqual(result.stderr.count(f"matches {folder}"), MODULES)

    def reap(self, crowd):
        for process in crowd:
            process.stdout.close()
            process.wait()

    @support.krait_only
    def test_a_cache_cut_or_changed_anywhere_is_rebuilt(self):
        program = """
            import pathlib, sys, m
            cache = pathlib.Path(m.__cached__)
            whole = cache.read_bytes()
            for at in range(len(whole)):
                for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x41]) + whole[at + 1:]):
                    cache.write_bytes(damaged)
                    del sys.modules["m"]
                    assert __import__("m").f() == ("text", 1.5), at
        """
        result = support.run_source(program, cwd=support.scratch(self, m="def f(): return 'text', 1.5"))
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_a_cache_is_as_private_as_its_source(self):
        folder = support.scratch(self, m="secret = 1")
        (folder / "m.py").chmod(0o600)
        support.run_source("import m", cwd=folder)
        self.assertEqual([stat.S_IMODE(path.stat().st_mode) for path in (folder / "__pycache__").iterdir()], [0o600])
