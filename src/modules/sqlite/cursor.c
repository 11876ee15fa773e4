/* modules/sqlite/cursor.c: sqlite3.Cursor, which runs statements and reads their rows.
 *
 * Invariant: between calls, a cursor has a statement only while a row of it is waiting to be read.
 */
#include "modules/sqlite/sqlite.h"

typedef struct {
    PyObject_HEAD
    connection_object *connection;
    statement_object *statement;
    PyObject *description, *converters, *last_row_id, *row_factory;
    long row_count;
    uint32_t array_size;
    bool is_closed, is_busy;
} cursor_object;

#define CURSOR(object) ((cursor_object *)(object))

PyObject *cursor_description(PyObject *cursor) { return CURSOR(cursor)->description ?: Py_None; }

static void drop_statement(cursor_object *self)
{
    OWNED statement_object *statement = (void *)ref_take(&self->statement);
    if (!statement)
        return;
    bool was_busy = self->is_busy;
    self->is_busy = true; /* stopping midway finalizes aggregates */
    if (sqlite3_stmt_busy(statement->handle))
        SQL_CALL(self->connection, sqlite3_reset(statement->handle));
    else
        sqlite3_reset(statement->handle);
    self->is_busy = was_busy;
    statement->is_in_use = false;
}

static int cursor_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(CURSOR(self)->connection);
    Py_VISIT(CURSOR(self)->converters);
    Py_VISIT(CURSOR(self)->row_factory);
    return 0;
}

static int cursor_clear(PyObject *self)
{
    drop_statement(CURSOR(self));
    Py_CLEAR(CURSOR(self)->connection);
    Py_CLEAR(CURSOR(self)->description);
    Py_CLEAR(CURSOR(self)->converters);
    Py_CLEAR(CURSOR(self)->last_row_id);
    Py_CLEAR(CURSOR(self)->row_factory);
    return 0;
}

static void cursor_dealloc(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    PyObject_ClearWeakRefs(self);
    cursor_clear(self);
    Py_TYPE(self)->tp_free(self);
}

static bool refuses_recursion(PyObject *self)
{
    return CURSOR(self)->is_busy && !sqlite_refuse(SQL_PROGRAMMING, "Recursive use of cursors not allowed.");
}

static cursor_object *cursor_ready(PyObject *self, bool may_be_closed)
{
    if (!CURSOR(self)->connection)
        return CURSOR(sqlite_refuse(SQL_PROGRAMMING, "Base Cursor.__init__ not called."));
    if (CURSOR(self)->is_closed && !may_be_closed)
        return CURSOR(sqlite_refuse(SQL_PROGRAMMING, "Cannot operate on a closed cursor."));
    return !refuses_recursion(self) && connection_ready((PyObject *)CURSOR(self)->connection) ? CURSOR(self) : NULL;
}

#define IS_CONNECTION(value) PyObject_TypeCheck(value, &sqlite_connection_type)
ARG_KIND_CHECKED(connection, IS_CONNECTION, "sqlite3.Connection")

#define Cursor_init_signature(PARAM, MARK) PARAM(connection, connection) MARK(/)
BUILTIN_INIT(Cursor, "Runs SQL on a connection, and reads the rows that result.")
{
    if (refuses_recursion(self) || !connection_in_thread(args.connection))
        return -1;
    cursor_clear(self);
    CURSOR(self)->connection = CONNECTION(Py_NewRef(args.connection));
    CURSOR(self)->row_count = -1;
    CURSOR(self)->array_size = 1;
    return 0;
}

BUILTIN_METHOD_NOARGS(Cursor, close, "Stop using the cursor.")
{
    if (!cursor_ready(self, true))
        return NULL;
    CURSOR(self)->is_closed = true;
    drop_statement(CURSOR(self));
    return Py_None;
}

/* Columns. */

static PyObject *find_converter(const char *name, size_t length)
{
    OWNED PyObject *text = PyUnicode_FromStringAndSize(name, (Py_ssize_t)length);
    OWNED PyObject *key = text ? PyObject_CallMethodNoArgs(text, NAME(upper)) : NULL;
    return key ? PyDict_GetItemWithError(sqlite.converters, key) : NULL;
}

/* By the "[type]" in the column's name, or else by the first word of its declared type. Borrowed; None if there is
 * none. */
