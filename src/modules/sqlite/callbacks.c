/* modules/sqlite/callbacks.c: the methods of a connection that have SQLite call Python, and the calls themselves. */
#include "modules/sqlite/sqlite.h"

static void release_callable(void *callable)
{
    IN_PYTHON;
    Py_DECREF(callable);
}

static void report(PyObject *callable)
{
    if (sqlite.shows_callback_errors)
        PyErr_FormatUnraisable("Exception ignored on sqlite3 callback %R", callable);
    PyErr_Clear();
}

/* Functions and aggregates. */

static void fail(sqlite3_context *context, const char *message)
{
    if (PyErr_ExceptionMatches(PyExc_MemoryError))
        sqlite3_result_error_nomem(context);
    else if (PyErr_ExceptionMatches(PyExc_OverflowError))
        sqlite3_result_error_toobig(context);
    else
        sqlite3_result_error(context, message, -1);
    report(sqlite3_user_data(context));
}

static PyObject *object_from(sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER || type == SQLITE_FLOAT || type == SQLITE_NULL)
        return type == SQLITE_NULL    ? Py_None
               : type == SQLITE_FLOAT ? PyFloat_FromDouble(sqlite3_value_double(value))
                                      : PyLong_FromLongLong(sqlite3_value_int64(value));
    const char *data = (type == SQLITE_TEXT ? sqlite3_value_text(value) : sqlite3_value_blob(value)) ?: "";
    return (type == SQLITE_TEXT ? PyUnicode_FromStringAndSize : PyBytes_FromStringAndSize)(data,
                                                                                           sqlite3_value_bytes(value));
}

static PyObject *call_with(PyObject *callable, int count, sqlite3_value **values)
{
    OWNED PyObject *arguments = PyTuple_New(count);
    for (int i = 0; arguments && i < count; i++) {
        if (!(PyTuple_GET_ITEM(arguments, i) = object_from(values[i])))
            return NULL;
    }
    return arguments ? PyObject_Call(callable, arguments, NULL) : NULL;
}

static int set_result(sqlite3_context *context, PyObject *result)
{
    sql_value value;
    switch (result ? sql_value_from(result, &value) : -1) {
    case SQLITE_INTEGER: sqlite3_result_int64(context, value.integer); return 0;
    case SQLITE_FLOAT: sqlite3_result_double(context, value.real); return 0;
    case SQLITE_NULL: sqlite3_result_null(context); return 0;
    case SQLITE_TEXT:
        sqlite3_result_text64(context, value.view.buf, (size_t)value.view.len, SQLITE_TRANSIENT, SQLITE_UTF8);
        return 0;
    case SQLITE_BLOB:
        sqlite3_result_blob64(context, value.view.buf ?: "", (size_t)value.view.len, SQLITE_TRANSIENT);
        PyBuffer_Release(&value.view);
        return 0;
    case 0:
        return error_format(sqlite.errors[SQL_PROGRAMMING],
                            "User-defined functions cannot return '%s' values to SQLite", Py_TYPE(result)->tp_name);
    default: return -1;
    }
}

static void on_function(sqlite3_context *context, int count, sqlite3_value **values)
{
    IN_PYTHON;
    OWNED PyObject *result = call_with(sqlite3_user_data(context), count, values);
    if (set_result(context, result) < 0)
        fail(context, "user-defined function raised exception");
}

/* Calls a method of the aggregate's instance, which is made on first use. `count` is -1 for one that gives the result.
 */
static void call_aggregate(sqlite3_context *context, const char *name, int count, sqlite3_value **values)
{
    PyObject **instance = sqlite3_aggregate_context(context, sizeof(void *));
    if (!instance)
        return sqlite3_result_error_nomem(context);
    if (!*instance && !(*instance = PyObject_CallNoArgs(sqlite3_user_data(context))))
        return fail(context, "user-defined aggregate's '__init__' method raised error");
    OWNED PyObject *method = PyObject_GetAttrString(*instance, name);
    OWNED PyObject *result = method ? call_with(method, Py_MAX(count, 0), values) : NULL;
    if (!result || (count < 0 && set_result(context, result) < 0)) {
        char message[80];
        snprintf(message, sizeof message, "user-defined aggregate's '%s' method %s", name,
                 method ? "raised error" : "not defined");
        fail(context, message);
    }
}

static void on_step(sqlite3_context *context, int count, sqlite3_value **values)
{
    IN_PYTHON;
    call_aggregate(context, "step", count, values);
}

static void on_inverse(sqlite3_context *context, int count, sqlite3_value **values)
{
    IN_PYTHON;
    call_aggregate(context, "inverse", count, values);
}

static void on_value(sqlite3_context *context)
{
    IN_PYTHON;
    call_aggregate(context, "value", -1, NULL);
}

static void on_final(sqlite3_context *context)
{
    IN_PYTHON;
    PyObject **instance = sqlite3_aggregate_context(context, 0);
    if (instance && *instance) {
        call_aggregate(context, "finalize", -1, NULL);
        Py_CLEAR(*instance);
    }
}

