/* modules/sqlite/statement.c: prepared statements, their cache, and binding values to them. */
#include "modules/sqlite/sqlite.h"

/* Returns the first character that is no space and in no comment. */
static const char *skip_blank(const char *sql)
{
    for (;;) {
        sql += strspn(sql, " \t\f\n\r");
        if (!strncmp(sql, "--", 2)) {
            sql = strchrnul(sql, '\n');
        } else if (!strncmp(sql, "/*", 2)) {
            const char *end = strstr(sql + 2, "*/");
            sql = end ? end + 2 : "";
        } else {
            return sql;
        }
    }
}

statement_object *statement_new(connection_object *connection, PyObject *sql)
{
    Py_ssize_t size;
    const char *text = PyUnicode_AsUTF8AndSize(sql, &size), *rest;
    if (text && size > sqlite3_limit(connection->database, SQLITE_LIMIT_SQL_LENGTH, -1))
        return (void *)sqlite_refuse(SQL_DATA, "query string is too large");
    if (text && strlen(text) != (size_t)size)
        return (void *)sqlite_refuse(SQL_PROGRAMMING, "the query contains a null character");
    OWNED statement_object *self = text ? (void *)PyType_GenericAlloc(&sqlite_statement_type, 0) : NULL;
    if (!self)
        return NULL;
    if (SQL_CALL(connection, sqlite3_prepare_v2(connection->database, text, (int)size + 1, &self->handle, &rest)) !=
        SQLITE_OK)
        return (void *)sqlite_error(connection->database);
    if (*skip_blank(rest))
        return (void *)sqlite_refuse(SQL_PROGRAMMING, "You can only execute one statement at a time.");
    text = skip_blank(text);
    self->changes_rows = !PyOS_strnicmp(text, "insert", 6) || !PyOS_strnicmp(text, "update", 6) ||
                         !PyOS_strnicmp(text, "delete", 6) || !PyOS_strnicmp(text, "replace", 7);
    return (void *)ref_take(&self);
}

statement_object *statement_for(connection_object *connection, PyObject *given)
{
    OWNED PyObject *sql = PyUnicode_FromObject(given);
    OWNED PyObject *cache = Py_NewRef(connection->statements);
    OWNED statement_object *statement = NULL;
    if (!sql || PyDict_GetItemRef(cache, sql, (PyObject **)&statement) < 0)
        return NULL;
    bool is_cached = statement, is_taken = statement && statement->is_in_use;
    if (!is_cached || is_taken)
        Py_XSETREF(statement, statement_new(connection, sql));
    if (!statement)
        return NULL;
    statement->is_in_use = true; /* now, since another thread may run while the oldest one is freed */
    /* The order of use matters only once the cache is nearly full. */
    if (is_taken || (is_cached && 2 * PyDict_GET_SIZE(cache) < connection->cache_size))
        return (void *)ref_take(&statement);
    if (is_cached && PyDict_DelItem(cache, sql) < 0)
        return NULL;
    PyObject *oldest;
    if (PyDict_SetItem(cache, sql, (PyObject *)statement) < 0 ||
        (PyDict_GET_SIZE(cache) > connection->cache_size && PyDict_Next(cache, &(Py_ssize_t){0}, &oldest, NULL) &&
         PyDict_DelItem(cache, oldest) < 0))
        return NULL;
    return (void *)ref_take(&statement);
}

static void statement_dealloc(PyObject *self)
{
    BLOCKING(sqlite3_finalize(((statement_object *)self)->handle));
    PyObject_Free(self);
}

PyTypeObject sqlite_statement_type = {TYPE_HEAD("sqlite3.Statement", statement_object),
                                      .tp_dealloc = statement_dealloc};

