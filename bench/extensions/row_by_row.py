"""Prices orders with pandas' apply and map, so that its C code calls back into Python for each row."""

from typing import Any

import numpy as np
import pandas as pd  # type: ignore[import-untyped]

ROWS = 20_000


def price(row: Any) -> float:
    discount = 0.9 if row["units"] > 10 and row["region"] != "west" else 1.0
    return float(row["units"] * row["each"] * discount)


random = np.random.default_rng(2)
orders = pd.DataFrame(
    {
        "customer": random.integers(0, 400, ROWS),
        "region": random.choice(["north", "south", "east", "west"], ROWS),
        "units": random.integers(1, 20, ROWS),
        "each": random.uniform(1, 50, ROWS),
    }
)
orders["total"] = orders.apply(price, axis=1)
orders["band"] = orders["total"].map(lambda total: f"{int(total) // 100 * 100}+")
spreads = orders.groupby("customer")["total"].apply(lambda totals: totals.max() - totals.median())
print(round(spreads.sum(), 2), sum(order.units for order in orders.itertuples() if order.band == "100+"))
