"""A real terminal for tests: tmux draws what a program writes, and the test types keys and reads the screen."""

import re
import shlex
import shutil
import subprocess
import sys
import time
import unittest

import support

needs_terminal = unittest.skipUnless(shutil.which("tmux"), "needs tmux")
PATIENCE = 120


class Terminal:
    """This interpreter, run with `arguments` in `home` on a screen of 80 by 24, under a tmux server of its own."""

    def __init__(self, case, *arguments, home=None, env=None):
        self.case = case
        self.socket = support.scratch(case) / "tmux"
        home = home or support.scratch(case)
        self.env = support.environment({"HOME": str(home), "LC_ALL": "C.UTF-8", "SHELL": "/bin/sh"} | (env or {}))
        for name in "NO_COLOR", "TMUX":
            self.env.pop(name, None)
        program = shlex.join([sys.executable, *map(str, arguments)])
        script = f'trap : INT; TERM=screen-256color {program}; echo "exit status $?"; exec cat'
        self.tmux("new-session", "-d", "-x80", "-y24", "-c", home, script)
        case.addCleanup(self.tmux, "kill-server")

    def tmux(self, *command):
        options = "-u", "-f/dev/null", "-S", self.socket
        return subprocess.check_output(["tmux", *options, *command], env=self.env, encoding="utf-8")

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text.replace("\n", "\r"))

    def press(self, *keys):
        """Press keys by tmux's names for them, such as Up and C-d."""
        self.tmux("send-keys", *keys)

    def screen(self, colours=False):
        return self.tmux("capture-pane", "-p", *["-e"] * colours).rstrip()

    def expect(self, pattern, colours=False):
        """Wait until the screen matches. ^ and $ match at each line, and \\Z after the last text."""
        deadline = time.monotonic() + PATIENCE
        while not re.search(pattern, screen := self.screen(colours), re.MULTILINE):
            if time.monotonic() > deadline or "exit status" in screen:
                self.case.fail(f"{pattern!r} is not on the screen:\n{screen}")
            time.sleep(0.02)