static PyObject *converter_of(cursor_object *self, int column, const char *name)
{
    const char *open = self->connection->detect_types & PARSE_COLNAMES ? strchr(name, '[') : NULL,
               *close = open ? strchr(open, ']') : NULL;
    PyObject *converter = close ? find_converter(open + 1, (size_t)(close - open - 1)) : NULL;
    const char *declared = self->connection->detect_types & PARSE_DECLTYPES
                               ? sqlite3_column_decltype(self->statement->handle, column)
                               : NULL;
    if (!converter && declared && !error_occurred())
        converter = find_converter(declared, strcspn(declared, " ("));
    return converter ?: Py_None;
}

static int describe(cursor_object *self)
{
    int count = sqlite3_column_count(self->statement->handle);
    if (count == 0)
        return 0;
    OWNED PyObject *description = PyTuple_New(count);
    OWNED PyObject *converters = description && self->connection->detect_types ? PyTuple_New(count) : NULL;
    for (int i = 0; i < count && !error_occurred(); i++) {
        const char *name = sqlite3_column_name(self->statement->handle, i);
        if (!name)
            return PyErr_NoMemory(), -1;
        size_t length = strcspn(name, self->connection->detect_types & PARSE_COLNAMES ? "[" : "");
        OWNED PyObject *label =
            PyUnicode_FromStringAndSize(name, (Py_ssize_t)length - (name[length] && length && name[length - 1] == ' '));
        PyTuple_SET_ITEM(description, i,
                         label ? PyTuple_Pack(7, label, Py_None, Py_None, Py_None, Py_None, Py_None, Py_None) : NULL);
        if (converters && !error_occurred())
            PyTuple_SET_ITEM(converters, i, Py_NewRef(converter_of(self, i, name)));
    }
    if (error_occurred())
        return -1;
    Py_XSETREF(self->description, ref_take(&description));
    Py_XSETREF(self->converters, ref_take(&converters));
    return 0;
}

static PyObject *column_bytes(sqlite3_stmt *handle, int column)
{
    const char *data = sqlite3_column_blob(handle, column);
    return PyBytes_FromStringAndSize(data ?: "", sqlite3_column_bytes(handle, column));
}

static PyObject *column_value(cursor_object *self, int column)
{
    sqlite3_stmt *handle = self->statement->handle;
    int type = sqlite3_column_type(handle, column);
    PyObject *function = self->converters && column < PyTuple_GET_SIZE(self->converters)
                             ? PyTuple_GET_ITEM(self->converters, column)
                             : Py_None;
    if (type == SQLITE_NULL || (function != Py_None && !sqlite3_column_bytes(handle, column)))
        return Py_None;
    if (function == Py_None && type == SQLITE_TEXT && self->connection->text_factory != (PyObject *)&PyUnicode_Type)
        function = self->connection->text_factory;
    if (function != Py_None) {
        OWNED PyObject *held = Py_NewRef(function);
        OWNED PyObject *bytes = column_bytes(handle, column);
        return bytes ? PyObject_CallOneArg(held, bytes) : NULL;
    }
    if (type != SQLITE_TEXT)
        return type == SQLITE_INTEGER ? PyLong_FromLongLong(sqlite3_column_int64(handle, column))
               : type == SQLITE_FLOAT ? PyFloat_FromDouble(sqlite3_column_double(handle, column))
                                      : column_bytes(handle, column);
    const char *text = (const char *)sqlite3_column_text(handle, column);
    PyObject *value = text ? PyUnicode_DecodeUTF8(text, sqlite3_column_bytes(handle, column), NULL) : PyErr_NoMemory();
    if (!value && error_discard(PyExc_UnicodeDecodeError))
        return sqlite_refuse(SQL_OPERATIONAL, "Could not decode to UTF-8 column '%s' with text '%.200s'",
                             sqlite3_column_name(handle, column), text);
    return value;
}

/* Running. Python code that runs meanwhile may close the connection, but SQLite keeps it until its statements go. */

/* Returns 1 if a row is ready, 0 at the end, or -1. */
static int step(cursor_object *self)
{
    sqlite3_stmt *handle = self->statement->handle;
    if (!connection_ready((PyObject *)self->connection))
        return -1;
    int result = handle ? SQL_CALL(self->connection, sqlite3_step(handle)) : SQLITE_DONE;
    if (result != SQLITE_ROW && result != SQLITE_DONE)
        return sqlite_error(sqlite3_db_handle(handle)), -1;
    if (result == SQLITE_DONE && self->statement->changes_rows)
        self->row_count += sqlite3_changes(sqlite3_db_handle(handle));
    return result == SQLITE_ROW;
}

