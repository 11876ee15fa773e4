"""Look inside Krait."""

import argparse
import ast
import atexit
import builtins
import importlib.util
import os
import pkgutil
import sys
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NoReturn

from . import Profile, describe_object, describe_type, graph, svg, trace
from .names import is_type, printable, type_name
from .tracing import DEFAULT_LIMIT

THIS_MODULE = sys.modules[__name__]  # a script takes its place


def fail(message: str) -> NoReturn:
    print(f"krait: error: {printable(message)}", file=sys.stderr)
    sys.exit(2)


def show(report: object) -> None:
    """Write to the real standard output, which a script may have replaced or closed."""
    if sys.__stdout__ and not sys.__stdout__.closed:
        sys.__stdout__.flush()
    try:
        with open(1, "w", errors="backslashreplace", closefd=False) as output:
            print(report, file=output)
    except BrokenPipeError:
        pass


def set_up(options: argparse.Namespace, namespace: dict[str, Any] | None = None) -> dict[str, Any]:
    namespace = namespace or {"__name__": "__main__"}
    try:
        exec(options.setup, namespace)
    except Exception as error:
        fail(f"the setup code raised {type(error).__name__}: {error}")
    return namespace


def resolve(name: str, namespace: dict[str, Any]) -> Any:
    first, *rest = name.split(".")
    known = vars(builtins) | namespace
    try:
        if first not in known:
            return pkgutil.resolve_name(name)
        value = known[first]
        for each in rest:
            value = getattr(value, each)
        return value
    except Exception as error:
        fail(f"cannot find {name!r}: {error}")


def evaluate(expression: str, namespace: dict[str, Any]) -> object:
    try:
        tree = ast.parse(expression.strip(), "<expression>", "eval")
        for node in ast.walk(tree):
            match node:
                case ast.Attribute(ast.Name(name)) if name not in namespace and not hasattr(builtins, name):
                    if importlib.util.find_spec(name):
                        namespace[name] = importlib.import_module(name)
        return eval(compile(tree, "<expression>", "eval"), namespace)
    except Exception as error:
        fail(f"cannot evaluate {expression!r}: {type(error).__name__}: {error}")


def load_program(options: argparse.Namespace) -> tuple[CodeType, dict[str, Any]]:
    """Compile the script or the code, and give it the __main__, sys.argv and sys.path that it would have alone."""
    arguments = options.program[options.program[:1] == ["--"] :]
    module = ModuleType("__main__")
    if options.code is not None:
        source, name, sys.argv = options.code, "<string>", ["-c", *arguments]
    elif arguments:
        source, name, sys.argv = Path(arguments[0]).read_bytes(), arguments[0], arguments
        module.__file__ = os.path.abspath(name)
        if not sys.flags.safe_path:
            sys.path[0] = os.path.dirname(os.path.realpath(name))
    else:
        fail("give a script, or -c CODE")
    try:
        code = compile(source, name, "exec")
    except (SyntaxError, ValueError) as error:
        fail(f"{type(error).__name__}: {error}")
    sys.modules["__main__"] = module
    return code, vars(module)


def end_as_program_did(error: BaseException) -> NoReturn:
    if isinstance(error, SystemExit):
        raise error
    traceback = error.__traceback__ and error.__traceback__.tb_next  # without the frame that ran the program
    sys.excepthook(type(error), error.with_traceback(traceback), traceback)
    sys.exit(130 if isinstance(error, KeyboardInterrupt) else 1)


def run_type(options: argparse.Namespace) -> None:
    cls = resolve(options.name, set_up(options))
    if not is_type(cls):
        fail(f"{options.name!r} is not a type, but an instance of {type_name(type(cls))}")
    show(describe_type(cls))


def run_object(options: argparse.Namespace) -> None:
    namespace = set_up(options)
    show(describe_object(evaluate(options.expression, namespace)))


def run_graph(options: argparse.Namespace) -> None:
    namespace = set_up(options)
    objects = [resolve(name, namespace) for name in options.names]
    if options.svg:
        options.svg.write_text(svg(*objects), encoding="utf-8")
    else:
        sys.stdout.buffer.write(graph(*objects).encode())


def run_trace(options: argparse.Namespace) -> None:
    code, namespace = load_program(options)
    set_up(options, namespace)
    process = os.getpid()
    result = trace(code, namespace, options.limit)
    if os.getpid() == process:
        show(result)
    if result.error is not None:
        end_as_program_did(result.error)


def run_profile(options: argparse.Namespace) -> None:
    code, namespace = load_program(options)
    target = options.speedscope and options.speedscope.absolute()
    if target:
        if target.exists() and options.code is None and target.samefile(code.co_filename):
            fail("--speedscope would overwrite the script")
        target.open("a").close()  # fails now, and not after a long run
    profile, process = Profile().__enter__(), os.getpid()

    @atexit.register  # which is after the script's threads have ended
    def finish() -> None:
        profile.__exit__()
        if os.getpid() == process:
            show(profile.report(options.top))
            if target:
                target.write_text(profile.speedscope(code.co_filename))

    try:
        exec(code, namespace)
    except BaseException as error:
        end_as_program_did(error)


def positive(text: str) -> int:
    if not 0 < int(text) <= sys.maxsize:
        raise ValueError(text)
    return int(text)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("krait -m krait", description=__doc__)
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Any, summary: str) -> argparse.ArgumentParser:
        each = commands.add_parser(run.__name__.removeprefix("run_"), help=summary, description=summary)
        each.set_defaults(run=run)
        if run is not run_profile:
            each.add_argument("-s", "--setup", default="", metavar="CODE", help="run this first, to define names")
        if run in (run_trace, run_profile):
            each.add_argument("-c", dest="code", metavar="CODE", help="run this in place of a script")
            each.add_argument("program", nargs=argparse.REMAINDER, help="a script and its arguments")
        return each

    each = command(run_type, "show a type's sizes, flags, MRO and slots")
    each.add_argument("name", help="such as int or collections.OrderedDict")
    each = command(run_object, "show an object's memory, field by field")
    each.add_argument("expression", help="modules that it names are imported")
    each = command(run_trace, "show bytecodes and the slots that they call")
    each.add_argument("--limit", type=positive, default=DEFAULT_LIMIT, metavar="N", help="stop tracing after N steps")
    each = command(run_graph, "draw instance-of and inherits-from, as Graphviz text")
    each.add_argument("names", nargs="+", metavar="name")
    each.add_argument("--svg", type=Path, metavar="FILE", help="write SVG instead")
    each = command(run_profile, "sample a program with the JIT on")
    each.add_argument("--top", type=positive, default=20, metavar="N", help="list N functions")
    each.add_argument("--speedscope", type=Path, metavar="FILE", help="also write a flame graph for speedscope")
    each = commands.add_parser("gdb", help="print the path of the script for GDB")
    each.set_defaults(run=lambda options: print(Path(__file__).with_name("gdb_support.py")))
    return top


if __name__ == "__main__":
    chosen = parser().parse_args()
    try:
        chosen.run(chosen)
    except (OSError, NotImplementedError) as problem:
        fail(str(problem))
