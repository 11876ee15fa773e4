/* modules/sqlite/module.c: assembles _sqlite3, and holds its errors, adapters and converters. */
#include "modules/library.h"
#include "modules/sqlite/sqlite.h"
#include "runtime/interpreters.h"

// clang-format off
#define sqlite_functions(X) \
    X(sqlite3_aggregate_context) X(sqlite3_backup_finish) X(sqlite3_backup_init) X(sqlite3_backup_pagecount) \
    X(sqlite3_backup_remaining) X(sqlite3_backup_step) X(sqlite3_bind_blob64) X(sqlite3_bind_double) \
    X(sqlite3_bind_int64) X(sqlite3_bind_null) X(sqlite3_bind_parameter_count) X(sqlite3_bind_parameter_name) \
    X(sqlite3_bind_text64) X(sqlite3_blob_bytes) X(sqlite3_blob_close) X(sqlite3_blob_open) X(sqlite3_blob_read) \
    X(sqlite3_blob_write) X(sqlite3_busy_timeout) X(sqlite3_changes) X(sqlite3_close_v2) X(sqlite3_column_blob) \
    X(sqlite3_column_bytes) X(sqlite3_column_count) X(sqlite3_column_decltype) X(sqlite3_column_double) \
    X(sqlite3_column_int64) X(sqlite3_column_name) X(sqlite3_column_text) X(sqlite3_column_type) X(sqlite3_complete) \
    X(sqlite3_create_collation_v2) X(sqlite3_create_function_v2) X(sqlite3_create_window_function) \
    X(sqlite3_data_count) X(sqlite3_db_config) X(sqlite3_db_handle) X(sqlite3_deserialize) \
    X(sqlite3_enable_load_extension) X(sqlite3_errmsg) X(sqlite3_errstr) X(sqlite3_exec) X(sqlite3_expanded_sql) \
    X(sqlite3_extended_errcode) X(sqlite3_finalize) X(sqlite3_free) X(sqlite3_get_autocommit) X(sqlite3_interrupt) \
    X(sqlite3_last_insert_rowid) X(sqlite3_libversion) X(sqlite3_limit) X(sqlite3_load_extension) \
    X(sqlite3_malloc64) X(sqlite3_open_v2) X(sqlite3_prepare_v2) X(sqlite3_progress_handler) X(sqlite3_reset) \
    X(sqlite3_result_blob64) X(sqlite3_result_double) X(sqlite3_result_error) X(sqlite3_result_error_nomem) \
    X(sqlite3_result_error_toobig) X(sqlite3_result_int64) X(sqlite3_result_null) X(sqlite3_result_text64) \
    X(sqlite3_serialize) X(sqlite3_set_authorizer) X(sqlite3_sleep) X(sqlite3_step) X(sqlite3_stmt_busy) \
    X(sqlite3_stmt_readonly) X(sqlite3_threadsafe) X(sqlite3_total_changes) X(sqlite3_trace_v2) X(sqlite3_txn_state) \
    X(sqlite3_user_data) X(sqlite3_value_blob) X(sqlite3_value_bytes) X(sqlite3_value_double) X(sqlite3_value_int64) \
    X(sqlite3_value_text) X(sqlite3_value_type)
// clang-format on
DELAYED_LIBRARY(sqlite, "libsqlite3.so.0");

sqlite_state sqlite;
PER_INTERPRETER_ONCE_IMPORTED(adapters, sqlite.adapters);
PER_INTERPRETER_ONCE_IMPORTED(converters, sqlite.converters);

