import io
import pickle
import warnings

import numpy as np
import pandas as pd

random = np.random.default_rng(3)
sales = pd.DataFrame({
    "when": pd.date_range("2024-01-01", periods=3000, freq="7h", tz="Europe/Oslo"),
    "shop": random.choice(["north", "south", "øst"], 3000),
    "units": random.integers(1, 20, 3000),
    "price": random.uniform(1, 9, 3000).round(2),
})
sales["total"] = sales.apply(lambda row: row.units * row.price, axis=1)
assert np.allclose(sales.total, sales.units * sales.price)
shops = sales.groupby("shop")
print(shops.agg(units=("units", "sum"), best=("total", "max"), spread=("price", lambda s: s.max() - s.min())))
print(sales.set_index("when").total.resample("QS").sum().round(2).head(3))
print(sales.pivot_table("units", sales.when.dt.dayofweek, "shop", "median"))
rents = pd.DataFrame({"shop": ["north", "øst"], "rent": pd.array([10, None], dtype="Int64")})
print(sales.merge(rents, how="left").rent.isna().sum(), sales.shop.str.upper().value_counts().to_dict())
assert pd.read_csv(io.StringIO(sales.to_csv())).units.equals(sales.units)
assert pickle.loads(pickle.dumps(sales)).equals(sales)
print(sales.head(2).to_json(date_format="iso"), sales.when[100] - pd.Timedelta("36h"), sales.query("units > 18").shape)


def assign(frame, chained):
    if chained:
        frame["units"][0] = 99
    else:
        column = frame["units"]
        column[0] = 99


# pandas tells a temporary from a variable by its count of references.
for chained in [True, False] * 200:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assign(sales, chained)
    assert [warning.category for warning in caught] == [pd.errors.ChainedAssignmentError] * chained
