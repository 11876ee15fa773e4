/* modules/sqlite/blob.c: sqlite3.Blob, one stored value read and written in place. */
#include "modules/sqlite/sqlite.h"

typedef struct blob_object {
    PyObject_HEAD
    connection_object *connection;
    sqlite3_blob *handle; /* NULL once closed */
    int position, size;
} blob_object;

#define BLOB(object) ((blob_object *)(object))

PyObject *blob_new(connection_object *connection, sqlite3_blob *handle)
{
    OWNED blob_object *self = BLOB(PyType_GenericAlloc(&sqlite_blob_type, 0));
    if (!self || !vector_push(&connection->blobs, self)) {
        sqlite3_blob_close(handle);
        return PyErr_NoMemory();
    }
    *self = (blob_object){self->ob_base, CONNECTION(Py_NewRef(connection)), handle, 0, sqlite3_blob_bytes(handle)};
    return ref_take(&self);
}

void blob_close(blob_object *self)
{
    sqlite3_blob *handle = self->handle;
    if (!handle)
        return;
    self->handle = NULL;
    VECTOR_EACH(open, &self->connection->blobs) {
        if (*open == self) {
            *open = vector_pop(&self->connection->blobs);
            break;
        }
    }
    sqlite3_blob_close(handle);
}

static int blob_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(BLOB(self)->connection);
    return 0;
}

static void blob_dealloc(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    PyObject_ClearWeakRefs(self);
    blob_close(BLOB(self));
    Py_XDECREF(BLOB(self)->connection);
    PyObject_GC_Del(self);
}

static blob_object *blob_ready(PyObject *self)
{
    if (!connection_ready((PyObject *)BLOB(self)->connection))
        return NULL;
    return BLOB(self)->handle ? BLOB(self) : BLOB(sqlite_refuse(SQL_PROGRAMMING, "Cannot operate on a closed blob."));
}

static PyObject *read_at(PyObject *self, Py_ssize_t start, Py_ssize_t count)
{
    OWNED PyObject *bytes = blob_ready(self) ? PyBytes_FromStringAndSize(NULL, count) : NULL;
    if (bytes && sqlite3_blob_read(BLOB(self)->handle, PyBytes_AS_STRING(bytes), (int)count, (int)start) != SQLITE_OK)
        return sqlite_error(BLOB(self)->connection->database);
    return ref_take(&bytes);
}

static int write_at(PyObject *self, Py_ssize_t start, const void *data, Py_ssize_t count)
{
    if (!blob_ready(self))
        return -1;
    if (count > BLOB(self)->size - start)
        return error_format(PyExc_ValueError, "data longer than blob length");
    return sqlite3_blob_write(BLOB(self)->handle, data, (int)count, (int)start) == SQLITE_OK
               ? 0
               : (sqlite_error(BLOB(self)->connection->database), -1);
}

BUILTIN_METHOD_NOARGS(Blob, close, "Close the blob.")
{
    return connection_ready((PyObject *)BLOB(self)->connection) ? (blob_close(BLOB(self)), Py_None) : NULL;
}
BUILTIN_METHOD_NOARGS(Blob, __enter__, "Return the blob.") { return Py_XNewRef(blob_ready(self)); }
BUILTIN_METHOD_VARIADIC(Blob, __exit__, "*exc_info", "Close the blob.")
{
    return blob_ready(self) ? (blob_close(BLOB(self)), Py_False) : NULL;
}
BUILTIN_METHOD_NOARGS(Blob, tell, "Return the position.")
{
    return blob_ready(self) ? PyLong_FromLong(BLOB(self)->position) : NULL;
}

#define Blob_read_signature(PARAM, MARK) PARAM(int, length, -1) MARK(/)
BUILTIN_METHOD(Blob, read, "Read up to length bytes, by default all that are left.")
{
    int left = BLOB(self)->size - BLOB(self)->position, count = args.length < 0 ? left : Py_MIN(args.length, left);
    PyObject *bytes = read_at(self, BLOB(self)->position, count);
    BLOB(self)->position += bytes ? count : 0;
    return bytes;
}

#define Blob_write_signature(PARAM, MARK) PARAM(buffer, data) MARK(/)
BUILTIN_METHOD(Blob, write, "Write bytes at the position; a blob cannot grow.")
{
    if (write_at(self, BLOB(self)->position, args.data.buf, args.data.len) < 0)
        return NULL;
    BLOB(self)->position += (int)args.data.len;
    return Py_None;
}

