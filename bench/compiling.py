"""Compiles, parses, tokenizes and marshals a part of the standard library, and evaluates many short expressions."""

import ast
import io
import marshal
import sysconfig
import tokenize
from pathlib import Path


def main() -> None:
    sources = [path.read_bytes() for path in sorted(Path(sysconfig.get_path("stdlib")).glob("[a-m]*.py"))]
    modules = [compile(source, "<bench>", "exec") for source in sources]
    print(sum(len(marshal.loads(marshal.dumps(module)).co_names) for module in modules))
    print(sum(len(compile(ast.parse(source), "<bench>", "exec").co_names) for source in sources[::3]))
    print(sum(1 for source in sources[::3] for _ in tokenize.tokenize(io.BytesIO(source).readline)))
    print(sum(eval(f"x * {i} + len('{i}')", {"x": 2}) for i in range(20_000)))


main()
