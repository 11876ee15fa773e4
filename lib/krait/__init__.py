"""Look inside Krait: types, objects, dispatch, the graph of classes, and where time goes.

`krait -m krait --help` lists the same as commands. Each report is an object whose str() is what its command prints.
"""

from .graphs import graph, svg
from .layout import describe_object, describe_type
from .profiling import Profile
from .tracing import trace

__all__ = ["Profile", "describe_object", "describe_type", "graph", "svg", "trace"]