static const int_constant result_codes[] = {
    CONSTANT(SQLITE_ABORT),
    CONSTANT(SQLITE_ABORT_ROLLBACK),
    CONSTANT(SQLITE_AUTH),
    CONSTANT(SQLITE_AUTH_USER),
    CONSTANT(SQLITE_BUSY),
    CONSTANT(SQLITE_BUSY_RECOVERY),
    CONSTANT(SQLITE_BUSY_SNAPSHOT),
    CONSTANT(SQLITE_BUSY_TIMEOUT),
    CONSTANT(SQLITE_CANTOPEN),
    CONSTANT(SQLITE_CANTOPEN_CONVPATH),
    CONSTANT(SQLITE_CANTOPEN_DIRTYWAL),
    CONSTANT(SQLITE_CANTOPEN_FULLPATH),
    CONSTANT(SQLITE_CANTOPEN_ISDIR),
    CONSTANT(SQLITE_CANTOPEN_NOTEMPDIR),
    CONSTANT(SQLITE_CANTOPEN_SYMLINK),
    CONSTANT(SQLITE_CONSTRAINT),
    CONSTANT(SQLITE_CONSTRAINT_CHECK),
    CONSTANT(SQLITE_CONSTRAINT_COMMITHOOK),
    CONSTANT(SQLITE_CONSTRAINT_FOREIGNKEY),
    CONSTANT(SQLITE_CONSTRAINT_FUNCTION),
    CONSTANT(SQLITE_CONSTRAINT_NOTNULL),
    CONSTANT(SQLITE_CONSTRAINT_PINNED),
    CONSTANT(SQLITE_CONSTRAINT_PRIMARYKEY),
    CONSTANT(SQLITE_CONSTRAINT_ROWID),
    CONSTANT(SQLITE_CONSTRAINT_TRIGGER),
    CONSTANT(SQLITE_CONSTRAINT_UNIQUE),
    CONSTANT(SQLITE_CONSTRAINT_VTAB),
    CONSTANT(SQLITE_CORRUPT),
    CONSTANT(SQLITE_CORRUPT_INDEX),
    CONSTANT(SQLITE_CORRUPT_SEQUENCE),
    CONSTANT(SQLITE_CORRUPT_VTAB),
    CONSTANT(SQLITE_DONE),
    CONSTANT(SQLITE_EMPTY),
    CONSTANT(SQLITE_ERROR),
    CONSTANT(SQLITE_ERROR_MISSING_COLLSEQ),
    CONSTANT(SQLITE_ERROR_RETRY),
    CONSTANT(SQLITE_ERROR_SNAPSHOT),
    CONSTANT(SQLITE_FORMAT),
    CONSTANT(SQLITE_FULL),
    CONSTANT(SQLITE_INTERNAL),
    CONSTANT(SQLITE_INTERRUPT),
    CONSTANT(SQLITE_IOERR),
    CONSTANT(SQLITE_IOERR_ACCESS),
    CONSTANT(SQLITE_IOERR_AUTH),
    CONSTANT(SQLITE_IOERR_BEGIN_ATOMIC),
    CONSTANT(SQLITE_IOERR_BLOCKED),
    CONSTANT(SQLITE_IOERR_CHECKRESERVEDLOCK),
    CONSTANT(SQLITE_IOERR_CLOSE),
    CONSTANT(SQLITE_IOERR_COMMIT_ATOMIC),
    CONSTANT(SQLITE_IOERR_CONVPATH),
    CONSTANT(SQLITE_IOERR_CORRUPTFS),
    CONSTANT(SQLITE_IOERR_DATA),
    CONSTANT(SQLITE_IOERR_DELETE),
    CONSTANT(SQLITE_IOERR_DELETE_NOENT),
    CONSTANT(SQLITE_IOERR_DIR_CLOSE),
    CONSTANT(SQLITE_IOERR_DIR_FSYNC),
    CONSTANT(SQLITE_IOERR_FSTAT),
    CONSTANT(SQLITE_IOERR_FSYNC),
    CONSTANT(SQLITE_IOERR_GETTEMPPATH),
    CONSTANT(SQLITE_IOERR_LOCK),
    CONSTANT(SQLITE_IOERR_MMAP),
    CONSTANT(SQLITE_IOERR_NOMEM),
    CONSTANT(SQLITE_IOERR_RDLOCK),
    CONSTANT(SQLITE_IOERR_READ),
    CONSTANT(SQLITE_IOERR_ROLLBACK_ATOMIC),
    CONSTANT(SQLITE_IOERR_SEEK),
    CONSTANT(SQLITE_IOERR_SHMLOCK),
    CONSTANT(SQLITE_IOERR_SHMMAP),
    CONSTANT(SQLITE_IOERR_SHMOPEN),
    CONSTANT(SQLITE_IOERR_SHMSIZE),
    CONSTANT(SQLITE_IOERR_SHORT_READ),
    CONSTANT(SQLITE_IOERR_TRUNCATE),
    CONSTANT(SQLITE_IOERR_UNLOCK),
    CONSTANT(SQLITE_IOERR_VNODE),
    CONSTANT(SQLITE_IOERR_WRITE),
    CONSTANT(SQLITE_LOCKED),
    CONSTANT(SQLITE_LOCKED_SHAREDCACHE),
    CONSTANT(SQLITE_LOCKED_VTAB),
    CONSTANT(SQLITE_MISMATCH),
    CONSTANT(SQLITE_MISUSE),
    CONSTANT(SQLITE_NOLFS),
    CONSTANT(SQLITE_NOMEM),
    CONSTANT(SQLITE_NOTADB),
    CONSTANT(SQLITE_NOTFOUND),
    CONSTANT(SQLITE_NOTICE),
    CONSTANT(SQLITE_NOTICE_RECOVER_ROLLBACK),
    CONSTANT(SQLITE_NOTICE_RECOVER_WAL),
    CONSTANT(SQLITE_OK),
    CONSTANT(SQLITE_OK_LOAD_PERMANENTLY),
    CONSTANT(SQLITE_OK_SYMLINK),
    CONSTANT(SQLITE_PERM),
    CONSTANT(SQLITE_PROTOCOL),
    CONSTANT(SQLITE_RANGE),
    CONSTANT(SQLITE_READONLY),
    CONSTANT(SQLITE_READONLY_CANTINIT),
    CONSTANT(SQLITE_READONLY_CANTLOCK),
    CONSTANT(SQLITE_READONLY_DBMOVED),
    CONSTANT(SQLITE_READONLY_DIRECTORY),
    CONSTANT(SQLITE_READONLY_RECOVERY),
    CONSTANT(SQLITE_READONLY_ROLLBACK),
    CONSTANT(SQLITE_ROW),
    CONSTANT(SQLITE_SCHEMA),
    CONSTANT(SQLITE_TOOBIG),
    CONSTANT(SQLITE_WARNING),
    CONSTANT(SQLITE_WARNING_AUTOINDEX),
};

