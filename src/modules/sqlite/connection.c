/* modules/sqlite/connection.c: sqlite3.Connection: opening and closing a database, and its transactions. */
#include "model/type.h"
#include "modules/sqlite/sqlite.h"

connection_object *connection_in_thread(PyObject *object)
{
    connection_object *self = CONNECTION(object);
    if (self->checks_thread && self->thread != PyThread_get_thread_ident())
        return CONNECTION(sqlite_refuse(SQL_PROGRAMMING,
                                        "SQLite objects created in a thread can only be used in that same thread. The "
                                        "object was created in thread id %lu and this is thread id %lu.",
                                        self->thread, PyThread_get_thread_ident()));
    return self;
}

static connection_object *connection_open(PyObject *self)
{
    if (CONNECTION(self)->database)
        return CONNECTION(self);
    return CONNECTION(sqlite_refuse(SQL_PROGRAMMING, CONNECTION(self)->is_initialised
                                                         ? "Cannot operate on a closed database."
                                                         : "Base Connection.__init__ not called."));
}

connection_object *connection_ready(PyObject *self)
{
    return connection_in_thread(self) ? connection_open(self) : NULL;
}

int connection_run(connection_object *self, const char *sql)
{
    sqlite3 *database = self->database;
    return SQL_CALL(self, sqlite3_exec(database, sql, NULL, NULL, NULL)) == SQLITE_OK ? 0
                                                                                      : (sqlite_error(database), -1);
}

static bool in_transaction(connection_object *self) { return !sqlite3_get_autocommit(self->database); }

/* Closing. */

static int close_database(connection_object *self)
{
    if (self->calls_in_progress)
        return error_format(sqlite.errors[SQL_PROGRAMMING], "Cannot close a database while a query is running on it.");
    if (!self->database)
        return 0;
    while (self->blobs.count)
        blob_close(vector_last(&self->blobs));
    int result = self->autocommit == false && in_transaction(self) ? connection_run(self, "ROLLBACK") : 0;
    sqlite3 *database = self->database;
    self->database = NULL;
    sqlite3_trace_v2(database, 0, NULL, NULL);
    sqlite3_progress_handler(database, 0, NULL, NULL);
    sqlite3_set_authorizer(database, NULL, NULL);
    PyDict_Clear(self->statements);
    BLOCKING(sqlite3_close_v2(database));
    return result;
}

BUILTIN_METHOD_NOARGS(Connection, close, "Close the database, without committing.")
{
    if (!CONNECTION(self)->is_initialised)
        return (PyObject *)connection_open(self);
    return connection_in_thread(self) && close_database(CONNECTION(self)) == 0 ? Py_None : NULL;
}

static void connection_finalize(PyObject *self)
{
    if (!CONNECTION(self)->database)
        return;
    PyObject *pending = PyErr_GetRaisedException();
    if (PyErr_ResourceWarning(self, 1, "unclosed database in %R", self) < 0 && PyErr_ExceptionMatches(PyExc_Warning))
        PyErr_FormatUnraisable("Exception ignored while finalizing database connection %R", self);
    PyErr_Clear();
    if (close_database(CONNECTION(self)) < 0)
        PyErr_FormatUnraisable("Exception ignored while closing database %R", self);
    PyErr_SetRaisedException(pending);
}

static int connection_traverse(PyObject *self, visitproc visit, void *arg)
{
    for (int i = 0; i < HOOK_COUNT; i++)
        Py_VISIT(CONNECTION(self)->hooks[i]);
    for (registration *each = LIST_FIRST(&CONNECTION(self)->registrations); each; each = LIST_NEXT(each, link))
        Py_VISIT(each->callable);
    Py_VISIT(CONNECTION(self)->row_factory);
    Py_VISIT(CONNECTION(self)->text_factory);
    return 0;
}

static int connection_clear(PyObject *self)
{
    for (int i = 0; i < HOOK_COUNT; i++)
        Py_CLEAR(CONNECTION(self)->hooks[i]);
    connection_forget_registrations(CONNECTION(self));
    Py_XSETREF(CONNECTION(self)->row_factory, Py_None);
    Py_XSETREF(CONNECTION(self)->text_factory, (PyObject *)&PyUnicode_Type);
    return 0;
}

