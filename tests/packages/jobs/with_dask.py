"""A scheduler and two workers, each a process of this interpreter, on the loopback interface."""

import contextlib
import subprocess
import sys
import tempfile

import dask.array
import numpy as np
from distributed import Client

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextlib.contextmanager
def running(program, *arguments):
    with subprocess.Popen([sys.executable, "-m", f"distributed.cli.{program}", *LOOPBACK, *arguments]) as process:
        try:
            yield
        finally:
            process.kill()


with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
    meeting = ["--scheduler-file", f"{folder}/scheduler.json"]
    stack.enter_context(running("dask_scheduler", *meeting, "--port", "0"))
    for _ in range(2):
        stack.enter_context(running("dask_worker", *meeting, "--no-nanny", "--nthreads=1", "--local-directory", folder))
    client = stack.enter_context(Client(scheduler_file=meeting[1], timeout=100))
    client.wait_for_workers(2, timeout=100)
    here, workers = sys.implementation.cache_tag, client.run(lambda: sys.implementation.cache_tag)
    assert [*workers.values(), client.run_on_scheduler(lambda: sys.implementation.cache_tag)] == [here] * 3

    offset = 5
    blocks = [client.submit(lambda n: np.arange(n * 1000) + offset, n, workers=[*workers][n % 2]) for n in range(8)]
    total = client.submit(lambda parts: int(np.concatenate(parts).sum()), blocks).result()
    assert total == sum(sum(range(offset, n * 1000 + offset)) for n in range(8))
    grid = np.arange(90_000).reshape(300, 300)
    spread = dask.array.from_array(grid, chunks=100).map_blocks(lambda block: block % 7)
    assert ((spread @ spread.T).compute() == (grid % 7) @ (grid % 7).T).all()
    print(total, repr(client.submit(lambda: 1 / 0).exception()))
