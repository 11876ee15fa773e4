"""Call native functions and methods with awkward arguments, and print a short program for each fault.

A fault is a crash, a SystemError, a loop that no signal stops, or a leak. Each episode is a few generated statements
about one object, run in a forked child. Arguments that a function accepted are kept and varied, to get past its checks.
"""

import argparse
import contextvars
import gc
import importlib
import mmap
import os
import random
import re
import signal
import sys
import tempfile
import traceback
import types
import typing
import warnings

import specimens
from children import failure_of, gist

BATCH = 10_000
GROUPS = [specimens.NUMBERS, specimens.TEXTS, specimens.CONTAINERS, specimens.OTHERS]
OPERATORS = """
    repr(x); hash(x); x == a; x < a; x + a; x * a; x % a; x[a]; x[a] = b; del x[a]; a in x; y = next(x); y = iter(x)
    x(a, b)
    y = copy.copy(x); y = copy.deepcopy(x); y = pickle.loads(pickle.dumps(x)); y = memoryview(x); format(x, a); x = y
    x.__init__(a); x.__init__(); x.__init__(a, b); x.__setstate__(a); x.__class__ = a; x, y = y, x; x = y; x = iter(x)
"""
OPERATORS = [text.strip() for text in specimens.expressions(OPERATORS)]
MEDDLING = ["wreck(x)", "wreck(x, y, a, b, c)", "wreck(a, b, c)", "swell(x, a, b, c)", "x.__init__()", "gc.collect()"]
NATIVE = (
    types.BuiltinFunctionType,
    types.MethodDescriptorType,
    types.ClassMethodDescriptorType,
    types.WrapperDescriptorType,
)
FIELDS = (types.GetSetDescriptorType, types.MemberDescriptorType)


class Overtime(BaseException):
    pass


def overtime(number, frame):
    if any(frame.f_code.co_filename == "<episode>" for frame, _ in traceback.walk_stack(frame)):
        raise Overtime


def complain(error):
    """End the child as a fault, unless this is the SystemError that is due for bad code or bad flags of a buffer."""
    if isinstance(error, SystemError) and re.search(
        "invalid bytecode|code slot|__buffer__", f"{error} {Stage.statement}"
    ):
        return
    print(f"Fatal: {error!r}", file=sys.stderr, flush=True)
    os._exit(3)


class Stage:
    """Runs statements, with the names of the prelude in scope."""

    def __init__(self):
        self.names = {"complain": complain}
        self.callables = []
        for name in [*specimens.MODULES, *specimens.FUNCTIONS]:
            module = self.names[name] = importlib.import_module(name)
            for member in specimens.FUNCTIONS.get(name, "").split() or sorted(set(vars(module)) - specimens.BARRED):
                value = getattr(module, member)
                repetitive = isinstance(value, type) and (issubclass(value, Exception) or name == "_ast")
                if callable(value) and not (repetitive and "__init__" not in vars(value)):
                    self.callables.append(f"{name}.{member}")
        exec(specimens.PRELUDE, self.names)
        self.variables = self.names["variables"] = {}

    execute = staticmethod(exec)
    statement = ""
    longest_wait = 0.3

    def subjects(self, pattern=""):
        """What an episode may start from."""
        values = [value for group in GROUPS[:3] for value in group]
        return [text for text in self.callables + specimens.INSTANCES * 4 + values if re.search(pattern, text)]

    def begin(self):
        self.names["plan"].clear()
        self.context = contextvars.Context()
        self.variables.clear()
        self.variables.update(self.names, x=None, y=None, a=None, b=None, c=None, d=None)

    def run(self, statement):
        """Return the type of the exception, if any."""
        code, Stage.statement = compile(statement, "<episode>", "exec"), statement
        try:
            try:
                signal.setitimer(signal.ITIMER_PROF, self.patience)
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.02, 0.02)
                signal.setitimer(signal.ITIMER_REAL, self.longest_wait, self.longest_wait)
                self.context.run(self.execute, code, self.variables)
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
                signal.setitimer(signal.ITIMER_REAL, 0)
        except BaseException as error:
            if type(error) is SystemError:
                complain(error)
            return type(error)

    def enter_child(self):
        self.patience = 4
        for number in (signal.SIGVTALRM, signal.SIGALRM):
            signal.signal(number, overtime)
        for descriptor in (0, 1):
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        warnings.simplefilter("ignore")
        sys.unraisablehook = lambda report: report.exc_type is SystemError and complain(report.exc_value)
        gc.freeze()

    def blocks(self):
        self.begin()
        sys._clear_internal_caches()
        for clear_cache in typing._cleanups:
            clear_cache()
        while gc.collect():
            pass
        return sys.getallocatedblocks()

    def replay(self, statements):
        """Run an episode until it stops taking memory."""
        counts = [0] * 8
        for turn in range(len(counts)):
            self.begin()
            for statement in statements:
                self.run(statement)
            counts[turn] = self.blocks()
            if turn and counts[turn] <= counts[turn - 1] + 1:
                return
        complain("a leak")