static const int_constant constants[] = {
    CONSTANT(PARSE_DECLTYPES),
    CONSTANT(PARSE_COLNAMES),
    CONSTANT(LEGACY_TRANSACTION_CONTROL),
    CONSTANT(SQLITE_ALTER_TABLE),
    CONSTANT(SQLITE_ANALYZE),
    CONSTANT(SQLITE_ATTACH),
    CONSTANT(SQLITE_CREATE_INDEX),
    CONSTANT(SQLITE_CREATE_TABLE),
    CONSTANT(SQLITE_CREATE_TEMP_INDEX),
    CONSTANT(SQLITE_CREATE_TEMP_TABLE),
    CONSTANT(SQLITE_CREATE_TEMP_TRIGGER),
    CONSTANT(SQLITE_CREATE_TEMP_VIEW),
    CONSTANT(SQLITE_CREATE_TRIGGER),
    CONSTANT(SQLITE_CREATE_VIEW),
    CONSTANT(SQLITE_CREATE_VTABLE),
    CONSTANT(SQLITE_DBCONFIG_DEFENSIVE),
    CONSTANT(SQLITE_DBCONFIG_DQS_DDL),
    CONSTANT(SQLITE_DBCONFIG_DQS_DML),
    CONSTANT(SQLITE_DBCONFIG_ENABLE_FKEY),
    CONSTANT(SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER),
    CONSTANT(SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION),
    CONSTANT(SQLITE_DBCONFIG_ENABLE_QPSG),
    CONSTANT(SQLITE_DBCONFIG_ENABLE_TRIGGER),
    CONSTANT(SQLITE_DBCONFIG_ENABLE_VIEW),
    CONSTANT(SQLITE_DBCONFIG_LEGACY_ALTER_TABLE),
    CONSTANT(SQLITE_DBCONFIG_LEGACY_FILE_FORMAT),
    CONSTANT(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE),
    CONSTANT(SQLITE_DBCONFIG_RESET_DATABASE),
    CONSTANT(SQLITE_DBCONFIG_TRIGGER_EQP),
    CONSTANT(SQLITE_DBCONFIG_TRUSTED_SCHEMA),
    CONSTANT(SQLITE_DBCONFIG_WRITABLE_SCHEMA),
    CONSTANT(SQLITE_DELETE),
    CONSTANT(SQLITE_DENY),
    CONSTANT(SQLITE_DETACH),
    CONSTANT(SQLITE_DROP_INDEX),
    CONSTANT(SQLITE_DROP_TABLE),
    CONSTANT(SQLITE_DROP_TEMP_INDEX),
    CONSTANT(SQLITE_DROP_TEMP_TABLE),
    CONSTANT(SQLITE_DROP_TEMP_TRIGGER),
    CONSTANT(SQLITE_DROP_TEMP_VIEW),
    CONSTANT(SQLITE_DROP_TRIGGER),
    CONSTANT(SQLITE_DROP_VIEW),
    CONSTANT(SQLITE_DROP_VTABLE),
    CONSTANT(SQLITE_FUNCTION),
    CONSTANT(SQLITE_IGNORE),
    CONSTANT(SQLITE_INSERT),
    CONSTANT(SQLITE_LIMIT_ATTACHED),
    CONSTANT(SQLITE_LIMIT_COLUMN),
    CONSTANT(SQLITE_LIMIT_COMPOUND_SELECT),
    CONSTANT(SQLITE_LIMIT_EXPR_DEPTH),
    CONSTANT(SQLITE_LIMIT_FUNCTION_ARG),
    CONSTANT(SQLITE_LIMIT_LENGTH),
    CONSTANT(SQLITE_LIMIT_LIKE_PATTERN_LENGTH),
    CONSTANT(SQLITE_LIMIT_SQL_LENGTH),
    CONSTANT(SQLITE_LIMIT_TRIGGER_DEPTH),
    CONSTANT(SQLITE_LIMIT_VARIABLE_NUMBER),
    CONSTANT(SQLITE_LIMIT_VDBE_OP),
    CONSTANT(SQLITE_LIMIT_WORKER_THREADS),
    CONSTANT(SQLITE_PRAGMA),
    CONSTANT(SQLITE_READ),
    CONSTANT(SQLITE_RECURSIVE),
    CONSTANT(SQLITE_REINDEX),
    CONSTANT(SQLITE_SAVEPOINT),
    CONSTANT(SQLITE_SELECT),
    CONSTANT(SQLITE_TRANSACTION),
    CONSTANT(SQLITE_UPDATE),
};