static void connection_dealloc(PyObject *self)
{
    if (PyObject_CallFinalizerFromDealloc(self) < 0)
        return;
    PyObject_GC_UnTrack(self);
    close_database(CONNECTION(self)); /* a subclass's __del__ may have replaced the finalizer */
    connection_clear(self);
    Py_XDECREF(CONNECTION(self)->statements);
    vector_free(&CONNECTION(self)->blobs);
    Py_TYPE(self)->tp_free(self);
}

/* Opening. */

ARG_KIND(isolation, const char *)
static int arg_convert_isolation(PyObject *value, const char **out, arg_place place)
{
    static const char *const levels[] = {"", "DEFERRED", "IMMEDIATE", "EXCLUSIVE"};
    const char *text;
    if (value != Py_None && !PyUnicode_Check(value))
        return error_format(PyExc_TypeError, "isolation_level must be str or None");
    if (!PyArg_Parse(value, "z", &text))
        return -1;
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        if (!text || !PyOS_stricmp(text, levels[i]))
            return *out = text ? levels[i] : NULL, 0;
    }
    return error_format(PyExc_ValueError, "isolation_level string must be '', 'DEFERRED', 'IMMEDIATE', or 'EXCLUSIVE'");
}

ARG_KIND(autocommit, int)
static int arg_convert_autocommit(PyObject *value, int *out, arg_place place)
{
    if (!PyBool_Check(value) && !(PyLong_Check(value) && PyNumber_AsSsize_t(value, NULL) == LEGACY_TRANSACTION_CONTROL))
        return error_format(PyExc_ValueError, "autocommit must be True, False, or sqlite3.LEGACY_TRANSACTION_CONTROL");
    *out = PyLong_AsInt(value);
    return 0;
}

#define Connection_init_signature(PARAM, MARK) \
    PARAM(path, database)                      \
    PARAM(double, timeout, 5.0)                \
    PARAM(int, detect_types, 0)                \
    PARAM(isolation, isolation_level, "")      \
    PARAM(truth, check_same_thread, True)      \
    PARAM(object, factory, ABSENT)             \
    PARAM(int, cached_statements, 128)         \
    PARAM(truth, uri, False)                   \
    MARK(*)                                    \
    PARAM(autocommit, autocommit, -1)
BUILTIN_INIT(Connection, "An open SQLite database.")
{
    connection_object *connection = CONNECTION(self);
    if (AUDIT("sqlite3.connect", "(O)", args.database.object) < 0 || close_database(connection) < 0 ||
        (!connection->statements && !(connection->statements = PyDict_New())))
        return -1;
    connection->is_initialised = false;
    connection_clear(self);
    sqlite3 *database;
    if (BLOCKING(sqlite3_open_v2(args.database.text, &database,
                                 SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | (args.uri ? SQLITE_OPEN_URI : 0),
                                 NULL)) != SQLITE_OK) {
        sqlite_error(database);
        sqlite3_close_v2(database);
        return -1;
    }
    sqlite3_busy_timeout(database, (int)fmax(0, fmin(args.timeout * 1000, INT_MAX)));
    connection->database = database;
    connection->is_initialised = true;
    connection->checks_thread = args.check_same_thread;
    connection->thread = PyThread_get_thread_ident();
    connection->detect_types = args.detect_types;
    connection->isolation_level = args.isolation_level;
    connection->autocommit = args.autocommit;
    connection->cache_size = args.cached_statements;
    return AUDIT("sqlite3.connect/handle", "O", self) < 0 ? -1
           : args.autocommit == false                     ? connection_run(connection, "BEGIN")
                                                          : 0;
}

static int warn_and_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    return sqlite_warn_of_positions("_sqlite3.Connection", PyTuple_GET_SIZE(args)) < 0
               ? -1
               : Connection_init(self, args, kwargs);
}

/* Transactions. */

static PyObject *end_transaction(PyObject *self, const char *how)
{
    connection_object *connection = connection_ready(self);
    if (!connection ||
        (connection->autocommit != true && (connection->autocommit == false || in_transaction(connection)) &&
         connection_run(connection, how) < 0))
        return NULL;
    return connection->autocommit == false && connection_run(connection, "BEGIN") < 0 ? NULL : Py_None;
}

BUILTIN_METHOD_NOARGS(Connection, commit, "Commit the open transaction, if there is one.")
{
    return end_transaction(self, "COMMIT");
}
BUILTIN_METHOD_NOARGS(Connection, rollback, "Undo the open transaction, if there is one.")
{
    return end_transaction(self, "ROLLBACK");
}
BUILTIN_METHOD_NOARGS(Connection, __enter__, "Return the connection.") { return Py_XNewRef(connection_open(self)); }

