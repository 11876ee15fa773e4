/* modules/sqlite/sqlite.h: the parts of _sqlite3.
 *
 * Invariant: a call into SQLite that can run for long or call back is made without the GIL, and inside SQL_CALL,
 * which keeps the connection from being closed meanwhile. Callbacks take the GIL back.
 */
#pragma once

#include "base/vector.h"
#include "modules/posix/posix.h"

#include <sqlite3.h>
#include <sys/queue.h>

enum { PARSE_DECLTYPES = 1, PARSE_COLNAMES = 2, LEGACY_TRANSACTION_CONTROL = -1 };
enum {
    SQL_ERROR,
    SQL_WARNING,
    SQL_INTERFACE,
    SQL_DATABASE,
    SQL_INTERNAL,
    SQL_OPERATIONAL,
    SQL_PROGRAMMING,
    SQL_INTEGRITY,
    SQL_DATA,
    SQL_NOT_SUPPORTED,
    SQL_ERROR_COUNT
};
enum { HOOK_TRACE, HOOK_PROGRESS, HOOK_AUTHORIZER, HOOK_COUNT };

typedef struct {
    PyObject *errors[SQL_ERROR_COUNT];
    PyObject *adapters, *converters;
    bool adapts_plain_types, shows_callback_errors;
} sqlite_state;
extern sqlite_state sqlite;

/* A function, aggregate or collation. SQLite owns it, and may keep it for longer than the connection lives. */
typedef struct registration {
    PyObject *callable;
    LIST_ENTRY(registration) link; /* le_prev is NULL once the connection has forgotten it */
} registration;

typedef struct {
    PyObject_HEAD
    sqlite3 *database; /* NULL once closed */
    bool is_initialised, checks_thread;
    int detect_types, autocommit, calls_in_progress;
    unsigned long thread;
    const char *isolation_level; /* NULL for None */
    PyObject *statements;        /* SQL text -> statement, the least recently used first */
    Py_ssize_t cache_size;
    PyObject *hooks[HOOK_COUNT];
    LIST_HEAD(, registration) registrations; /* listed so that the collector sees their callables */
    PyObject *row_factory, *text_factory;
    VECTOR(struct blob_object *) blobs; /* those that are open */
} connection_object;

typedef struct {
    PyObject_HEAD
    sqlite3_stmt *handle; /* NULL for empty SQL */
    bool changes_rows, is_in_use;
} statement_object;

extern PyTypeObject sqlite_connection_type, sqlite_cursor_type, sqlite_statement_type, sqlite_row_type,
    sqlite_blob_type, sqlite_protocol_type;
extern PyMethodDef sqlite_callback_methods[];
/* Warns if any argument for opening a database, but the first, comes by position. */
int sqlite_warn_of_positions(const char *function, Py_ssize_t count);

#define CONNECTION(object) ((connection_object *)(object))
#define SQL_CALL(connection, call)               \
    ({                                           \
        (connection)->calls_in_progress++;       \
        __auto_type sql_result = BLOCKING(call); \
        (connection)->calls_in_progress--;       \
        sql_result;                              \
    })

/* module.c: these raise, and return NULL. The first describes the database's last error. */
PyObject *sqlite_error(sqlite3 *database);
#define sqlite_refuse(kind, ...) PyErr_Format(sqlite.errors[kind], __VA_ARGS__)
/* Returns the adapted object; `fallback`, if not NULL, stands in when nothing adapts it. */
PyObject *sqlite_adapt(PyObject *object, PyObject *protocol, PyObject *fallback);

/* connection.c: return the connection, or NULL with an exception if it cannot be used now. */
connection_object *connection_in_thread(PyObject *self);
connection_object *connection_ready(PyObject *self);
int connection_run(connection_object *self, const char *sql);

/* callbacks.c: empties the list of registrations, and leaves None in each. */
void connection_forget_registrations(connection_object *self);

/* statement.c */
statement_object *statement_new(connection_object *connection, PyObject *sql);
/* A statement that no other cursor is using, from the cache if possible, marked as in use. */
statement_object *statement_for(connection_object *connection, PyObject *sql);
int statement_bind(statement_object *self, PyObject *parameters);

/* A Python value in the form that SQLite takes. `view` is in use for a blob. */
typedef struct {
    int type;
    union {
        sqlite3_int64 integer;
        double real;
    };
    Py_buffer view;
} sql_value;
/* Returns 0 with no exception if the type is not supported. */
int sql_value_from(PyObject *object, sql_value *value);

/* row.c */
PyObject *row_new(PyTypeObject *type, PyObject *description, PyObject *values);
PyObject *cursor_description(PyObject *cursor);

/* blob.c */
PyObject *blob_new(connection_object *connection, sqlite3_blob *handle);
void blob_close(struct blob_object *self);
