"""Look inside Krait."""

import argparse
import ast
import atexit
import builtins
import importlib.util
import os
import pkgutil
import sys
import threading
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any, NoReturn

from . import Profile, describe_object, describe_type, graph, programs, svg, trace
from .names import is_type, printable, type_name
from .tracing import DEFAULT_LIMIT

THIS_MODULE = sys.modules[__name__]  # a script takes its place


def fail(message: str) -> NoReturn:
    print(f"krait: error: {printable(message)}", file=sys.stderr)
    sys.exit(2)


def show(report: object, encoding: str | None = None) -> None:
    """Write to the real standard output, which a script may have replaced or closed."""
    with suppress(BrokenPipeError):
        if sys.__stdout__ and not sys.__stdout__.closed:
            sys.__stdout__.flush()
        with open(1, "w", encoding=encoding, errors="backslashreplace", closefd=False) as output:
            print(report, file=output)


def set_up(options: argparse.Namespace, namespace: dict[str, Any] | None = None) -> dict[str, Any]:
    namespace = namespace or {"__name__": "__main__"}
    try:
        exec(options.setup, namespace)
    except Exception as error:
        fail(f"the setup code raised {type(error).__name__}: {error}")
    return namespace


def import_modules(tree: ast.Expression, namespace: dict[str, Any]) -> None:
    """Import what the expression's dotted names lead through, such as xml.dom.minidom."""
    known = {*namespace, *vars(builtins)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) or node is tree.body:
            parts = ast.unparse(node).split(".")
            if all(map(str.isidentifier, parts)) and parts[0] not in known and importlib.util.find_spec(parts[0]):
                pkgutil.resolve_name(".".join(parts))
                namespace[parts[0]] = sys.modules[parts[0]]


def evaluate(expression: str, namespace: dict[str, Any]) -> object:
    try:
        tree = ast.parse(expression.strip(), "<expression>", "eval")
        scope = namespace.copy()
        import_modules(tree, scope)
        return eval(compile(tree, "<expression>", "eval"), scope)
    except Exception as error:
        fail(f"cannot evaluate {expression!r}: {type(error).__name__}: {error}")


def load_program(options: argparse.Namespace) -> programs.Program:
    arguments = options.program[options.program[:1] == ["--"] :]
    try:
        if options.code is not None:
            return programs.from_text(options.code, arguments)
        if not arguments:
            fail("give a script, -m MODULE or -c CODE")
        return (programs.from_module if options.is_module else programs.from_path)(arguments[0], arguments[1:])
    except (ImportError, SyntaxError, ValueError, EOFError) as error:
        fail(f"{type(error).__name__}: {error}")


def end_as_program_did(error: BaseException) -> NoReturn:
    if isinstance(error, SystemExit):
        raise error
    traceback = error.__traceback__ and error.__traceback__.tb_next  # without the frame that ran the program
    sys.excepthook(type(error), error.with_traceback(traceback), traceback)
    sys.exit(130 if isinstance(error, KeyboardInterrupt) else 1)


def run_type(options: argparse.Namespace) -> None:
    cls = evaluate(options.name, set_up(options))
    if not is_type(cls):
        fail(f"{options.name!r} is not a type, but an instance of {type_name(type(cls))}")
    show(describe_type(cls))


def run_object(options: argparse.Namespace) -> None:
    namespace = set_up(options)
    show(describe_object(evaluate(options.expression, namespace)))


def run_graph(options: argparse.Namespace) -> None:
    namespace = set_up(options)
    objects = [evaluate(name, namespace) for name in options.names]
    if options.svg:
        options.svg.write_text(svg(*objects), encoding="utf-8")
    else:
        show(graph(*objects).rstrip(), "utf-8")


def run_trace(options: argparse.Namespace) -> None:
    code, namespace = load_program(options)
    set_up(options, namespace)
    process = os.getpid()
    result = trace(code, namespace, options.limit)
    if os.getpid() == process:
        show(result)
    if result.error is not None:
        end_as_program_did(result.error)


def run_to_the_end(code: CodeType, namespace: dict[str, Any]) -> None:
    """Run a program, wait for its threads and call its exit functions, as the interpreter does."""
    try:
        exec(code, namespace)
    except BaseException as error:
        end_as_program_did(error)
    finally:
        threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()


def run_profile(options: argparse.Namespace) -> None:
    code, namespace = load_program(options)
    target = options.speedscope and options.speedscope.absolute()
    if target:
        if target.suffix == ".py" or target.resolve() == Path(code.co_filename).resolve():
            fail(f"--speedscope would overwrite the script {target.name!r}")
        target.open("a").close()  # fails now, and not after a long run
    profile, process = Profile(), os.getpid()
    try:
        with profile:
            run_to_the_end(code, namespace)
    finally:
        if os.getpid() == process:
            try:
                show(profile.report(options.top))
            finally:
                if target:
                    target.write_text(profile.speedscope(code.co_filename))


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
            kinds = each.add_mutually_exclusive_group()
            kinds.add_argument("-c", dest="code", metavar="CODE", help="run this in place of a script")
            kinds.add_argument("-m", dest="is_module", action="store_true", help="the program is a module")
            each.add_argument("program", nargs=argparse.REMAINDER, help="a script or a module, and its arguments")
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
    each.set_defaults(run=lambda options: show(Path(__file__).with_name("gdb_support.py")))
    return top


if __name__ == "__main__":
    chosen = parser().parse_args()
    try:
        chosen.run(chosen)
    except (OSError, NotImplementedError) as problem:
        fail(str(problem))