#define Connection___exit___signature(PARAM, MARK) \
    PARAM(object, type)                            \
    PARAM(object, value)                           \
    PARAM(object, traceback)                       \
    MARK(/)
BUILTIN_METHOD(Connection, __exit__, "Commit, or roll back if there was an exception or the commit fails.")
{
    if (args.type == Py_None && end_transaction(self, "COMMIT"))
        return Py_False;
    PyObject *failure = PyErr_GetRaisedException();
    end_transaction(self, "ROLLBACK");
    _PyErr_ChainExceptions1(failure);
    return error_occurred() ? NULL : Py_False;
}

static PyObject *get_isolation_level(PyObject *self, void *unused)
{
    return connection_open(self) ? Py_BuildValue("z", CONNECTION(self)->isolation_level) : NULL;
}
static PyObject *get_total_changes(PyObject *self, void *unused)
{
    return connection_open(self) ? PyLong_FromLong(sqlite3_total_changes(CONNECTION(self)->database)) : NULL;
}
static PyObject *get_in_transaction(PyObject *self, void *unused)
{
    return connection_open(self) ? bool_from(in_transaction(CONNECTION(self))) : NULL;
}

static int set_isolation_level(PyObject *self, PyObject *value, void *unused)
{
    if (!value)
        return error_format(PyExc_AttributeError, "cannot delete attribute");
    if (arg_convert_isolation(value, &CONNECTION(self)->isolation_level, (arg_place){0}) < 0)
        return -1;
    return value != Py_None || end_transaction(self, "COMMIT") ? 0 : -1;
}

static PyObject *get_autocommit(PyObject *self, void *unused)
{
    int mode = CONNECTION(self)->autocommit;
    return !connection_ready(self)              ? NULL
           : mode == LEGACY_TRANSACTION_CONTROL ? PyLong_FromLong(mode)
                                                : bool_from(mode);
}

static int set_autocommit(PyObject *self, PyObject *value, void *unused)
{
    connection_object *connection = CONNECTION(self);
    if (!value)
        return error_format(PyExc_AttributeError, "cannot delete autocommit attribute");
    if (arg_convert_autocommit(value, &connection->autocommit, (arg_place){0}) < 0 || !connection_ready(self))
        return -1;
    return connection->autocommit == in_transaction(connection)
               ? connection_run(connection, connection->autocommit ? "COMMIT" : "BEGIN")
               : 0;
}

static PyObject *get_factory(PyObject *self, void *offset)
{
    return Py_NewRef(*(PyObject **)((char *)self + (size_t)offset) ?: Py_None);
}

static int set_factory(PyObject *self, PyObject *value, void *offset)
{
    if (!value)
        return error_format(PyExc_AttributeError, "cannot delete %s attribute",
                            (size_t)offset == offsetof(connection_object, row_factory) ? "row_factory"
                                                                                       : "text_factory");
    Py_XSETREF(*(PyObject **)((char *)self + (size_t)offset), Py_NewRef(value));
    return 0;
}

/* Cursors. */

static PyObject *make_cursor(PyObject *self, PyObject *factory)
{
    OWNED PyObject *cursor =
        connection_ready(self) ? PyObject_CallOneArg(factory ?: (PyObject *)&sqlite_cursor_type, self) : NULL;
    if (cursor && !PyObject_TypeCheck(cursor, &sqlite_cursor_type))
        return PyErr_Format(PyExc_TypeError, "factory must return a cursor, not %T", cursor);
    if (cursor && CONNECTION(self)->row_factory != Py_None &&
        PyObject_GenericSetAttr(cursor, NAME(row_factory), CONNECTION(self)->row_factory) < 0)
        return NULL;
    return ref_take(&cursor);
}

static PyObject *on_new_cursor(PyObject *self, PyObject *method, PyObject *sql, PyObject *parameters)
{
    OWNED PyObject *cursor = make_cursor(self, NULL);
    return cursor ? PyObject_VectorcallMethod(method, (PyObject *[]){cursor, sql, parameters}, parameters ? 3 : 2, NULL)
                  : NULL;
}