static int error_kind(int code)
{
    switch (code & 0xff) {
    case SQLITE_INTERNAL:
    case SQLITE_NOTFOUND: return SQL_INTERNAL;
    case SQLITE_ERROR:
    case SQLITE_PERM:
    case SQLITE_ABORT:
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_READONLY:
    case SQLITE_INTERRUPT:
    case SQLITE_IOERR:
    case SQLITE_FULL:
    case SQLITE_CANTOPEN:
    case SQLITE_PROTOCOL:
    case SQLITE_EMPTY:
    case SQLITE_SCHEMA: return SQL_OPERATIONAL;
    case SQLITE_TOOBIG: return SQL_DATA;
    case SQLITE_CONSTRAINT:
    case SQLITE_MISMATCH: return SQL_INTEGRITY;
    case SQLITE_MISUSE:
    case SQLITE_RANGE: return SQL_INTERFACE;
    default: return SQL_DATABASE;
    }
}

PyObject *sqlite_error(sqlite3 *database)
{
    int code = sqlite3_extended_errcode(database);
    if (code == SQLITE_NOMEM)
        return PyErr_NoMemory();
    const char *name = "unknown";
    for (size_t i = 0; i < COUNT_OF(result_codes); i++)
        name = result_codes[i].value == code ? result_codes[i].name : name;
    OWNED PyObject *error = PyObject_CallFunction(sqlite.errors[error_kind(code)], "N",
                                                  PyUnicode_FromFormat("%s", sqlite3_errmsg(database)));
    OWNED PyObject *details =
        error ? Py_BuildValue("{si ss}", "sqlite_errorcode", code, "sqlite_errorname", name) : NULL;
    if (details && PyObject_GenericSetDict(error, details, NULL) == 0)
        error_raise(ref_take(&error));
    return NULL;
}