int sql_value_from(PyObject *object, sql_value *value)
{
    int overflow = 0;
    value->view.obj = NULL;
    value->type = 0;
    if (PyLong_Check(object)) {
        value->type = SQLITE_INTEGER;
        value->integer = PyLong_AsLongLongAndOverflow(object, &overflow);
    } else if (PyUnicode_Check(object)) {
        value->type = SQLITE_TEXT;
        value->view.buf = (char *)PyUnicode_AsUTF8AndSize(object, &value->view.len);
    } else if (PyFloat_Check(object)) {
        value->type = SQLITE_FLOAT;
        value->real = PyFloat_AS_DOUBLE(object);
    } else if (object == Py_None) {
        value->type = SQLITE_NULL;
    } else if (PyObject_CheckBuffer(object) && PyObject_GetBuffer(object, &value->view, PyBUF_SIMPLE) == 0) {
        value->type = SQLITE_BLOB;
    }
    if (overflow)
        PyErr_SetString(PyExc_OverflowError, "Python int too large to convert to SQLite INTEGER");
    return error_occurred() ? -1 : value->type;
}

static int bind_one(sqlite3_stmt *handle, int position, PyObject *given)
{
    bool is_plain = PyLong_CheckExact(given) || PyUnicode_CheckExact(given) || PyFloat_CheckExact(given) ||
                    given == Py_None || PyBytes_CheckExact(given);
    OWNED PyObject *object = is_plain && !sqlite.adapts_plain_types
                                 ? Py_NewRef(given)
                                 : sqlite_adapt(given, (PyObject *)&sqlite_protocol_type, given);
    sql_value value;
    int type = object ? sql_value_from(object, &value) : -1, result;
    if (type <= 0)
        return type < 0 ? -1
                        : error_format(sqlite.errors[SQL_PROGRAMMING],
                                       "Error binding parameter %d: type '%s' is not supported", position,
                                       Py_TYPE(object)->tp_name);
    switch (type) {
    case SQLITE_INTEGER: result = sqlite3_bind_int64(handle, position, value.integer); break;
    case SQLITE_FLOAT: result = sqlite3_bind_double(handle, position, value.real); break;
    case SQLITE_TEXT:
        result = sqlite3_bind_text64(handle, position, value.view.buf, (size_t)value.view.len, SQLITE_TRANSIENT,
                                     SQLITE_UTF8);
        break;
    case SQLITE_BLOB:
        result = sqlite3_bind_blob64(handle, position, value.view.buf ?: "", (size_t)value.view.len, SQLITE_TRANSIENT);
        PyBuffer_Release(&value.view);
        break;
    default: result = sqlite3_bind_null(handle, position);
    }
    return result == SQLITE_OK ? 0 : (sqlite_error(sqlite3_db_handle(handle)), -1);
}

int statement_bind(statement_object *self, PyObject *parameters)
{
    int wanted = sqlite3_bind_parameter_count(self->handle);
    bool by_name = PyDict_Check(parameters);
    if (!by_name && !PySequence_Check(parameters))
        return error_format(sqlite.errors[SQL_PROGRAMMING], "parameters are of unsupported type");
    Py_ssize_t given = by_name ? wanted : PySequence_Size(parameters);
    if (given != wanted)
        return given < 0 ? -1
                         : error_format(sqlite.errors[SQL_PROGRAMMING],
                                        "Incorrect number of bindings supplied. The current statement uses %d, and "
                                        "there are %zd supplied.",
                                        wanted, given);
    for (int i = 1; i <= wanted; i++) {
        const char *name = sqlite3_bind_parameter_name(self->handle, i);
        OWNED PyObject *value = NULL;
        if (by_name && !name)
            return error_format(sqlite.errors[SQL_PROGRAMMING],
                                "Binding %d has no name, but you supplied a dictionary (which has only names).", i);
        if (!by_name && name && *name != '?')
            return error_format(sqlite.errors[SQL_PROGRAMMING],
                                "Binding %d ('%s') is a named parameter, but you supplied a sequence which requires "
                                "nameless (qmark) placeholders.",
                                i, name);
        if (!by_name)
            value = PySequence_GetItem(parameters, i - 1);
        else if (PyMapping_GetOptionalItemString(parameters, name + 1, &value) == 0 || error_discard(PyExc_LookupError))
            return error_format(sqlite.errors[SQL_PROGRAMMING], "You did not supply a value for binding parameter :%s.",
                                name + 1);
        if (!value || bind_one(self->handle, i, value) < 0)
            return -1;
    }
    return 0;
}