static int prepare(cursor_object *self, PyObject *sql, bool many)
{
    connection_object *connection = self->connection;
    drop_statement(self);
    Py_CLEAR(self->description);
    Py_CLEAR(self->converters);
    if (!connection_ready((PyObject *)connection) || !(self->statement = statement_for(connection, sql)))
        return -1;
    if (!connection->database) /* another thread has closed it */
        return connection_ready((PyObject *)connection), -1;
    self->row_count = self->statement->changes_rows ? 0 : -1;
    if (many && sqlite3_stmt_readonly(self->statement->handle))
        return error_format(sqlite.errors[SQL_PROGRAMMING], "executemany() can only execute DML statements.");
    if (connection->autocommit != LEGACY_TRANSACTION_CONTROL || !connection->isolation_level ||
        !self->statement->changes_rows || !sqlite3_get_autocommit(connection->database))
        return 0;
    char begin[24];
    snprintf(begin, sizeof begin, "BEGIN %s", connection->isolation_level);
    return connection_run(connection, begin);
}

static int run_once(cursor_object *self, PyObject *parameters)
{
    int has_row = statement_bind(self->statement, parameters) < 0 ? -1 : step(self);
    return has_row < 0 || (!self->description && describe(self) < 0) ? -1 : has_row;
}

static PyObject *finish(cursor_object *self, int has_row)
{
    if (has_row <= 0)
        drop_statement(self);
    if (has_row < 0)
        self->row_count = -1;
    self->is_busy = false;
    return has_row < 0 ? NULL : Py_NewRef(self);
}

#define Cursor_execute_signature(PARAM, MARK)                                      \
    PARAM(str, sql)                                                                \
    PARAM(object, parameters, (), Py_GetConstantBorrowed(Py_CONSTANT_EMPTY_TUPLE)) \
    MARK(/)
BUILTIN_METHOD(Cursor, execute, "Run one statement, and return the cursor.")
{
    cursor_object *cursor = cursor_ready(self, false);
    if (!cursor)
        return NULL;
    cursor->is_busy = true;
    int has_row = prepare(cursor, args.sql, false) < 0 ? -1 : run_once(cursor, args.parameters);
    if (has_row >= 0 && cursor->connection->database)
        Py_XSETREF(cursor->last_row_id, PyLong_FromLongLong(sqlite3_last_insert_rowid(cursor->connection->database)));
    return finish(cursor, error_occurred() ? -1 : has_row);
}

#define Cursor_executemany_signature(PARAM, MARK) PARAM(str, sql) PARAM(object, seq_of_parameters) MARK(/)
BUILTIN_METHOD(Cursor, executemany, "Run one statement for each set of parameters, and return the cursor.")
{
    OWNED PyObject *sets = PyObject_GetIter(args.seq_of_parameters);
    cursor_object *cursor = sets ? cursor_ready(self, false) : NULL;
    if (!cursor)
        return NULL;
    cursor->is_busy = true;
    for (int status = prepare(cursor, args.sql, true); status == 0;) {
        OWNED PyObject *parameters = PyIter_Next(sets);
        status = parameters && poll_signals() == 0 ? run_once(cursor, parameters) : -1;
        while (status > 0)
            status = step(cursor);
        sqlite3_reset(cursor->statement->handle);
    }
    return finish(cursor, error_occurred() ? -1 : 0);
}

#define Cursor_executescript_signature(PARAM, MARK) PARAM(utf8, sql_script) MARK(/)
BUILTIN_METHOD(Cursor, executescript, "Run several statements, and return the cursor.")
{
    if (!cursor_ready(self, false))
        return NULL;
    OWNED connection_object *connection = CONNECTION(Py_NewRef(CURSOR(self)->connection));
    if (strlen(args.sql_script) > (size_t)sqlite3_limit(connection->database, SQLITE_LIMIT_SQL_LENGTH, -1))
        return sqlite_refuse(SQL_DATA, "query string is too large");
    if (connection->autocommit == LEGACY_TRANSACTION_CONTROL && !sqlite3_get_autocommit(connection->database) &&
        connection_run(connection, "COMMIT") < 0)
        return NULL;
    return connection_run(connection, args.sql_script) < 0 ? NULL : Py_NewRef(self);
}

/* Fetching. */