/* Returns NULL with no exception if `asked` has no such method, or declines. */
static PyObject *ask(PyObject *asked, PyObject *method_name, PyObject *argument)
{
    OWNED PyObject *method = NULL;
    PyObject *answer =
        PyObject_GetOptionalAttr(asked, method_name, &method) > 0 ? PyObject_CallOneArg(method, argument) : NULL;
    if (method && !answer)
        error_discard(PyExc_TypeError);
    return answer == Py_None ? NULL : answer;
}

PyObject *sqlite_adapt(PyObject *object, PyObject *protocol, PyObject *fallback)
{
    OWNED PyObject *key = PyTuple_Pack(2, Py_TYPE(object), protocol);
    OWNED PyObject *adapter = NULL;
    if (!key || PyDict_GetItemRef(sqlite.adapters, key, &adapter) != 0)
        return adapter ? PyObject_CallOneArg(adapter, object) : NULL;
    PyObject *adapted = ask(protocol, NAME(__adapt__), object);
    if (!adapted && !error_occurred())
        adapted = ask(object, NAME(__conform__), protocol);
    return adapted || error_occurred() ? adapted
           : fallback                  ? Py_NewRef(fallback)
                                       : sqlite_refuse(SQL_PROGRAMMING, "can't adapt");
}

#define sqlite_adapt_signature(PARAM, MARK) \
    PARAM(object, obj)                      \
    PARAM(object, proto, ABSENT)            \
    PARAM(object, alt, ABSENT)              \
    MARK(/)
BUILTIN_FUNCTION(sqlite, adapt, "Turn an object into a value that SQLite can store.")
{
    return sqlite_adapt(args.obj, args.proto ?: (PyObject *)&sqlite_protocol_type, args.alt);
}

#define sqlite_register_adapter_signature(PARAM, MARK) PARAM(object, type) PARAM(object, adapter) MARK(/)
BUILTIN_FUNCTION(sqlite, register_adapter, "Have objects of a type passed through a function before they are stored.")
{
    PyTypeObject *type = (PyTypeObject *)args.type;
    sqlite.adapts_plain_types |= type == &PyLong_Type || type == &PyFloat_Type || type == &PyUnicode_Type ||
                                 type == &PyByteArray_Type || type == &PyBytes_Type || type == Py_TYPE(Py_None);
    OWNED PyObject *key = PyTuple_Pack(2, type, &sqlite_protocol_type);
    return key && PyDict_SetItem(sqlite.adapters, key, args.adapter) == 0 ? Py_None : NULL;
}

#define sqlite_register_converter_signature(PARAM, MARK) PARAM(str, typename) PARAM(object, converter) MARK(/)
BUILTIN_FUNCTION(sqlite, register_converter, "Have the bytes of columns of a declared type passed through a function.")
{
    OWNED PyObject *name = PyObject_CallMethodNoArgs(args.typename, NAME(upper));
    return name && PyDict_SetItem(sqlite.converters, name, args.converter) == 0 ? Py_None : NULL;
}

#define sqlite_enable_callback_tracebacks_signature(PARAM, MARK) PARAM(truth, enable) MARK(/)
BUILTIN_FUNCTION(sqlite, enable_callback_tracebacks, "Choose whether exceptions in callbacks are shown.")
{
    return sqlite.shows_callback_errors = args.enable, Py_None;
}
#define sqlite_complete_statement_signature(PARAM, MARK) MARK(/) PARAM(utf8, statement)
BUILTIN_FUNCTION(sqlite, complete_statement, "Tell whether the text ends with a whole SQL statement.")
{
    return bool_from(sqlite3_complete(args.statement));
}

int sqlite_warn_of_positions(const char *function, Py_ssize_t count)
{
    if (count <= 1 || count > 8)
        return 0;
    return PyErr_WarnFormat(PyExc_DeprecationWarning, 1,
                            "Passing more than 1 positional argument to %s() is deprecated. Parameters 'timeout', "
                            "'detect_types', 'isolation_level', 'check_same_thread', 'factory', 'cached_statements' "
                            "and 'uri' will become keyword-only parameters in Python 3.15.",
                            function);
}

