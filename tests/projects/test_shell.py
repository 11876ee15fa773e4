"""The interactive shell and the debugger, as a person at a terminal uses them."""

import unittest

import support
from terminal import Terminal, needs_terminal

PROMPT = r"^>>>\Z"


@needs_terminal
class ShellTest(unittest.TestCase):
    def start(self, *arguments, **settings):
        terminal = Terminal(self, *arguments, **settings)
        terminal.expect(PROMPT)
        return terminal

    def test_a_block_is_indented_and_coloured(self):
        terminal = self.start()
        terminal.type("def double(x):\nreturn x * 2\n\ndouble('é€')\n")
        terminal.expect(r"^\.\.\.     return x \* 2\n(.*\n)+'é€é€'\n>>>\Z")
        terminal.expect(r"\x1b\[[\d;]+mdef\x1b", colours=True)
        terminal.type("exit\n")
        terminal.expect("exit status 0")

    def test_completion(self):
        terminal = self.start()
        terminal.type("import functo\t")
        terminal.expect(r"^>>> import functools\Z")
        terminal.type("\nfunctools.redu\t")
        terminal.expect(r"^>>> functools.reduce\(\Z")

    def test_history_outlasts_the_shell(self):
        home = support.scratch(self)
        first = self.start(home=home)
        first.type("6 * 7\n")
        first.expect("^42\n>>>")
        first.press("C-d")
        first.expect("exit status 0")
        second = self.start(home=home)
        second.press("Up", "Home")
        second.type("1\n")
        second.expect(r"^>>> 16 \* 7\n112$")

    def test_a_mistake_is_shown_with_its_source_and_a_suggestion(self):
        terminal = self.start()
        terminal.type("[].apend(1)\n")
        terminal.expect(r"^    \[\]\.apend\(1\)\n    \^{8}\nAttributeError: .* Did you mean: 'append'\?")

    def test_interrupt(self):
        terminal = self.start()
        terminal.type("print('spin' * 2); any(False for _ in iter(int, 1))\n")
        terminal.expect("^spinspin")
        terminal.press("C-c")
        terminal.expect(r"^KeyboardInterrupt\n>>>\Z")

    def test_help_on_a_builtin(self):
        terminal = self.start(env={"PAGER": "cat", "MANPAGER": "cat"})
        terminal.type("help(str.split)\n")
        terminal.expect(r"^split\(self, /, sep=None, maxsplit=-1\)")

    def test_basic_shell_edits_with_readline(self):
        terminal = self.start(env={"PYTHON_BASIC_REPL": "1"})
        terminal.type("divm\t7, 2)\n")
        terminal.expect(r"^\(3, 1\)\n>>>\Z")
        terminal.press("Up", "BSpace", "BSpace")
        terminal.type("4)\n")
        terminal.expect(r"^\(1, 3\)\n>>>\Z")

    def test_asyncio_shell(self):
        terminal = self.start("-m", "asyncio")
        terminal.type("await asyncio.sleep(0, 'awake')\n")
        terminal.expect(r"^'awake'\n>>>\Z")

    @support.needs_reference
    def test_ipython(self):
        terminal = Terminal(self, "-m", "IPython", env=support.WITH_PACKAGES)
        terminal.expect(r"^In \[1\]:\Z")
        terminal.type("sum(range(101))\n")
        terminal.expect(r"^Out\[1\]: 5050\n\nIn \[2\]:\Z")
        terminal.type("exit\n")
        terminal.expect("exit status 0")
