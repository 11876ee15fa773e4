"""pytest, coverage, black and IPython."""

import json
import unittest

import support


@support.needs_reference
class ToolTest(unittest.TestCase):
    def run_tool(self, folder, *arguments, stdin=""):
        env = support.WITH_PACKAGES | {"HOME": str(folder), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        return support.interpreter("-m", *arguments, stdin=stdin, cwd=folder, env=env)

    def test_pytest_explains_a_failed_assertion(self):
        folder = support.scratch(self, test_sample="""
            import pytest

            @pytest.fixture
            def names():
                yield ["ada", "bob"]

            @pytest.mark.parametrize("count", [2, 3])
            def test_count(names, count):
                assert len(names) == count

            def test_output(capfd):
                print("heard")
                assert capfd.readouterr().out == "heard\\n"
        """)
        for source_of_bytecode in "the source", "the cache":
            with self.subTest(source_of_bytecode):
                result = self.run_tool(folder, "pytest", "-q")
                self.assertIn("assert 2 == 3\nE        +  where 2 = len(['ada', 'bob'])", result.stdout)
                self.assertIn("1 failed, 2 passed", result.stdout)
                self.assertEqual(result.returncode, 1)

    def test_coverage_finds_what_did_not_run(self):
        folder = support.scratch(self, program="""\
            def sign(x):
                if x < 0:
                    return -1
                return 1
            for x in range(10_000):
                sign(x)
        """)
        self.assertEqual(self.run_tool(folder, "coverage", "run", "--branch", "program.py").stderr, "")
        report = json.loads(self.run_tool(folder, "coverage", "json", "-q", "-o-").stdout)["files"]["program.py"]
        self.assertEqual((report["missing_lines"], report["missing_branches"]), ([3], [[2, 3]]))

    def test_black_formats_files_in_parallel(self):
        folder = support.scratch(self, one="x={ 'a':1 ,'b':[2,3]}\n", two="def f( a,b = 2 ):return f'{a!r}'\n")
        self.assertIn("2 files reformatted", self.run_tool(folder, "black", "--no-cache", ".").stderr)
        self.assertEqual((folder / "one.py").read_text(), 'x = {"a": 1, "b": [2, 3]}\n')
        self.assertEqual((folder / "two.py").read_text(), 'def f(a, b=2):\n    return f"{a!r}"\n')

    def test_ipython_runs_cells_and_magics(self):
        cells = "import asyncio", "await asyncio.sleep(0, 20)", "_ + 22", "%timeit -n1 -r1 pass", "divmod?", "1 / 0"
        arguments = "IPython", "--simple-prompt", "--colors=nocolor"
        output = self.run_tool(support.scratch(self), *arguments, stdin="\n".join(cells) + "\n").stdout
        for expected in "Out[3]: 42", "1 run, 1 loop each", "Signature: divmod(x, y, /)", "----> 1 1 / 0":
            self.assertIn(expected, output)