#define Connection_cursor_signature(PARAM, MARK) MARK(/) PARAM(object, factory, ABSENT)
BUILTIN_METHOD(Connection, cursor, "Return a new cursor.") { return make_cursor(self, args.factory); }
#define Connection_execute_signature(PARAM, MARK) PARAM(str, sql) PARAM(object, parameters, ABSENT) MARK(/)
BUILTIN_METHOD(Connection, execute, "Run one statement on a new cursor, and return that.")
{
    return on_new_cursor(self, NAME(execute), args.sql, args.parameters);
}
#define Connection_executemany_signature(PARAM, MARK) PARAM(str, sql) PARAM(object, parameters) MARK(/)
BUILTIN_METHOD(Connection, executemany, "Run one statement for each set of parameters, on a new cursor.")
{
    return on_new_cursor(self, NAME(executemany), args.sql, args.parameters);
}
BUILTIN_METHOD_O(Connection, executescript, sql_script, "Run several statements on a new cursor.")
{
    return on_new_cursor(self, NAME(executescript), sql_script, NULL);
}

static PyObject *connection_call(PyObject *self, PyObject *args, PyObject *kwargs)
{
    PyObject *sql;
    return connection_ready(self) && PyArg_ParseTupleAndKeywords(args, kwargs, "U", (char *[]){"", NULL}, &sql)
               ? (PyObject *)statement_new(CONNECTION(self), sql)
               : NULL;
}

BUILTIN_METHOD_NOARGS(Connection, interrupt, "Stop the query that is running, from any thread.")
{
    return connection_open(self) ? (sqlite3_interrupt(CONNECTION(self)->database), Py_None) : NULL;
}

#define Connection_blobopen_signature(PARAM, MARK) \
    PARAM(utf8, table)                             \
    PARAM(utf8, column)                            \
    PARAM(long, rowid)                             \
    MARK(/)                                        \
    MARK(*)                                        \
    PARAM(truth, readonly, False)                  \
    PARAM(utf8, name, "main")
BUILTIN_METHOD(Connection, blobopen, "Open one stored value as a Blob.")
{
    connection_object *connection = connection_ready(self);
    sqlite3_blob *blob;
    if (connection && SQL_CALL(connection, sqlite3_blob_open(connection->database, args.name, args.table, args.column,
                                                             args.rowid, !args.readonly, &blob)) != SQLITE_OK)
        return sqlite_error(connection->database);
    return connection ? blob_new(connection, blob) : NULL;
}

/* Whole databases. */

#define Connection_iterdump_signature(PARAM, MARK) MARK(/) MARK(*) PARAM(object, filter, None)
BUILTIN_METHOD(Connection, iterdump, "Iterate over SQL that would rebuild the database.")
{
    OWNED PyObject *dump = connection_open(self) ? PyImport_ImportModuleAttrString("sqlite3.dump", "_iterdump") : NULL;
    OWNED PyObject *keywords = dump ? PyTuple_Pack(1, NAME(filter)) : NULL;
    return keywords ? PyObject_Vectorcall(dump, (PyObject *[]){self, args.filter}, 1, keywords) : NULL;
}

static void copy_pages(sqlite3_backup *backup, int pages, PyObject *progress, double pause)
{
    for (int result = SQLITE_OK; result == SQLITE_OK || result == SQLITE_BUSY || result == SQLITE_LOCKED;) {
        if (result != SQLITE_OK)
            BLOCKING(sqlite3_sleep((int)fmin(pause * 1000, INT_MAX)));
        result = BLOCKING(sqlite3_backup_step(backup, pages ?: -1));
        OWNED PyObject *answer = progress == Py_None
                                     ? Py_None
                                     : PyObject_CallFunction(progress, "iii", result, sqlite3_backup_remaining(backup),
                                                             sqlite3_backup_pagecount(backup));
        if (!answer || poll_signals() < 0)
            return;
    }
}

#define Connection_backup_signature(PARAM, MARK) \
    MARK(/)                                      \
    PARAM(object, target)                        \
    MARK(*)                                      \
    PARAM(int, pages, -1)                        \
    PARAM(object, progress, None)                \
    PARAM(utf8, name, "main")                    \
    PARAM(double, sleep, 0.25)