static sqlite3 *database_for_function(PyObject *self, int count, const char *parameter)
{
    if (!connection_ready(self))
        return NULL;
    int most = sqlite3_limit(CONNECTION(self)->database, SQLITE_LIMIT_FUNCTION_ARG, -1);
    if (count < -1 || count > most)
        return (void *)sqlite_refuse(SQL_PROGRAMMING, "'%s' must be between -1 and %d, not %d", parameter, most, count);
    return CONNECTION(self)->database;
}

#define Connection_create_function_signature(PARAM, MARK) \
    MARK(/)                                               \
    PARAM(utf8, name)                                     \
    PARAM(int, narg)                                      \
    PARAM(object, func)                                   \
    MARK(*)                                               \
    PARAM(truth, deterministic, False)
BUILTIN_METHOD(Connection, create_function, "Define an SQL function.")
{
    sqlite3 *database = database_for_function(self, args.narg, "narg");
    int flags = SQLITE_UTF8 | (args.deterministic ? SQLITE_DETERMINISTIC : 0);
    if (database && sqlite3_create_function_v2(database, args.name, args.narg, flags, Py_NewRef(args.func), on_function,
                                               NULL, NULL, release_callable) != SQLITE_OK)
        return sqlite_refuse(SQL_OPERATIONAL, "Error creating function");
    return database ? Py_None : NULL;
}

#define Connection_create_aggregate_signature(PARAM, MARK) \
    MARK(/)                                                \
    PARAM(utf8, name)                                      \
    PARAM(int, n_arg)                                      \
    PARAM(object, aggregate_class)
BUILTIN_METHOD(Connection, create_aggregate, "Define an SQL aggregate from a class with step() and finalize().")
{
    sqlite3 *database = database_for_function(self, args.n_arg, "n_arg");
    if (database &&
        sqlite3_create_function_v2(database, args.name, args.n_arg, SQLITE_UTF8, Py_NewRef(args.aggregate_class), NULL,
                                   on_step, on_final, release_callable) != SQLITE_OK)
        return sqlite_refuse(SQL_OPERATIONAL, "Error creating aggregate");
    return database ? Py_None : NULL;
}

#define Connection_create_window_function_signature(PARAM, MARK) \
    PARAM(utf8, name)                                            \
    PARAM(int, num_params)                                       \
    PARAM(object, aggregate_class)                               \
    MARK(/)
BUILTIN_METHOD(Connection, create_window_function,
               "Define an SQL window function from a class that also has value() and inverse().")
{
    sqlite3 *database = database_for_function(self, args.num_params, "num_params");
    if (!database)
        return NULL;
    int result = args.aggregate_class == Py_None
                     ? sqlite3_create_window_function(database, args.name, args.num_params, SQLITE_UTF8, NULL, NULL,
                                                      NULL, NULL, NULL, NULL)
                     : sqlite3_create_window_function(database, args.name, args.num_params, SQLITE_UTF8,
                                                      Py_NewRef(args.aggregate_class), on_step, on_final, on_value,
                                                      on_inverse, release_callable);
    return result == SQLITE_OK ? Py_None : sqlite_refuse(SQL_PROGRAMMING, "%s", sqlite3_errstr(result));
}

static int on_collate(void *callable, int left_size, const void *left, int right_size, const void *right)
{
    IN_PYTHON;
    OWNED PyObject *result =
        PyObject_CallFunction(callable, "s#s#", left ?: "", (Py_ssize_t)left_size, right ?: "", (Py_ssize_t)right_size);
    Py_ssize_t order = result ? PyNumber_AsSsize_t(result, NULL) : 0;
    if (error_occurred())
        return report(callable), 0;
    return (order > 0) - (order < 0);
}

#define Connection_create_collation_signature(PARAM, MARK) PARAM(utf8, name) PARAM(object, callback) MARK(/)
BUILTIN_METHOD(Connection, create_collation,
               "Define an order of text from a comparison function, or remove it with None.")
{
    bool removes = args.callback == Py_None;
    if (!connection_ready(self) || (!removes && !PyCallable_Check(args.callback)))
        return error_occurred() ? NULL : PyErr_Format(PyExc_TypeError, "parameter must be callable");
    if (sqlite3_create_collation_v2(CONNECTION(self)->database, args.name, SQLITE_UTF8, args.callback,
                                    removes ? NULL : on_collate, release_callable) != SQLITE_OK)
        return sqlite_error(CONNECTION(self)->database);
    Py_INCREF(args.callback);
    return Py_None;
}

/* Hooks, which the connection itself holds. It removes them before it lets go of the database. */

static PyObject *hook_of(void *connection, int which)
{
    return Py_NewRef(CONNECTION(connection)->hooks[which] ?: Py_None);
}