class Author:
    """Makes up episodes as it runs them, and keeps the current one in `journal`, which the parent can read."""

    def __init__(self, stage, journal, seed, subjects):
        self.stage, self.journal, self.subjects = stage, journal, subjects
        self.random = random.Random(seed)
        self.accepted, self.members = {}, {}

    def run(self, statement):
        self.statements.append(statement)
        self.journal.seek(0)
        self.journal.write("\n".join(self.statements).encode() + b"\0")
        return self.stage.run(statement)

    def value(self, like=None):
        groups = [group for group in GROUPS if like in group] if self.random.random() < 0.8 else []
        return self.random.choice(self.random.choice(groups or [*GROUPS, *GROUPS, specimens.INSTANCES]))

    def arguments(self, key, count):
        known = self.accepted.get(key)
        if not known or self.random.random() < 0.2:
            return [self.value() for _ in range(count)]
        values = list(self.random.choice(known))
        at = self.random.randrange(len(values) + 1)
        values[at : at + 1] = [self.value(*values[at : at + 1])]
        return values[:10]

    def attempt(self, key, form, count):
        """Run form(names of the arguments), perhaps with a callback set to meddle."""
        values = self.arguments(key, count)
        names = "abcdefghij"[: len(values)]
        for name, value in zip(names, values):
            self.run(f"{name} = {value}")
        statement = form(names)
        if self.random.random() < 0.7:
            meddling = self.random.choice(
                [*MEDDLING, statement, statement, self.use_of_x()[1]("ab"[: self.random.randrange(3)])]
            )
            statement = f"on_callback({meddling!r}, {self.random.choice([0, 0, 0, 1, 1, 2, 3, 5])}); {statement}"
        if self.run(statement) not in (TypeError, AttributeError):
            self.accepted[key] = [*self.accepted.get(key, [])[-8:], values]

    def call(self, target, function):
        keywords = re.findall(r"(\w+)=", getattr(function, "__text_signature__", None) or "")
        keyword = keywords and self.random.random() < 0.3 and self.random.choice(keywords)
        return lambda names: (
            f"y = {target}({', '.join([*names[:-1], f'{keyword}={names[-1]}'] if keyword and names else names)})"
        )

    def use_of_x(self):
        kind = type(self.stage.variables["x"])
        native = next(base for base in kind.__mro__ if base.__flags__ & (1 << 8) or base is object)
        if native not in self.members:
            found = {name: value for base in native.__mro__[-2::-1] or [object] for name, value in vars(base).items()}
            self.members[native] = [
                item
                for item in found.items()
                if isinstance(item[1], NATIVE + FIELDS) and item[0] not in specimens.BARRED
            ]
        if not self.members[native] or self.random.random() < 0.25:
            operator = self.random.choice(OPERATORS)
            return (native, operator), lambda names: operator, len(set(re.findall(r"\b[ab]\b", operator)))
        name, member = self.random.choice(self.members[native])
        if isinstance(member, FIELDS):
            use = self.random.choice([f"y = x.{name}", f"x.{name} = a", f"x.{name} = a", f"del x.{name}"])
            return (native, use), lambda names: use, use.endswith("= a")
        target = f"type(x).{name}" if name == "__new__" else f"x.{name}"
        return (native, name), self.call(target, member), self.count_for(member)

    def count_for(self, function):
        signature = getattr(function, "__text_signature__", None)
        if not signature or "*a" in signature:
            return self.random.choice([0, 1, 1, 2, 2, 3, 4])
        parameters = [part for part in signature.strip("()").split(", ") if part[:1].isidentifier()]
        return self.random.randint(sum("=" not in part for part in parameters), len(parameters))

    def is_fair_game(self):
        """Methods are tried only on objects that the harness does not depend on."""
        x = self.stage.variables["x"]
        if issubclass(type(x), type):
            return x.__name__ in ("Sub", "A")
        if type(x) is types.FunctionType:
            return x.__name__ == "<lambda>" and x.__code__.co_filename == "<episode>"
        return not any(x is shared for shared in (self.stage.variables, *self.stage.names.values(), self.stage.names))

    def episode(self):
        self.statements = []
        self.stage.begin()
        subject = self.random.choice(self.subjects)
        if subject in self.stage.callables:
            function = eval(subject, self.stage.names)
            target = (
                self.random.choice([subject, subject, f"sub({subject})"]) if isinstance(function, type) else subject
            )
            for _ in range(4):
                self.attempt(subject, self.call(target, function), self.count_for(function))
            self.run("x = y")
        else:
            self.run(f"x = {subject}")
        if self.random.random() < 0.15:
            self.run(self.random.choice(["x = bare(type(x))", "x = bare(sub(type(x)))"]))
        for _ in range(self.random.randint(2, 10)):
            if self.is_fair_game():
                self.attempt(*self.use_of_x())

    def explore(self, episodes, leaks):
        self.stage.enter_child()
        for _ in range(episodes):
            self.episode()
            if leaks:
                self.stage.replay(self.statements)