BUILTIN_FUNCTION_RAW(
    sqlite, connect,
    "/, database, timeout=5.0, detect_types=0, isolation_level='', check_same_thread=True, factory=ConnectionType, "
    "cached_statements=128, uri=False, *, autocommit=sqlite3.LEGACY_TRANSACTION_CONTROL",
    "Open a database, and return a connection to it.")
{
    enum { FACTORY = 5 };
    if (sqlite_warn_of_positions("sqlite3.connect", argc) < 0)
        return NULL;
    PyObject *factory = argc > FACTORY ? argv[FACTORY] : (PyObject *)&sqlite_connection_type;
    for (Py_ssize_t i = 0; kwnames && i < PyTuple_GET_SIZE(kwnames); i++)
        factory = PyUnicode_EqualToUTF8(PyTuple_GET_ITEM(kwnames, i), "factory") ? argv[argc + i] : factory;
    return PyObject_Vectorcall(factory, argv, (size_t)argc, kwnames);
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(sqlite, adapt),
    BUILTIN_ROW(sqlite, register_adapter),
    BUILTIN_ROW(sqlite, register_converter),
    BUILTIN_ROW(sqlite, enable_callback_tracebacks),
    BUILTIN_ROW(sqlite, complete_statement),
    BUILTIN_ROW(sqlite, connect),
    {0},
};

PyTypeObject sqlite_protocol_type = {
    TYPE_HEAD("sqlite3.PrepareProtocol", PyObject),
    .tp_doc = "What is passed to __conform__ to ask for a value that SQLite can store.",
    .tp_new = PyType_GenericNew,
};

static int add_errors(PyObject *module)
{
    static const char *const names[] = {
        "sqlite3.Error",         "sqlite3.Warning",          "sqlite3.InterfaceError",   "sqlite3.DatabaseError",
        "sqlite3.InternalError", "sqlite3.OperationalError", "sqlite3.ProgrammingError", "sqlite3.IntegrityError",
        "sqlite3.DataError",     "sqlite3.NotSupportedError"};
    for (int i = 0; i < SQL_ERROR_COUNT; i++) {
        PyObject *base =
            i <= SQL_WARNING ? PyExc_Exception : sqlite.errors[i <= SQL_DATABASE ? SQL_ERROR : SQL_DATABASE];
        if ((!sqlite.errors[i] && !(sqlite.errors[i] = PyErr_NewException(names[i], base, NULL))) ||
            PyModule_AddType(module, (PyTypeObject *)sqlite.errors[i]) < 0 ||
            PyDict_SetItemString(sqlite_connection_type.tp_dict, strchr(names[i], '.') + 1, sqlite.errors[i]) < 0)
            return -1;
    }
    return 0;
}

static int sqlite_exec(PyObject *module)
{
    PyTypeObject *types[] = {&sqlite_connection_type, &sqlite_cursor_type, &sqlite_row_type, &sqlite_blob_type,
                             &sqlite_protocol_type};
    if (library_load(&sqlite_library) < 0 || PyType_Ready(&sqlite_statement_type) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (PyModule_AddType(module, types[i]) < 0)
            return -1;
    }
    if (type_add_methods(&sqlite_connection_type, sqlite_callback_methods) < 0)
        return -1;
    OWNED PyObject *adapters = PyDict_New(), *converters = PyDict_New();
    if (!adapters || !converters)
        return -1;
    Py_XSETREF(sqlite.adapters, ref_take(&adapters));
    Py_XSETREF(sqlite.converters, ref_take(&converters));
    OWNED PyObject *rest =
        Py_BuildValue("{sO sO ss si}", "adapters", sqlite.adapters, "converters", sqlite.converters, "sqlite_version",
                      sqlite3_libversion(), "threadsafety", (int[]){0, 3, 1}[sqlite3_threadsafe()]);
    if (!rest || add_errors(module) < 0 || module_add_constants(module, constants) < 0 ||
        module_add_constants(module, result_codes) < 0)
        return -1;
    return PyDict_Update(PyModule_GetDict(module), rest);
}

DEFINE_MODULE(_sqlite3, "The native side of the sqlite3 module.", functions, sqlite_exec);
