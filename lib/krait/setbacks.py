"""Says in a Python programmer's terms why the JIT threw code away, or left an instruction to the interpreter."""

import dis
from collections import Counter
from types import CodeType
from typing import Any, NamedTuple

MOST_KINDS = 8  # that compiled code tells apart at one place

SORTS = {
    "NEGATIVE": "negative int",
    "WORD": "int over 60 bits",
    "WORD_BASE": "int over 64 bits",
    "BIG_INT": "int over 64 bits",
    "ASCII": "str",
    "WIDE_STR": "non-ASCII str",
    "DOUBLES": "array('d')",
    "INT32S": "array('i')",
    "UINT8S": "array('B')",
    "UINT32S": "array('I')",
    "LONGS": "array('l')",
    "INT64S": "array('q')",
    "NONE": "None",
    "OTHER": "other classes",
}

CAUSES = {
    "unreached": "this path had not run before; harmless unless it recurs",
    "finalizer": "an object with __del__ or a weak reference dies here; let it die outside the hot loop",
    "frame": "this needs a real frame, so its function is no longer inlined; move it to a function of its own",
    "exception": "this often raises; test for the case first",
    "python": "C code here calls Python code, reads frames or releases the GIL; move it out of the hot loop",
}

CONSTRUCTS = {
    "RAISE_VARARGS": "raise",
    "RERAISE": "raise",
    "LOAD_SPECIAL": "with",
    "CALL_FUNCTION_EX": "a call with * or **",
    "CALL": "this call",
    "CALL_KW": "this call",
    "IMPORT_NAME": "import",
    "IMPORT_FROM": "import",
    "PUSH_EXC_INFO": "handling an exception",
    "CHECK_EXC_MATCH": "handling an exception",
    "POP_EXCEPT": "handling an exception",
    "YIELD_VALUE": "yield",
    "SEND": "await or yield from",
    "FOR_ITER": "this loop",
    "GET_ITER": "this loop",
    "TO_BOOL": "this truth test",
    "COMPARE_OP": "this comparison",
    "CONTAINS_OP": "'in'",
    "STORE_SUBSCR": "assigning an item",
    "UNPACK_SEQUENCE": "unpacking",
    "UNPACK_EX": "unpacking with *",
    "GET_AWAITABLE": "await",
    "END_SEND": "await or yield from",
    "GET_AITER": "async for",
    "GET_ANEXT": "async for",
    "END_ASYNC_FOR": "async for",
    "WITH_EXCEPT_START": "handling an exception",
    "LOAD_BUILD_CLASS": "a class statement",
    "BUILD_INTERPOLATION": "a template string",
    "BUILD_TEMPLATE": "a template string",
    "DELETE_SUBSCR": "deleting an item",
    "MATCH_CLASS": "a class pattern",
    "MATCH_KEYS": "a mapping pattern",
}
# Compiled code ends at these as a matter of course.
ORDINARY_ENDS = {"RETURN_VALUE", "RETURN_GENERATOR"}


class Setback(NamedTuple):
    file: str
    line: int
    function: str
    is_deoptimisation: bool  # or else the instruction was never compiled
    reason: str
    times: int


def _subject(instruction: dis.Instruction) -> str:
    if instruction.opname == "BINARY_OP":
        return f"'{instruction.argrepr}'"
    if instruction.opname.endswith("_ATTR"):
        return f".{instruction.argval}"
    if instruction.opname.endswith(("_NAME", "_GLOBAL")) and instruction.opname not in CONSTRUCTS:
        return f"the variable '{instruction.argval}'"
    return CONSTRUCTS.get(instruction.opname, instruction.opname)


def _guard_reason(instruction: dis.Instruction, is_new: bool, operands: list[list[str]], kinds: int) -> str:
    name, detail, subject = instruction.opname, instruction.argval, _subject(instruction)
    if name == "RETURN_VALUE":
        return "this returned another type than the function's callers were compiled for; return one type if you can"
    if name in ("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL", "STORE_NAME"):
        return f"globals were added or deleted since '{detail}' was looked up; define them before the hot loop"
    if name in ("LOAD_ATTR", "STORE_ATTR", "LOAD_SUPER_ATTR"):
        if kinds > MOST_KINDS:
            return f".{detail} meets over {MOST_KINDS} classes or layouts; split the work by class"
        return (
            f".{detail} met another class or layout, or its class was changed;"
            " set all attributes in __init__, and leave classes alone"
        )
    if name.startswith("CALL"):
        return "this call met another function, or other types of argument; keep to few of each"
    is_arithmetic = name == "BINARY_OP" and instruction.argrepr != "[]"
    if is_arithmetic and any("BIG_INT" in sorts for sorts in operands):
        return f"{subject} met an int too large for a machine word; mask or reduce it sooner, if it need not grow"
    types = [SORTS.get(sort) or sort.lower().replace("_", " ") for sort in max(operands, key=len)]
    if is_new and types == ["int", "negative int"]:
        return f"{subject} met its first negative int; harmless unless it recurs"
    if is_new and len(types) > 1:
        return f"{subject} met a new type, and has now seen {', '.join(types)}; keep each value to one type"
    if is_new and kinds > 1:
        return f"{subject} met another class, or a class that was changed; keep to few classes here"
    return f"{subject} met a rare case, such as an overflow, a missing key or an index out of range; test for it first"


def explain(records: list[tuple[Any, ...]]) -> list[Setback]:
    """Turn the native records into one Setback for each place and reason, in the order in which they first arose."""
    counts: Counter[tuple[str, int, str, bool, str]] = Counter()
    listings: dict[CodeType, dict[int, dis.Instruction]] = {}
    for code, offset, kind, cause, *seen in records:
        if code not in listings:
            listings[code] = {each.offset: each for each in dis.get_instructions(code)}
        instruction = listings[code][offset]
        if kind != "not compiled":
            reason = CAUSES.get(cause) or _guard_reason(instruction, kind == "new case", *seen)
        elif instruction.opname in ORDINARY_ENDS:
            continue
        else:
            reason = f"{_subject(instruction)} runs in the interpreter"
        line = instruction.line_number or code.co_firstlineno
        counts[code.co_filename, line, code.co_qualname, kind != "not compiled", reason] += 1
    return [Setback(*key, times) for key, times in counts.items()]
