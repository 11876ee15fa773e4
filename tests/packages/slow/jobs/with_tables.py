"""polars and pyarrow, with pandas between them."""

import datetime
import decimal
import io

import polars as pl
import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet

start = datetime.datetime(2024, 1, 1)
rows = [
    {"key": "aé€"[n % 3], "n": n, "when": start + datetime.timedelta(hours=n), "cost": decimal.Decimal(n) / 4}
    for n in range(6000)
]
table = pa.Table.from_pylist(rows)
saved = io.BytesIO()
pa.parquet.write_table(table, saved, compression="zstd")
assert pa.parquet.read_table(saved).to_pylist() == rows
assert pa.compute.sum(table["n"]).as_py() == table.to_pandas().n.sum() == 17_997_000

frame = pl.read_parquet(io.BytesIO(saved.getvalue()))
assert frame.to_dicts() == rows and frame.equals(pl.from_arrow(table))
squares = pl.col("n").map_elements(lambda n: pow(n, 2, 1009), pl.Int64)  # called from polars' own threads
summary = frame.lazy().with_columns(square=squares).group_by("key").agg(pl.sum("square"), pl.max("when")).sort("key")
assert summary.collect()["square"].sum() == sum(n * n % 1009 for n in range(6000))
print(summary.collect().rows())