def shorten(stage, statements, failure):
    """Drop each statement that the fault does not need."""

    def result(statements):
        return failure_of(lambda: (stage.enter_child(), stage.replay(statements)), megabytes=100)

    if not (again := result(statements)):
        return ["# Not reproduced alone.", *statements], failure
    step = 1 if "SIGPROF" in again else max(len(statements) // 4, 1)
    while step and "SIGPROF" not in again:
        for end in range(len(statements), 0, -step):
            fewer = statements[: max(end - step, 0)] + statements[end:]
            if gist(outcome := result(fewer)) == gist(again):
                statements, again = fewer, outcome
        step //= 2
    return statements, again


def search(episodes, seed, only, leaks):
    """Yield a report for each distinct fault. A fault ends its child, and so the rest of its batch of episodes."""
    stage, journal, seen = Stage(), mmap.mmap(-1, 1 << 20), set()
    subjects = stage.subjects(only)
    for done in range(0, episodes, BATCH):
        author = Author(stage, journal, f"{seed} {done}", subjects)
        if failure := failure_of(lambda: author.explore(min(episodes - done, BATCH), leaks), megabytes=100):
            statements = journal[: journal.find(b"\0", 0)].decode().split("\n")
            key = (
                gist(failure)
                if "\n  " in gist(failure)
                else (gist(failure), re.sub(r".*; |\(.*", "", statements[-1]), statements[0])
            )
            if key not in seen:
                seen.add(key)
                statements, failure = shorten(stage, statements, failure)
                yield "\n    ".join([gist(failure) if "exit status 1\nTrace" not in failure else failure, *statements])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=500_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a pattern for the function or value that each episode starts from")
    parser.add_argument("--leaks", action="store_true", help="repeat each episode, and count the live blocks")
    options = parser.parse_args()
    faults = 0
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for faults, report in enumerate(search(**vars(options)), 1):
            print(report, end="\n\n", flush=True)
    print(f"{faults} faults")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
