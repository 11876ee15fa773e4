/* modules/hashes/hasher.c: the methods that every built-in hash has. */
#include "modules/hashes/hasher.h"

#include "types/bytes/bytes.h"
#include "types/exception/exception.h"

hasher *hasher_alloc(hash_kind *kind)
{
    hasher *self = object_alloc(&kind->type, sizeof(hasher));
    if (self)
        self->digest_size = kind->digest_size;
    return self;
}

int hash_get_bytes(PyObject *data, Py_buffer *view)
{
    if (PyUnicode_Check(data) || !PyObject_CheckBuffer(data))
        return error_format(PyExc_TypeError, PyUnicode_Check(data) ? "Strings must be encoded before hashing"
                                                                   : "object supporting the buffer API required");
    return PyObject_GetBuffer(data, view, PyBUF_SIMPLE);
}

int hash_choose_data(PyObject **data, PyObject *string)
{
    if (*data && string)
        return error_format(PyExc_TypeError, "'data' and 'string' are mutually exclusive and support for 'string' "
                                             "keyword parameter is slated for removal in a future version.");
    *data = *data ? *data : string;
    return 0;
}

int hasher_feed(hasher *self, PyObject *data)
{
    enum { BETWEEN_POLLS = 1 << 22 };
    Py_buffer view __attribute__((cleanup(PyBuffer_Release))) = {0};
    if (hash_get_bytes(data, &view) < 0)
        return -1;
    for (Py_ssize_t done = 0; done < view.len; done += BETWEEN_POLLS) {
        if (done && poll_signals() < 0)
            return -1;
        hasher_kind(self)->update(self, (uint8_t *)view.buf + done, Py_MIN(view.len - done, BETWEEN_POLLS));
    }
    return 0;
}

PyObject *hasher_feed_first(hasher *given, PyObject *data, PyObject *string)
{
    OWNED hasher *self = given;
    return self && hash_choose_data(&data, string) == 0 && (!data || hasher_feed(self, data) == 0) ? ref_take(&self)
                                                                                                   : NULL;
}

PyObject *hasher_new(hash_kind *kind, PyObject *data, PyObject *string)
{
    hasher *self = hasher_alloc(kind);
    if (self && kind->start(self) < 0)
        Py_CLEAR(self);
    return hasher_feed_first(self, data, string);
}

static PyObject *digest_of(PyObject *self, Py_ssize_t size, bool as_hex)
{
    OWNED PyObject *digest = PyBytes_FromStringAndSize(NULL, size);
    hasher copy = *(hasher *)self;
    if (digest)
        hasher_kind(self)->finish(&copy, (uint8_t *)PyBytes_AS_STRING(digest), size);
    return digest && as_hex ? bytes_to_hex(PyBytes_AS_STRING(digest), size, NULL, 0) : ref_take(&digest);
}

static PyObject *digest_of_length(PyObject *self, PyObject *length, bool as_hex)
{
    uint64_t size;
    if (PyLong_AsUInt64(length, &size) < 0)
        return NULL;
    return size >= 1 << 29 ? PyErr_Format(PyExc_ValueError, "length is too large") : digest_of(self, size, as_hex);
}

BUILTIN_METHOD_O(hasher, update, data, "Feed in more bytes.")
{
    return hasher_feed((hasher *)self, data) < 0 ? NULL : Py_None;
}
BUILTIN_METHOD_NOARGS(hasher, digest, "Return the hash of the bytes so far.")
{
    return digest_of(self, ((hasher *)self)->digest_size, false);
}
BUILTIN_METHOD_NOARGS(hasher, hexdigest, "Return the hash of the bytes so far, in hexadecimal.")
{
    return digest_of(self, ((hasher *)self)->digest_size, true);
}

#define shake_digest_signature(PARAM, MARK) MARK(/) PARAM(object, length)
BUILTIN_METHOD(shake, digest, "Return so many bytes of the hash.")
{
    return digest_of_length(self, args.length, false);
}
#define shake_hexdigest_signature shake_digest_signature
BUILTIN_METHOD(shake, hexdigest, "Return so many bytes of the hash, in hexadecimal.")
{
    return digest_of_length(self, args.length, true);
}

BUILTIN_METHOD_NOARGS(hasher, copy, "Return an independent hash of the same bytes.")
{
    hasher *copy = hasher_alloc(hasher_kind(self));
    if (copy)
        memcpy(&copy->digest_size, &((hasher *)self)->digest_size, sizeof(hasher) - sizeof(PyObject));
    return (PyObject *)copy;
}

PyMethodDef hasher_methods[] = {BUILTIN_ROW(hasher, copy),
                                BUILTIN_ROW(hasher, update),
                                BUILTIN_ROW(hasher, digest),
                                BUILTIN_ROW(hasher, hexdigest),
                                {0}};
PyMethodDef hasher_methods_for_any_length[] = {BUILTIN_ROW(hasher, copy),
                                               BUILTIN_ROW(hasher, update),
                                               BUILTIN_ROW(shake, digest),
                                               BUILTIN_ROW(shake, hexdigest),
                                               {0}};

PyObject *hasher_get_name(PyObject *self, void *unused) { return PyUnicode_FromString(hasher_kind(self)->name); }
PyObject *hasher_get_digest_size(PyObject *self, void *unused)
{
    return PyLong_FromLong(((hasher *)self)->digest_size);
}
PyObject *hasher_get_block_size(PyObject *self, void *unused) { return PyLong_FromLong(hasher_kind(self)->block_size); }

int hash_module_exec(PyObject *module) { return PyModule_AddIntConstant(module, "_GIL_MINSIZE", HASH_LARGE_INPUT); }
