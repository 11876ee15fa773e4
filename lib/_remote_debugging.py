"""The names that `python -m asyncio` imports. Its prompt works; its commands that look into other processes do not."""

from typing import NamedTuple


class FrameInfo(NamedTuple):
    filename: str
    lineno: int
    funcname: str


class RemoteUnwinder:
    def __init__(self, pid: int, **options: bool) -> None:
        raise RuntimeError("Krait cannot read the stacks of another process")