static PyObject *cursor_next(PyObject *object)
{
    cursor_object *self = cursor_ready(object, false);
    if (!self || !self->statement)
        return NULL;
    self->is_busy = true;
    OWNED PyObject *row = PyTuple_New(sqlite3_data_count(self->statement->handle));
    for (int i = 0; row && i < PyTuple_GET_SIZE(row); i++) {
        if (!(PyTuple_GET_ITEM(row, i) = column_value(self, i)))
            Py_CLEAR(row);
    }
    OWNED PyObject *finished = row ? finish(self, step(self)) : NULL;
    self->is_busy = false;
    OWNED PyObject *factory = Py_XNewRef(self->row_factory);
    if (!finished || !factory || factory == Py_None)
        return finished ? ref_take(&row) : NULL;
    return factory == (PyObject *)&sqlite_row_type ? row_new(&sqlite_row_type, cursor_description(object), row)
                                                   : PyObject_Vectorcall(factory, (PyObject *[]){object, row}, 2, NULL);
}

static PyObject *fetch(PyObject *self, size_t most)
{
    OWNED PyObject *rows = PyList_New(0);
    for (; rows && most; most--) {
        OWNED PyObject *row = cursor_next(self);
        if (!row || PyList_Append(rows, row) < 0 || poll_signals() < 0)
            break;
    }
    return error_occurred() ? NULL : ref_take(&rows);
}

BUILTIN_METHOD_NOARGS(Cursor, fetchone, "Return the next row, or None.")
{
    return cursor_next(self) ?: error_occurred() ? NULL : Py_None;
}
BUILTIN_METHOD_NOARGS(Cursor, fetchall, "List the rows that are left.") { return fetch(self, SIZE_MAX); }

#define Cursor_fetchmany_signature(PARAM, MARK) MARK(/) PARAM(object, size, 1, NULL)
BUILTIN_METHOD(Cursor, fetchmany, "List the next rows, by default arraysize of them.")
{
    uint32_t size = CURSOR(self)->array_size;
    return args.size && PyLong_AsUInt32(args.size, &size) < 0 ? NULL : fetch(self, size);
}

BUILTIN_METHOD_O(Cursor, setinputsizes, sizes, "Do nothing; the DB-API requires this method.") { return Py_None; }
#define Cursor_setoutputsize_signature(PARAM, MARK) PARAM(object, size) PARAM(object, column, None) MARK(/)
BUILTIN_METHOD(Cursor, setoutputsize, "Do nothing; the DB-API requires this method.") { return Py_None; }

static PyObject *get_array_size(PyObject *self, void *unused) { return PyLong_FromLong(CURSOR(self)->array_size); }

static int set_array_size(PyObject *self, PyObject *value, void *unused)
{
    return value ? PyLong_AsUInt32(value, &CURSOR(self)->array_size)
                 : error_format(PyExc_AttributeError, "cannot delete arraysize");
}

static PyMethodDef methods[] = {
    BUILTIN_ROW(Cursor, close),         BUILTIN_ROW(Cursor, execute),
    BUILTIN_ROW(Cursor, executemany),   BUILTIN_ROW(Cursor, executescript),
    BUILTIN_ROW(Cursor, fetchone),      BUILTIN_ROW(Cursor, fetchall),
    BUILTIN_ROW(Cursor, fetchmany),     BUILTIN_ROW(Cursor, setinputsizes),
    BUILTIN_ROW(Cursor, setoutputsize), {0},
};

PyTypeObject sqlite_cursor_type = {
    TYPE_HEAD("sqlite3.Cursor", cursor_object),
    .tp_doc = Cursor_doc,
    .tp_flags = Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_MANAGED_WEAKREF,
    .tp_new = PyType_GenericNew,
    .tp_init = Cursor_init,
    .tp_dealloc = cursor_dealloc,
    .tp_traverse = cursor_traverse,
    .tp_clear = cursor_clear,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = cursor_next,
    .tp_methods = methods,
    .tp_members = (PyMemberDef[]){{"connection", _Py_T_OBJECT, offsetof(cursor_object, connection), Py_READONLY},
                                  {"description", _Py_T_OBJECT, offsetof(cursor_object, description), Py_READONLY},
                                  {"lastrowid", _Py_T_OBJECT, offsetof(cursor_object, last_row_id), Py_READONLY},
                                  {"rowcount", Py_T_LONG, offsetof(cursor_object, row_count), Py_READONLY},
                                  {"row_factory", _Py_T_OBJECT, offsetof(cursor_object, row_factory)},
                                  {0}},
    .tp_getset = (PyGetSetDef[]){{"arraysize", get_array_size, set_array_size}, {0}},
};
