import json

from commands import CommandCase, command, needs_x86
from support import needs_jit, interpreter, output_of, scratch

# These run for a span of processor time, so that there are samples however fast the machine is.
RECURSIVE = """\
import time
def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)
def main():
    end = time.process_time() + 0.25
    while time.process_time() < end:
        fib(27)
"""

CHANGING = """\
def total(items):
    result = 0
    for item in items:
        result = result + item
    return result
for items in [1] * 1000, [1.5] * 1000:
    for _ in range(100):
        total(items)
"""


def profile(mode, *arguments):
    return output_of("-X", f"jit={mode}", "-m", "krait", "profile", *arguments)


@needs_x86
class Profiles(CommandCase):
    @needs_jit
    def test_hottest_function_and_its_tier(self):
        for mode, tier in ("on", "compiled"), ("off", "interpreted"):
            self.assertRegex(profile(mode, "-c", RECURSIVE + "main()").splitlines()[3], rf"{tier} +fib +<string>:2$")

    def test_speedscope_has_calls_that_have_no_frames(self):
        folder = scratch(self)
        script = folder / 'a"<b>\\\n.py'
        script.write_text(RECURSIVE + "main()")
        self.assertIn('a"<b>\\\\n.py:2', profile("on", "--speedscope", folder / "out.json", script))
        data = json.loads((folder / "out.json").read_text())
        frames, (samples,) = data["shared"]["frames"], data["profiles"]
        self.assertIn({"name": "fib", "file": str(script), "line": 2}, frames)
        self.assertEqual(len(samples["samples"]), len(samples["weights"]))
        deepest = [frames[number]["name"] for number in max(samples["samples"], key=len)]
        self.assertEqual(deepest, ["<module>", "main"] + ["fib"] * (len(deepest) - 2))
        self.assertIn(len(deepest) - 2, range(12, 28))

    @needs_jit
    def test_deoptimisation(self):
        self.assertIn(
            "<string>:4 in total: '+' met a new type, and has now seen int, float", profile("on", "-c", CHANGING)
        )

    @needs_jit
    def test_missing_key_is_not_blamed_on_types(self):
        source = "def f(d):\n for i in range(10**5):\n  try: d[i // 50000]\n  except KeyError: pass\nf({0: 1})"
        self.assertIn("<string>:3 in f: '[]' met a rare case", profile("on", "-c", source))

    def test_threads_that_outlast_the_script(self):
        source = RECURSIVE + "import threading; threading.Thread(target=main).start()"
        self.assertIn(" fib ", profile("on", "-c", source).splitlines()[3])

    def test_reports_however_the_script_ends(self):
        for source, status in ("1/0", 1), ("raise SystemExit(5)", 5), ("import sys; sys.stdout.close()", 0):
            result = interpreter("-m", "krait", "profile", "-c", source)
            self.assertEqual(result.returncode, status, result.stderr)
            self.assertIn("of processor time", result.stdout)

    def test_one_report_after_fork(self):
        self.assertEqual(command("profile", "-c", "import os\nif os.fork(): os.wait()").count("processor time"), 1)

    def test_exit_functions(self):
        source = RECURSIVE + "import atexit; atexit.register(main)"
        self.assertIn(" fib ", profile("on", "-c", source).splitlines()[3])

    def test_the_program_cannot_take_the_timer_away(self):
        result = interpreter("-m", "krait", "profile", "-c", "import signal; signal.signal(signal.SIGPROF, 0)")
        self.assertIn("OSError: SIGPROF is in use", result.stderr)

    @needs_jit
    def test_own_code_is_listed_before_the_library(self):
        source = "import ast, inspect\nfor _ in range(3): ast.dump(ast.parse(inspect.getsource(inspect)))\n"
        lines = profile("on", "-c", source + CHANGING).partition("Deoptimisations:\n")[2].splitlines()
        self.assertRegex(lines[0], "^  <string>")
        self.assertRegex(" ".join(lines), r"ast\.py")

    def test_a_failure_to_write_is_reported_and_spares_the_other_output(self):
        result = interpreter("-m", "krait", "profile", "--speedscope", "/dev/full", "-c", "pass")
        self.assertEqual((result.returncode, result.stderr), (2, "krait: error: [Errno 28] No space left on device\n"))
        self.assertIn("of processor time", result.stdout)
        target = scratch(self) / "out.json"
        self.assertRefused("Bad file", "profile", "--speedscope", target, "-c", "import os; os.close(1)")
        self.assertIn("profiles", json.loads(target.read_text()))

    def test_as_a_module(self):
        import krait

        namespace = {}
        exec(RECURSIVE, namespace)
        with krait.Profile() as result:
            self.assertRaises(RuntimeError, krait.Profile().__enter__)
            namespace["main"]()
        self.assertEqual(result.samples.most_common(1)[0][0].stack[-1].name, "fib")

    def test_bad_input(self):
        script = scratch(self, work="print('ran')") / "work.py"
        self.assertRefused("No such file", "profile", "nothing.py")
        self.assertRefused("No such file", "profile", "--speedscope", script.parent / "no/file", script)
        self.assertRefused("would overwrite the script", "profile", "--speedscope", script, script)
        self.assertRefused("would overwrite the script", "profile", "--speedscope", script, "-c", "pass")
        self.assertEqual(script.read_text(), "print('ran')")