static int on_trace(unsigned event, void *connection, void *statement, void *sql)
{
    IN_PYTHON;
    OWNED PyObject *hook = hook_of(connection, HOOK_TRACE);
    char *expanded = sqlite3_expanded_sql(statement);
    if (!expanded) {
        sqlite_refuse(SQL_DATA, "Expanded SQL string exceeds the maximum string length");
        report(hook);
    }
    OWNED PyObject *result = PyObject_CallFunction(hook, "s", expanded ?: sql);
    sqlite3_free(expanded);
    if (!result)
        report(hook);
    return 0;
}

static int on_progress(void *connection)
{
    IN_PYTHON;
    OWNED PyObject *hook = hook_of(connection, HOOK_PROGRESS);
    OWNED PyObject *result = PyObject_CallNoArgs(hook);
    int stops = result ? PyObject_IsTrue(result) : -1;
    if (stops < 0)
        report(hook);
    return stops;
}

static int on_authorize(void *connection, int action, const char *first, const char *second, const char *database,
                        const char *trigger)
{
    IN_PYTHON;
    OWNED PyObject *hook = hook_of(connection, HOOK_AUTHORIZER);
    OWNED PyObject *result = PyObject_CallFunction(hook, "issss", action, first, second, database, trigger);
    int verdict = result && PyLong_Check(result) ? PyLong_AsInt(result) : SQLITE_DENY;
    return error_occurred() ? (report(hook), SQLITE_DENY) : verdict;
}

static PyObject *keep_hook(PyObject *self, int which, PyObject *hook)
{
    Py_XSETREF(CONNECTION(self)->hooks[which], Py_NewRef(hook));
    return Py_None;
}

#define Connection_set_trace_callback_signature(PARAM, MARK) MARK(/) PARAM(object, trace_callback)
BUILTIN_METHOD(Connection, set_trace_callback, "Have a function called with each statement that runs.")
{
    if (!connection_ready(self))
        return NULL;
    sqlite3_trace_v2(CONNECTION(self)->database, SQLITE_TRACE_STMT, args.trace_callback == Py_None ? NULL : on_trace,
                     self);
    return keep_hook(self, HOOK_TRACE, args.trace_callback);
}

#define Connection_set_progress_handler_signature(PARAM, MARK) MARK(/) PARAM(object, progress_handler) PARAM(int, n)
BUILTIN_METHOD(Connection, set_progress_handler,
               "Have a function called every n instructions; a true result stops the query.")
{
    if (!connection_ready(self))
        return NULL;
    sqlite3_progress_handler(CONNECTION(self)->database, args.n, args.progress_handler == Py_None ? NULL : on_progress,
                             self);
    return keep_hook(self, HOOK_PROGRESS, args.progress_handler);
}

#define Connection_set_authorizer_signature(PARAM, MARK) MARK(/) PARAM(object, authorizer_callback)
BUILTIN_METHOD(Connection, set_authorizer, "Have a function allow or deny each action of a statement.")
{
    if (!connection_ready(self))
        return NULL;
    sqlite3_set_authorizer(CONNECTION(self)->database, args.authorizer_callback == Py_None ? NULL : on_authorize, self);
    return keep_hook(self, HOOK_AUTHORIZER, args.authorizer_callback);
}

/* Defines warning_NAME, which is the method but warns if any of its first `count` arguments comes by keyword. */
#define DEPRECATE_KEYWORDS(name, count, names)                                                                         \
    static PyObject *warning_##name(PyObject *self, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)         \
    {                                                                                                                  \
        const char *plural = (count) > 1 ? "s" : "";                                                                   \
        if (kwnames && argc < (count) &&                                                                               \
            PyErr_WarnFormat(PyExc_DeprecationWarning, 1,                                                              \
                             "Passing keyword argument%s " names " to _sqlite3.Connection." #name "() is deprecated. " \
                             "Parameter%s " names " will become positional-only in Python 3.15.",                      \
                             plural, plural) < 0)                                                                      \
            return NULL;                                                                                               \
        return builtin_Connection_##name##_entry(self, argv, argc, kwnames);                                           \
    }
DEPRECATE_KEYWORDS(create_function, 3, "'name', 'narg' and 'func'")
DEPRECATE_KEYWORDS(create_aggregate, 3, "'name', 'n_arg' and 'aggregate_class'")
DEPRECATE_KEYWORDS(set_trace_callback, 1, "'trace_callback'")
DEPRECATE_KEYWORDS(set_progress_handler, 1, "'progress_handler'")
DEPRECATE_KEYWORDS(set_authorizer, 1, "'authorizer_callback'")

// clang-format off
#define WARNING_ROW(name) {#name, _PyCFunction_CAST(warning_##name), builtin_Connection_##name##_flags, builtin_Connection_##name##_doc}
// clang-format on

PyMethodDef sqlite_callback_methods[] = {
    WARNING_ROW(create_function),
    WARNING_ROW(create_aggregate),
    BUILTIN_ROW(Connection, create_window_function),
    BUILTIN_ROW(Connection, create_collation),
    WARNING_ROW(set_trace_callback),
    WARNING_ROW(set_progress_handler),
    WARNING_ROW(set_authorizer),
    {0},
};