#define Blob_seek_signature(PARAM, MARK) PARAM(int, offset) PARAM(int, origin, 0) MARK(/)
BUILTIN_METHOD(Blob, seek, "Move the position.")
{
    blob_object *blob = blob_ready(self);
    if (!blob || args.origin < SEEK_SET || args.origin > SEEK_END)
        return blob ? PyErr_Format(PyExc_ValueError, "'origin' should be os.SEEK_SET, os.SEEK_CUR, or os.SEEK_END")
                    : NULL;
    long position = (long)args.offset + (args.origin == SEEK_SET   ? 0
                                         : args.origin == SEEK_CUR ? blob->position
                                                                   : blob->size);
    if (position > INT_MAX)
        return PyErr_Format(PyExc_OverflowError, "seek offset results in overflow");
    if (position < 0 || position > blob->size)
        return PyErr_Format(PyExc_ValueError, "offset out of blob range");
    blob->position = (int)position;
    return Py_None;
}

static Py_ssize_t blob_length(PyObject *self) { return blob_ready(self) ? BLOB(self)->size : -1; }

/* The bytes that a key picks: `count` of them, `step` apart from `first`, inside the `span` that begins at `start`. */
typedef struct {
    Py_ssize_t start, span, first, step, count;
} blob_pick;

static int pick_from(PyObject *self, PyObject *key, blob_pick *pick)
{
    Py_ssize_t size = blob_length(self), start, stop, step = 1, count = 1;
    if (size < 0)
        return -1;
    if (PyIndex_Check(key)) {
        start = PyNumber_AsSsize_t(key, PyExc_IndexError);
        start += start < 0 ? size : 0;
        if (error_occurred() || start < 0 || start >= size)
            return error_occurred() ? -1 : error_format(PyExc_IndexError, "Blob index out of range");
    } else if (!PySlice_Check(key)) {
        return error_format(PyExc_TypeError, "Blob indices must be integers");
    } else if (PySlice_GetIndicesEx(key, size, &start, &stop, &step, &count) < 0) {
        return -1;
    }
    Py_ssize_t last = start + (count - 1) * step, low = Py_MIN(start, last);
    *pick = count ? (blob_pick){low, Py_ABS(last - start) + 1, start - low, step, count} : (blob_pick){.step = 1};
    return 0;
}

static PyObject *blob_subscript(PyObject *self, PyObject *key)
{
    blob_pick pick;
    OWNED PyObject *span = pick_from(self, key, &pick) < 0 ? NULL : read_at(self, pick.start, pick.span);
    if (span && !PySlice_Check(key))
        return PyLong_FromLong((uint8_t)*PyBytes_AS_STRING(span));
    if (!span || pick.step == 1)
        return ref_take(&span);
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, pick.count);
    for (Py_ssize_t i = 0; bytes && i < pick.count; i++)
        PyBytes_AS_STRING(bytes)[i] = PyBytes_AS_STRING(span)[pick.first + i * pick.step];
    return bytes;
}

static int assign_slice(PyObject *self, const blob_pick *pick, const Py_buffer *data)
{
    if (data->len != pick->count)
        return error_format(PyExc_IndexError, "Blob slice assignment is wrong size");
    if (pick->span == pick->count && pick->step > 0)
        return write_at(self, pick->start, data->buf, data->len);
    OWNED PyObject *span = read_at(self, pick->start, pick->span);
    for (Py_ssize_t i = 0; span && i < pick->count; i++)
        PyBytes_AS_STRING(span)[pick->first + i * pick->step] = ((char *)data->buf)[i];
    return span ? write_at(self, pick->start, PyBytes_AS_STRING(span), pick->span) : -1;
}

static int blob_assign(PyObject *self, PyObject *key, PyObject *value)
{
    blob_pick pick;
    if (pick_from(self, key, &pick) < 0)
        return -1;
    if (!value)
        return error_format(PyExc_TypeError, "Blob doesn't support %s deletion", PySlice_Check(key) ? "slice" : "item");
    if (PySlice_Check(key)) {
        Py_buffer data;
        if (PyObject_GetBuffer(value, &data, PyBUF_SIMPLE) < 0)
            return -1;
        int result = assign_slice(self, &pick, &data);
        PyBuffer_Release(&data);
        return result;
    }
    Py_ssize_t byte = PyNumber_AsSsize_t(value, NULL);
    if (byte < 0 || byte > 255)
        return error_occurred() ? -1 : error_format(PyExc_ValueError, "byte must be in range(0, 256)");
    return write_at(self, pick.start, &(uint8_t){(uint8_t)byte}, 1);
}

static PyMethodDef methods[] = {
    BUILTIN_ROW(Blob, close), BUILTIN_ROW(Blob, __enter__), BUILTIN_ROW(Blob, __exit__), BUILTIN_ROW(Blob, tell),
    BUILTIN_ROW(Blob, read),  BUILTIN_ROW(Blob, write),     BUILTIN_ROW(Blob, seek),     {0},
};

PyTypeObject sqlite_blob_type = {
    TYPE_HEAD("sqlite3.Blob", blob_object),
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_MANAGED_WEAKREF,
    .tp_dealloc = blob_dealloc,
    .tp_traverse = blob_traverse,
    .tp_as_mapping = &(PyMappingMethods){blob_length, blob_subscript, blob_assign},
    .tp_methods = methods,
};