BUILTIN_METHOD(Connection, backup, "Copy the database into that of another connection.")
{
    if (!PyObject_TypeCheck(args.target, &sqlite_connection_type))
        return PyErr_Format(PyExc_TypeError, "backup() argument 'target' must be sqlite3.Connection, not %T",
                            args.target);
    connection_object *source = connection_ready(self), *target = source ? connection_open(args.target) : NULL;
    if (!target || target == source)
        return target ? PyErr_Format(PyExc_ValueError, "target cannot be the same connection instance") : NULL;
    if (args.progress != Py_None && !PyCallable_Check(args.progress))
        return PyErr_Format(PyExc_TypeError, "progress argument must be a callable");
    sqlite3_backup *backup = sqlite3_backup_init(target->database, "main", source->database, args.name);
    if (!backup)
        return sqlite_error(target->database);
    source->calls_in_progress++;
    target->calls_in_progress++;
    copy_pages(backup, args.pages, args.progress, args.sleep);
    source->calls_in_progress--;
    target->calls_in_progress--;
    int result = sqlite3_backup_finish(backup);
    return error_occurred() ? NULL : result == SQLITE_OK ? Py_None : sqlite_error(target->database);
}

#define Connection_serialize_signature(PARAM, MARK) MARK(/) MARK(*) PARAM(utf8, name, "main")
BUILTIN_METHOD(Connection, serialize, "Return the bytes that the database's file would hold.")
{
    if (!connection_ready(self))
        return NULL;
    sqlite3_int64 size;
    char *data = (char *)SQL_CALL(CONNECTION(self), sqlite3_serialize(CONNECTION(self)->database, args.name, &size, 0));
    PyObject *bytes = data || size == 0 ? PyBytes_FromStringAndSize(data, size)
                                        : sqlite_refuse(SQL_OPERATIONAL, "unable to serialize '%s'", args.name);
    sqlite3_free(data);
    return bytes;
}

#define Connection_deserialize_signature(PARAM, MARK) PARAM(buffer, data) MARK(/) MARK(*) PARAM(utf8, name, "main")
BUILTIN_METHOD(Connection, deserialize, "Replace the database with one in memory, made from bytes.")
{
    connection_object *connection = connection_ready(self);
    if (!connection)
        return NULL;
    /* Some versions of SQLite do not check this, and free the pages under a statement, blob or backup. */
    if (connection->calls_in_progress || sqlite3_txn_state(connection->database, args.name) > SQLITE_TXN_NONE)
        return sqlite_refuse(SQL_OPERATIONAL, "database is locked");
    unsigned char *copy = sqlite3_malloc64((size_t)args.data.len + 1);
    if (!copy)
        return PyErr_NoMemory();
    memcpy(copy, args.data.buf, (size_t)args.data.len);
    int flags = SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE;
    return SQL_CALL(connection, sqlite3_deserialize(connection->database, args.name, copy, args.data.len, args.data.len,
                                                    flags)) == SQLITE_OK
               ? Py_None
               : sqlite_error(connection->database);
}

/* Settings. */

static PyObject *exchange_limit(PyObject *self, int category, int limit)
{
    int previous = connection_ready(self) ? sqlite3_limit(CONNECTION(self)->database, category, limit) : -1;
    return previous >= 0      ? PyLong_FromLong(previous)
           : error_occurred() ? NULL
                              : sqlite_refuse(SQL_PROGRAMMING, "'category' is out of bounds");
}

#define Connection_setlimit_signature(PARAM, MARK) PARAM(int, category) PARAM(int, limit) MARK(/)
BUILTIN_METHOD(Connection, setlimit, "Set a limit, and return the previous one.")
{
    return exchange_limit(self, args.category, args.limit);
}
#define Connection_getlimit_signature(PARAM, MARK) PARAM(int, category) MARK(/)
BUILTIN_METHOD(Connection, getlimit, "Return a limit.") { return exchange_limit(self, args.category, -1); }

/* Only these options take an int and a pointer to one. */
static PyObject *exchange_option(PyObject *self, int option, int enable)
{
    int current;
    if (!connection_ready(self) || option < SQLITE_DBCONFIG_ENABLE_FKEY || option > SQLITE_DBCONFIG_TRUSTED_SCHEMA)
        return error_occurred() ? NULL : PyErr_Format(PyExc_ValueError, "unknown config 'op': %d", option);
    if (sqlite3_db_config(CONNECTION(self)->database, option, enable, &current) != SQLITE_OK ||
        (enable >= 0 && current != enable))
        return sqlite_refuse(SQL_OPERATIONAL, "Unable to set config");
    return enable < 0 ? bool_from(current) : Py_None;
}

