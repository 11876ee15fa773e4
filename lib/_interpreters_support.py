"""The parts of _interpreters that are easier in Python. Each interpreter imports this when it first needs one."""

import _pickle
import io
import sys
from types import CodeType, FunctionType, ModuleType, SimpleNamespace

# The module in which a receiver runs the sender's script, so that its `if __name__ == "__main__"` part does not run.
STAND_IN = "<fake __main__>"

# In the order of PyInterpreterConfig.
FLAGS = (
    "use_main_obmalloc",
    "allow_fork",
    "allow_exec",
    "allow_threads",
    "allow_daemon_threads",
    "check_multi_interp_extensions",
)
PRESETS = {
    "isolated": ((0, 0, 0, 1, 0, 1), "own"),
    "legacy": ((1, 1, 1, 1, 1, 0), "shared"),
    "empty": ((0,) * 6, "default"),
}


def config_from_flags(*flags: int, gil: str = "shared") -> SimpleNamespace:
    return SimpleNamespace(zip(FLAGS, map(bool, flags), strict=True), gil=gil)


def new_config(name: str = "isolated", /, **overrides: object) -> SimpleNamespace:
    preset = PRESETS.get("isolated" if name in {"", "default"} else name)
    if not preset:
        raise ValueError(f"unsupported config name {name!r}")
    config = config_from_flags(*preset[0], gil=preset[1])
    for key, value in overrides.items():
        if key not in vars(config):
            raise ValueError(f"config has no item {key!r}")
        if not isinstance(value, str if key == "gil" else bool):
            raise TypeError(f"invalid config type: {key}")
        setattr(config, key, value)
    if config.gil not in {"", "default", "shared", "own"}:
        raise ValueError(f"unsupported interpreter config .gil value {config.gil!r}")
    return config


def flags_of_config(config: object) -> tuple[bool, ...]:
    checked = new_config(config or "") if isinstance(config, str | None) else new_config(**vars(config))
    return tuple(getattr(checked, flag) for flag in FLAGS)


def returns_a_value(code: CodeType) -> bool:
    import dis  # which is slow to import, and only functions need
    import itertools

    return any(
        step.opname == "RETURN_VALUE" and (before.opname != "LOAD_CONST" or before.argval is not None)
        for before, step in itertools.pairwise(dis.get_instructions(code))
    )


def code_of_script(script: object) -> CodeType:
    if isinstance(script, str | bytes | bytearray | memoryview):
        return compile(script, "<script>", "exec", dont_inherit=True)
    code = script.__code__ if isinstance(script, FunctionType) else script
    if not isinstance(code, CodeType):
        raise TypeError(f"unsupported script {script!r}")
    takes_any_number = 0x4 | 0x8
    if code.co_argcount or code.co_kwonlyargcount or code.co_flags & takes_any_number:
        raise ValueError("code with args not supported")
    if code.co_freevars:
        raise ValueError("closures not supported")
    if returns_a_value(code):
        raise ValueError("code that returns a value is not a script")
    return code


def call_from(
    namespace: dict[str, object], function: object, args: tuple[object, ...], kwargs: dict[str, object]
) -> object:
    """Make a call as top-level code of the namespace would, and bind no name in it."""
    code = compile("'function'.__call__(*'args', **'kwargs')", "<call>", "eval", dont_inherit=True)
    values = {"function": function, "args": args, "kwargs": kwargs}
    return eval(code.replace(co_consts=tuple(values.get(each, each) for each in code.co_consts)), namespace)


def describe(error: BaseException) -> SimpleNamespace:
    """Return what another interpreter is told of an exception. It holds only plain strings."""
    kind = type(error)
    names = {name: "".join(str(getattr(kind, name))) for name in ("__name__", "__qualname__", "__module__")}
    prefix = "" if kind.__module__ in {"builtins", "__main__"} else f"{kind.__module__}."
    try:
        message = "".join(str(error))
    except BaseException:
        message = "<exception str() failed>"
    formatted = f"{prefix}{kind.__qualname__}: {message}"
    try:
        import traceback

        display = "".join(traceback.format_exception(error)).removesuffix("\n")
    except Exception:  # such as a low recursion limit, or a module that hides one of the library's
        display = formatted
    return SimpleNamespace(type=SimpleNamespace(names), msg=message, formatted=formatted, errdisplay=display)


def find_script() -> str | None:
    """Return the path of the script that defines what this interpreter pickles as part of __main__."""
    path = getattr(sys.modules.get(STAND_IN) or sys.modules.get("__main__"), "__file__", None)
    return path if type(path) is str else None


def load_stand_in(script: str) -> None:
    module = sys.modules[STAND_IN] = ModuleType(STAND_IN)
    module.__file__ = script
    try:
        with io.open_code(script) as file:
            code = compile(file.read(), script, "exec", dont_inherit=True)
        exec(code, vars(module))
    except BaseException:
        del sys.modules[STAND_IN]
        raise


class Receiver(_pickle.Unpickler):
    """Looks for what the sender's script defines in __main__, and then in a second run of that script."""

    script: str | None

    def find_class(self, module: str, name: str, /) -> object:
        if module not in {"__main__", STAND_IN}:
            return super().find_class(module, name)
        main = sys.modules.get("__main__")
        if not self.script or hasattr(main, name.partition(".")[0]) or getattr(main, "__file__", None) == self.script:
            return super().find_class("__main__", name)
        if STAND_IN not in sys.modules:
            load_stand_in(self.script)
        return super().find_class(STAND_IN, name)


def unpickle(data: bytes, script: str | None) -> object:
    receiver = Receiver(io.BytesIO(data))
    receiver.script = script
    return receiver.load()
