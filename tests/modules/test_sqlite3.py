"""sqlite3: values, transactions, and Python code called from SQL."""

import gc
import sqlite3
import unittest
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from support import krait_only


class Total:
    value = 0

    def step(self, value):
        self.value += value

    def finalize(self):
        return self.value


class DatabaseTest(unittest.TestCase):
    def setUp(self):
        self.db = self.enterContext(closing(sqlite3.connect(":memory:")))
        self.db.executescript("create table t (n unique); insert into t values (1), (2);")

    def column(self, query, db=None):
        return [value for (value,) in (db or self.db).execute(query)]

    def test_values(self):
        values = (None, -(2**63), 1.5, "€\0x", b"\0\xff")
        self.assertEqual(self.db.execute("select ?, ?, ?, ?, ?", values).fetchall(), [values])
        self.assertRaises(OverflowError, self.db.execute, "select ?", [2**63])
        self.assertRaises(sqlite3.ProgrammingError, self.db.execute, "select ?", [object()])

    def test_rows(self):
        self.db.row_factory = sqlite3.Row
        row = self.db.execute("select :a as First, 2 as second", {"a": 1}).fetchone()
        self.assertEqual((row["first"], row[-1], row.keys()), (1, 2, ["First", "second"]))

    def test_failed_transaction_is_undone(self):
        with self.assertRaises(sqlite3.IntegrityError) as caught, self.db:
            self.db.executemany("insert into t values (?)", [[3], [1]])
        self.assertEqual(caught.exception.sqlite_errorname, "SQLITE_CONSTRAINT_UNIQUE")
        self.assertEqual((self.column("select n from t"), self.db.in_transaction), ([1, 2], False))

    def test_callbacks(self):
        self.db.create_function("invert", 1, lambda n: 1 / n)
        self.db.create_aggregate("add_up", 1, Total)
        self.db.create_collation("backwards", lambda a, b: (a < b) - (a > b))
        self.assertEqual(self.column("select add_up(invert(n)) from t"), [1.5])
        self.assertEqual(self.column("select n from t order by cast(n as text) collate backwards"), [2, 1])
        self.assertRaises(sqlite3.OperationalError, self.db.execute, "select invert(0)")

    def test_blob(self):
        self.db.executescript("create table b (data); insert into b values (zeroblob(4));")
        with self.db.blobopen("b", "data", 1) as blob:
            blob[1:3] = b"ab"
            self.assertRaises(ValueError, blob.write, b"too long")
        self.assertEqual(self.column("select data from b"), [b"\0ab\0"])

    def test_backup(self):
        with closing(sqlite3.connect(":memory:")) as copy:
            self.db.backup(copy)
            self.assertEqual(self.column("select n from t", copy), [1, 2])

    @krait_only
    def test_a_database_in_use_is_not_replaced(self):
        image = self.db.serialize()
        self.db.executescript("create table b (v); insert into b values (zeroblob(3));")
        for user in (lambda: self.db.execute("select n from t"), lambda: self.db.blobopen("b", "v", 1)):
            with closing(user()):
                self.assertRaisesRegex(sqlite3.OperationalError, "locked", self.db.deserialize, image)
        with closing(sqlite3.connect(":memory:")) as copy, self.assertRaisesRegex(sqlite3.OperationalError, "locked"):
            self.db.backup(copy, pages=1, progress=lambda *_: self.db.deserialize(image))
        self.db.deserialize(image)
        self.assertEqual(self.column("select name from sqlite_master where type = 'table'"), ["t"])

    def test_an_empty_database_as_bytes(self):
        with closing(sqlite3.connect(":memory:")) as empty:
            self.db.deserialize(empty.serialize())
        self.assertEqual(self.column("select name from sqlite_master"), [])
        self.assertRaises(sqlite3.OperationalError, self.db.serialize, name="absent")

    @krait_only
    def test_a_connection_that_its_callbacks_refer_to_is_collected(self):
        class Database(sqlite3.Connection):
            def __del__(self):
                pass

            def callback(self, *values):
                return 0

        db = Database(":memory:")
        db.create_function("f", 0, db.callback)
        db.create_aggregate("a", 1, db.callback)
        db.create_window_function("w", 1, db.callback)
        db.create_collation("c", db.callback)
        db.unfinished = db.execute("select f() union all select f()")
        self.assertRaises(sqlite3.OperationalError, db.create_function, "f", 0, db.callback)
        self.assertRaises(sqlite3.OperationalError, db.create_collation, "c", db.callback)
        gc.collect()
        self.assertEqual(db.unfinished.fetchone(), (0,))
        gone = weakref.ref(db)
        del db
        gc.collect()
        self.assertIsNone(gone())
        self.assertFalse([each for each in gc.get_objects() if type(each) is Database])

    @krait_only
    def test_threads_do_not_share_a_statement(self):
        db = self.enterContext(closing(sqlite3.connect(":memory:", check_same_thread=False, cached_statements=1)))

        def ask(number):
            return {db.execute(f"select ?, {turn % 2}", [number]).fetchone()[0] for turn in range(1000)}

        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(ask, range(4))), [{0}, {1}, {2}, {3}])

    @krait_only
    def test_a_cursor_is_not_used_while_it_stops(self):
        refused = []

        class Window(Total):
            def finalize(self):
                try:
                    cursor.__init__(cursor.connection)
                except sqlite3.ProgrammingError as error:
                    refused.append(str(error))

            def value(self):
                return 1

            step = inverse = staticmethod(int)

        self.db.create_window_function("w", 1, Window)
        cursor = self.db.execute("select w(n) over (rows 1 preceding) from t")
        cursor.close()
        self.assertEqual(refused, ["Recursive use of cursors not allowed."])

    def test_closed(self):
        cursor = self.db.execute("select n from t")
        self.db.close()
        self.assertRaises(sqlite3.ProgrammingError, cursor.fetchall)

    def test_deprecated_ways_to_pass_arguments(self):
        with self.assertWarnsRegex(DeprecationWarning, "keyword arguments 'name', 'narg' and 'func'"):
            self.db.create_function("twice", 1, func=lambda n: 2 * n)
        self.assertEqual(self.column("select twice(n) from t"), [2, 4])
        with self.assertWarnsRegex(DeprecationWarning, "more than 1 positional argument"):
            sqlite3.Connection(":memory:", 1.0).close()
