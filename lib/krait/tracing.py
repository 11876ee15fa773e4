"""Dispatch as it happens: bytecodes, the slot functions that they call, and the Python code that those call."""

import dis
import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType, FunctionType, MethodType
from typing import Any, NamedTuple

import _krait

from .names import printable, type_name
from .symbols import function_name

DEFAULT_LIMIT = 100_000
TOOLS = (3, 4)  # those that sys.monitoring reserves for nothing


class Step(NamedTuple):
    level: int
    text: str


@dataclass
class Trace:
    steps: list[Step]
    is_cut_short: bool
    error: BaseException | None  # what the code raised

    def __str__(self) -> str:
        lines = ["  " * step.level + printable(step.text) for step in self.steps]
        if self.is_cut_short:
            lines.append(f"(stopped tracing after {len(self.steps)} steps)")
        if self.error is not None:
            lines.append(f"(raised {type_name(type(self.error))})")
        return "\n".join(lines)


def _all_types() -> list[type]:
    found: list[type] = [object]
    seen = {id(object)}
    for each in found:  # which grows
        fresh = [subclass for subclass in type.__subclasses__(each) if id(subclass) not in seen]
        seen.update(map(id, fresh))
        found += fresh
    return found


def _bytecodes(code: CodeType) -> dict[int, str]:
    """Give the text for each offset, and at -1 for the start of the code."""
    texts = {-1: f"{code.co_qualname} ({code.co_filename}:{code.co_firstlineno})"}
    for each in dis.get_instructions(code):
        detail = f"<code {each.argval.co_qualname}>" if isinstance(each.argval, CodeType) else each.argrepr[:60]
        texts[each.offset] = f"{each.opname} {detail or ('' if each.arg is None else each.arg)}".rstrip()
    return texts


def _steps(events: list[tuple[Any, ...]]) -> list[Step]:
    steps = []
    listings: dict[int, dict[int, str]] = {}  # by identity: equal code may come from different files
    for level, what, *details in events:
        if isinstance(what, CodeType):
            if id(what) not in listings:
                listings[id(what)] = _bytecodes(what)
            text = listings[id(what)][details[0]]
        else:
            address, arguments, result = details
            text = f"{what}: {function_name(address)}({arguments})" + (f" -> {result}" if result else "")
        steps.append(Step(level, text))
    return steps


def trace(
    target: str | CodeType | Callable[[], object], namespace: dict[str, Any] | None = None, limit: int = DEFAULT_LIMIT
) -> Trace:
    """Run source text or code in `namespace`, or call a Python function, and record up to `limit` steps."""
    run: Callable[[], object]
    if isinstance(target, str | CodeType):
        code = compile(target, "<string>", "exec") if isinstance(target, str) else target
        run = functools.partial(exec, code, {"__name__": "__main__"} if namespace is None else namespace)
    elif isinstance(target, FunctionType | MethodType):
        run = target
    else:
        raise TypeError(f"expected source text, code or a Python function, not {type_name(type(target))}")
    if limit < 1:
        raise ValueError("the limit must be at least 1")
    monitoring, kinds = sys.monitoring, sys.monitoring.events
    tool = next((each for each in TOOLS if monitoring.get_tool(each) is None), None)
    if tool is None:
        raise RuntimeError("tracing needs sys.monitoring's tool 3 or 4, and both are in use")
    error = None
    _krait.start_trace(_all_types(), limit)
    try:
        monitoring.use_tool_id(tool, "krait")
        monitoring.register_callback(tool, kinds.INSTRUCTION, _krait.on_instruction)
        monitoring.register_callback(tool, kinds.PY_START, _krait.on_start)
        monitoring.register_callback(tool, kinds.PY_RESUME, _krait.on_start)
        monitoring.register_callback(tool, kinds.PY_THROW, _krait.on_start)
        monitoring.set_events(tool, kinds.INSTRUCTION | kinds.PY_START | kinds.PY_RESUME | kinds.PY_THROW)
        run()
    except BaseException as raised:
        error = raised
    finally:
        events, is_cut_short = _krait.stop_trace()
        monitoring.free_tool_id(tool)
    return Trace(_steps(events), is_cut_short, error)
