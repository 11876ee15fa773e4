"""Loads a program, and gives it the __main__, sys.argv and sys.path that it would have alone."""

import builtins
import importlib.util
import os
import pkgutil
import sys
from importlib.machinery import BuiltinImporter, ModuleSpec, SourceFileLoader, SourcelessFileLoader
from types import CodeType, ModuleType
from typing import Any, NamedTuple


class Program(NamedTuple):
    code: CodeType
    namespace: dict[str, Any]


def _install(code: CodeType, argv: list[str], **attributes: object) -> Program:
    sys.modules["__main__"] = module = ModuleType("__main__")
    vars(module).update(attributes, __builtins__=builtins)
    sys.argv = argv
    return Program(code, vars(module))


def _search_first(folder: str) -> None:
    if not sys.flags.safe_path:
        sys.path[0] = folder


def _from_spec(spec: ModuleSpec, argv: list[str]) -> Program:
    loader: Any = spec.loader
    code = loader.get_code(spec.name) if hasattr(loader, "get_code") else None
    if code is None:
        raise ImportError(f"{spec.name!r} has no Python code to run")
    return _install(
        code,
        argv,
        __file__=spec.origin,
        __cached__=spec.cached,
        __loader__=loader,
        __package__=spec.parent,
        __spec__=spec,
    )


def from_text(source: str, arguments: list[str]) -> Program:
    _search_first("")
    return _install(compile(source, "<string>", "exec"), ["-c", *arguments], __loader__=BuiltinImporter)


def from_module(name: str, arguments: list[str]) -> Program:
    spec = importlib.util.find_spec(name)
    if spec is None:
        raise ImportError(f"no module named {name!r}")
    if spec.submodule_search_locations is not None:
        return from_module(f"{name}.__main__", arguments)
    return _from_spec(spec, [spec.origin or name, *arguments])


def from_path(name: str, arguments: list[str]) -> Program:
    """Load a script, a bytecode file, or a folder or zip file that has a __main__.py."""
    path = os.path.join(os.getcwd(), name)
    if finder := pkgutil.get_importer(path):
        spec = finder.find_spec("__main__")
        if spec is None:
            raise ImportError(f"{name!r} has no __main__.py")
        sys.path[: not sys.flags.safe_path] = [path]
        return _from_spec(spec, [name, *arguments])
    _search_first(os.path.dirname(os.path.realpath(path)))
    loader = (SourcelessFileLoader if name.endswith(".pyc") else SourceFileLoader)("__main__", path)
    with open(path, "rb") as file:  # the loader would write a cache of a script
        code = loader.get_code("__main__") if name.endswith(".pyc") else compile(file.read(), path, "exec")
    assert code
    return _install(code, [name, *arguments], __file__=path, __cached__=None, __loader__=loader)
