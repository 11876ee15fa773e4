/* modules/ssl/buffer.c: MemoryBIO, which stands in for a socket. */
#include "modules/ssl/ssl.h"

#define BIO_OF(object) (((tls_buffer *)(object))->handle)

#define MemoryBIO_new_signature(PARAM, MARK)
BUILTIN_NEW(MemoryBIO, "A buffer that carries a connection's encrypted bytes in one direction.")
{
    OWNED PyObject *self = type->tp_alloc(type, 0);
    if (!self || !(BIO_OF(self) = BIO_new(BIO_s_mem())))
        return PyErr_NoMemory();
    BIO_set_retry_read(BIO_OF(self));
    BIO_set_mem_eof_return(BIO_OF(self), -1);
    return ref_take(&self);
}

static void buffer_dealloc(PyObject *self)
{
    BIO_free(BIO_OF(self));
    PyObject_Free(self);
}

static PyObject *buffer_pending(PyObject *self, void *unused)
{
    return PyLong_FromSize_t(BIO_ctrl_pending(BIO_OF(self)));
}
static PyObject *buffer_at_end(PyObject *self, void *unused)
{
    return bool_from(!BIO_ctrl_pending(BIO_OF(self)) && ((tls_buffer *)self)->has_ended);
}

#define MemoryBIO_read_signature(PARAM, MARK) PARAM(ssize, size, -1) MARK(/)
BUILTIN_METHOD(MemoryBIO, read, "Take up to size bytes, by default all.")
{
    size_t size = Py_MIN((size_t)args.size, BIO_ctrl_pending(BIO_OF(self)));
    OWNED PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    return bytes && size && !BIO_read_ex(BIO_OF(self), PyBytes_AS_STRING(bytes), size, &size) ? tls_error(NULL)
                                                                                              : ref_take(&bytes);
}

#define MemoryBIO_write_signature(PARAM, MARK) PARAM(buffer, b) MARK(/)
BUILTIN_METHOD(MemoryBIO, write, "Add bytes, and return how many.")
{
    size_t written = 0;
    if (((tls_buffer *)self)->has_ended)
        return PyErr_Format(tls_errors[TLS_ERROR], "cannot write() after write_eof()");
    return args.b.len && !BIO_write_ex(BIO_OF(self), args.b.buf, (size_t)args.b.len, &written)
               ? tls_error(NULL)
               : PyLong_FromSize_t(written);
}

BUILTIN_METHOD_NOARGS(MemoryBIO, write_eof, "Say that no more bytes will come.")
{
    ((tls_buffer *)self)->has_ended = true;
    BIO_clear_retry_flags(BIO_OF(self));
    BIO_set_mem_eof_return(BIO_OF(self), 0);
    return Py_None;
}

PyTypeObject tls_buffer_type = {
    TYPE_HEAD("_ssl.MemoryBIO", tls_buffer),
    .tp_doc = MemoryBIO_doc,
    .tp_new = MemoryBIO_new,
    .tp_dealloc = buffer_dealloc,
    .tp_methods =
        (PyMethodDef[]){
            BUILTIN_ROW(MemoryBIO, read), BUILTIN_ROW(MemoryBIO, write), BUILTIN_ROW(MemoryBIO, write_eof), {0}},
    .tp_getset = (PyGetSetDef[]){{"pending", buffer_pending}, {"eof", buffer_at_end}, {0}},
};