#define Connection_setconfig_signature(PARAM, MARK) PARAM(int, op) PARAM(truth, enable, True) MARK(/)
BUILTIN_METHOD(Connection, setconfig, "Turn an option on or off.")
{
    return exchange_option(self, args.op, args.enable);
}
#define Connection_getconfig_signature(PARAM, MARK) PARAM(int, op) MARK(/)
BUILTIN_METHOD(Connection, getconfig, "Tell whether an option is on.") { return exchange_option(self, args.op, -1); }

#define Connection_enable_load_extension_signature(PARAM, MARK) PARAM(truth, enable) MARK(/)
BUILTIN_METHOD(Connection, enable_load_extension, "Choose whether extensions of SQLite may be loaded.")
{
    if (AUDIT("sqlite3.enable_load_extension", "Op", self, args.enable) < 0 || !connection_ready(self))
        return NULL;
    return sqlite3_enable_load_extension(CONNECTION(self)->database, args.enable) == SQLITE_OK
               ? Py_None
               : sqlite_refuse(SQL_OPERATIONAL, "Error enabling load extension");
}

#define Connection_load_extension_signature(PARAM, MARK) \
    PARAM(utf8, name)                                    \
    MARK(/)                                              \
    MARK(*)                                              \
    PARAM(utf8_or_none, entrypoint, None, NULL)
BUILTIN_METHOD(Connection, load_extension, "Load an extension of SQLite.")
{
    char *message = NULL;
    if (AUDIT("sqlite3.load_extension", "Os", self, args.name) < 0 || !connection_ready(self))
        return NULL;
    if (sqlite3_load_extension(CONNECTION(self)->database, args.name, args.entrypoint, &message) != SQLITE_OK)
        sqlite_refuse(SQL_OPERATIONAL, "%s", message ?: "cannot load the extension");
    sqlite3_free(message);
    return error_occurred() ? NULL : Py_None;
}

static PyObject *get_call_signature(PyObject *self, void *unused) { return STRING("(sql, /)"); }

static PyMethodDef methods[] = {
    BUILTIN_ROW(Connection, close),          BUILTIN_ROW(Connection, commit),
    BUILTIN_ROW(Connection, rollback),       BUILTIN_ROW(Connection, __enter__),
    BUILTIN_ROW(Connection, __exit__),       BUILTIN_ROW(Connection, cursor),
    BUILTIN_ROW(Connection, execute),        BUILTIN_ROW(Connection, executemany),
    BUILTIN_ROW(Connection, executescript),  BUILTIN_ROW(Connection, interrupt),
    BUILTIN_ROW(Connection, blobopen),       BUILTIN_ROW(Connection, iterdump),
    BUILTIN_ROW(Connection, backup),         BUILTIN_ROW(Connection, serialize),
    BUILTIN_ROW(Connection, deserialize),    BUILTIN_ROW(Connection, setlimit),
    BUILTIN_ROW(Connection, getlimit),       BUILTIN_ROW(Connection, setconfig),
    BUILTIN_ROW(Connection, getconfig),      BUILTIN_ROW(Connection, enable_load_extension),
    BUILTIN_ROW(Connection, load_extension), {0},
};

PyTypeObject sqlite_connection_type = {
    TYPE_HEAD("sqlite3.Connection", connection_object),
    .tp_doc = Connection_doc,
    .tp_flags = Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_new = PyType_GenericNew,
    .tp_init = warn_and_init,
    .tp_call = connection_call,
    .tp_finalize = connection_finalize,
    ._tp_traits = TYPE_CLOSES_LAST,
    .tp_dealloc = connection_dealloc,
    .tp_traverse = connection_traverse,
    .tp_clear = connection_clear,
    .tp_methods = methods,
    .tp_getset =
        (PyGetSetDef[]){
            {"__text_signature__", get_call_signature},
            {"isolation_level", get_isolation_level, set_isolation_level},
            {"autocommit", get_autocommit, set_autocommit},
            {"total_changes", get_total_changes},
            {"in_transaction", get_in_transaction},
            {"row_factory", get_factory, set_factory, .closure = (void *)offsetof(connection_object, row_factory)},
            {"text_factory", get_factory, set_factory, .closure = (void *)offsetof(connection_object, text_factory)},
            {0}},
};
