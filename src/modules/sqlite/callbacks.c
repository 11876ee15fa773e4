/* modules/sqlite/callbacks.c: the methods of a connection that have SQLite call Python, and the calls themselves. */
#include "modules/sqlite/sqlite.h"

static registration *registration_new(PyObject *connection, PyObject *callable)
{
    registration *self = PyMem_Malloc(sizeof *self);
    if (!self)
        return (void *)PyErr_NoMemory();
    self->callable = Py_NewRef(callable);
    LIST_INSERT_HEAD(&CONNECTION(connection)->registrations, self, link);
    return self;
}

static void registration_forget(registration *self)
{
    if (self->link.le_prev)
        LIST_REMOVE(self, link);
    self->link.le_prev = NULL;
    Py_SETREF(self->callable, Py_None);
}

static void registration_free(void *self)
{
    IN_PYTHON;
    registration_forget(self);
    PyMem_Free(self);
}

void connection_forget_registrations(connection_object *self)
{
    while (!LIST_EMPTY(&self->registrations))
        registration_forget(LIST_FIRST(&self->registrations));
}

static void report(PyObject *callable)
{
    if (sqlite.shows_callback_errors)
        PyErr_FormatUnraisable("Exception ignored on sqlite3 callback %R", callable);
    PyErr_Clear();
}

/* Functions and aggregates. */

static PyObject *callable_of(sqlite3_context *context)
{
    return ((registration *)sqlite3_user_data(context))->callable;
}

static void fail(sqlite3_context *context, const char *message)
{
    if (PyErr_ExceptionMatches(PyExc_MemoryError))
        sqlite3_result_error_nomem(context);
    else if (PyErr_ExceptionMatches(PyExc_OverflowError))
        sqlite3_result_error_toobig(context);
    else
        sqlite3_result_error(context, message, -1);
    report(callable_of(context));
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
    OWNED PyObject *result = call_with(callable_of(context), count, values);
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
    if (!*instance && !(*instance = PyObject_CallNoArgs(callable_of(context))))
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

/* Hand the result to SQLite, which frees it even if it refuses the function. */
static registration *register_function(PyObject *self, PyObject *callable, int count, const char *parameter)
{
    if (!connection_ready(self))
        return NULL;
    int most = sqlite3_limit(CONNECTION(self)->database, SQLITE_LIMIT_FUNCTION_ARG, -1);
    if (count < -1 || count > most)
        return (void *)sqlite_refuse(SQL_PROGRAMMING, "'%s' must be between -1 and %d, not %d", parameter, most, count);
    return registration_new(self, callable);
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
    registration *data = register_function(self, args.func, args.narg, "narg");
    int flags = SQLITE_UTF8 | (args.deterministic ? SQLITE_DETERMINISTIC : 0);
    if (data && sqlite3_create_function_v2(CONNECTION(self)->database, args.name, args.narg, flags, data, on_function,
                                           NULL, NULL, registration_free) != SQLITE_OK)
        return sqlite_refuse(SQL_OPERATIONAL, "Error creating function");
    return data ? Py_None : NULL;
}

#define Connection_create_aggregate_signature(PARAM, MARK) \
    MARK(/)                                                \
    PARAM(utf8, name)                                      \
    PARAM(int, n_arg)                                      \
    PARAM(object, aggregate_class)
BUILTIN_METHOD(Connection, create_aggregate, "Define an SQL aggregate from a class with step() and finalize().")
{
    registration *data = register_function(self, args.aggregate_class, args.n_arg, "n_arg");
    if (data && sqlite3_create_function_v2(CONNECTION(self)->database, args.name, args.n_arg, SQLITE_UTF8, data, NULL,
                                           on_step, on_final, registration_free) != SQLITE_OK)
        return sqlite_refuse(SQL_OPERATIONAL, "Error creating aggregate");
    return data ? Py_None : NULL;
}

#define Connection_create_window_function_signature(PARAM, MARK) \
    PARAM(utf8, name)                                            \
    PARAM(int, num_params)                                       \
    PARAM(object, aggregate_class)                               \
    MARK(/)
BUILTIN_METHOD(Connection, create_window_function,
               "Define an SQL window function from a class that also has value() and inverse().")
{
    registration *data = register_function(self, args.aggregate_class, args.num_params, "num_params");
    if (!data)
        return NULL;
    sqlite3 *database = CONNECTION(self)->database;
    if (args.aggregate_class == Py_None)
        registration_free(data);
    int result = args.aggregate_class == Py_None
                     ? sqlite3_create_window_function(database, args.name, args.num_params, SQLITE_UTF8, NULL, NULL,
                                                      NULL, NULL, NULL, NULL)
                     : sqlite3_create_window_function(database, args.name, args.num_params, SQLITE_UTF8, data, on_step,
                                                      on_final, on_value, on_inverse, registration_free);
    return result == SQLITE_OK ? Py_None : sqlite_refuse(SQL_PROGRAMMING, "%s", sqlite3_errstr(result));
}

static int on_collate(void *data, int left_size, const void *left, int right_size, const void *right)
{
    IN_PYTHON;
    PyObject *callable = ((registration *)data)->callable;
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
    registration *data = registration_new(self, args.callback);
    if (data && sqlite3_create_collation_v2(CONNECTION(self)->database, args.name, SQLITE_UTF8, data,
                                            removes ? NULL : on_collate, registration_free) != SQLITE_OK) {
        registration_free(data); /* unlike a function, a refused collation stays the caller's */
        return sqlite_error(CONNECTION(self)->database);
    }
    return data ? Py_None : NULL;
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
