"""Runs a notebook in an ipykernel process of this interpreter, on the loopback interface."""

import base64
import sys

from jupyter_client import AsyncKernelManager
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

CELLS = [
    "import asyncio, sys, numpy as np, pandas as pd\nprint(sys.implementation.cache_tag)",
    "total = sum(n * n for n in range(100_000))\ntotal",
    "pd.DataFrame({'n': np.arange(3) + total})",
    "await asyncio.sleep(0.01, 'woke')",
    "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([1, 4, 9]);",
    "def fail():\n    return {}['key']\nfail()",
]
notebook = new_notebook(cells=[new_code_cell(source) for source in CELLS])
manager = AsyncKernelManager(kernel_name="python3", ip="127.0.0.1")
NotebookClient(notebook, km=manager, timeout=100, startup_timeout=100, allow_errors=True).execute(cleanup_kc=True)
tag, total, table, woke, chart, failure = (cell.outputs[-1] for cell in notebook.cells)
assert tag.text.strip() == sys.implementation.cache_tag
assert total.data["text/plain"] == "333328333350000" and "<td>333328333350002</td>" in table.data["text/html"]
assert base64.b64decode(chart.data["image/png"]).startswith(b"\x89PNG")
print(woke.data, failure.ename, failure.evalue, len(failure.traceback))
