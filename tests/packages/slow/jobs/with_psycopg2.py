"""Talks to the PostgreSQL server whose socket is in the folder given."""

import datetime
import decimal
import sys

import psycopg2
import psycopg2.errors
from psycopg2.extras import Json, execute_values

connection = psycopg2.connect(host=sys.argv[1], port=5432, user="tester", dbname="postgres")
cursor = connection.cursor()
cursor.execute("create temp table sale (id int primary key, name text, cost numeric, made timestamptz, extra jsonb)")
start = datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC)
rows = [(n, f"l'été {n}", decimal.Decimal(n) / 8, start + datetime.timedelta(n), {"n": [n]}) for n in range(3000)]
execute_values(cursor, "insert into sale values %s", [(*row[:4], Json(row[4])) for row in rows])
cursor.execute("select * from sale order by id")
assert cursor.fetchall() == rows
cursor.execute("select sum(cost), max(made) - min(made), %s::bytea from sale", [b"\0\xff"])
total, span, raw = cursor.fetchone()
print(total, span, bytes(raw))
try:
    cursor.execute("insert into sale values (1)")
except psycopg2.errors.UniqueViolation as error:
    print(error.pgcode)
connection.close()
