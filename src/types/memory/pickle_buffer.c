/* types/memory/pickle_buffer.c: pickle.PickleBuffer, which marks a buffer as one that may travel out of band. */
#include "model/signature.h"

typedef struct {
    PyObject_HEAD
    Py_buffer view; /* `obj` is NULL once released */
    PyObject *weak_list;
} pickle_buffer;

static Py_buffer *view_of(PyObject *self) { return &((pickle_buffer *)self)->view; }

PyObject *PyPickleBuffer_FromObject(PyObject *object)
{
    OWNED PyObject *self = PyType_Ready(&PyPickleBuffer_Type) < 0 ? NULL : PyType_GenericAlloc(&PyPickleBuffer_Type, 0);
    return self && PyObject_GetBuffer(object, view_of(self), PyBUF_FULL_RO) == 0 ? ref_take(&self) : NULL;
}

static bool check_type(PyObject *self)
{
    return PyPickleBuffer_Check(self) ||
           PyErr_Format(PyExc_TypeError, "expected PickleBuffer, %.200s found", Py_TYPE(self)->tp_name);
}

const Py_buffer *PyPickleBuffer_GetBuffer(PyObject *self)
{
    if (!check_type(self))
        return NULL;
    return view_of(self)->obj
               ? view_of(self)
               : (void *)PyErr_Format(PyExc_ValueError, "operation forbidden on released PickleBuffer object");
}

int PyPickleBuffer_Release(PyObject *self) { return check_type(self) ? (PyBuffer_Release(view_of(self)), 0) : -1; }

#define PickleBuffer_new_signature(PARAM, MARK) PARAM(object, buffer) MARK(/)
BUILTIN_NEW(PickleBuffer, "A buffer that pickle may hand over without copying.")
{
    return PyPickleBuffer_FromObject(args.buffer);
}

static int pickle_buffer_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(view_of(self)->obj);
    return 0;
}

static void pickle_buffer_dealloc(PyObject *self)
{
    gc_untrack(self);
    if (((pickle_buffer *)self)->weak_list)
        PyObject_ClearWeakRefs(self);
    PyBuffer_Release(view_of(self));
    PyObject_GC_Del(self);
}

/* The consumer deals with the original exporter from here on. */
static int pickle_buffer_getbuffer(PyObject *self, Py_buffer *out, int flags)
{
    OWNED PyObject *exporter = PyPickleBuffer_GetBuffer(self) ? Py_NewRef(view_of(self)->obj) : NULL;
    return exporter ? PyObject_GetBuffer(exporter, out, flags) : -1;
}

BUILTIN_METHOD_NOARGS(PickleBuffer, release, "Let go of the buffer.")
{
    return PyPickleBuffer_Release(self) < 0 ? NULL : Py_None;
}

BUILTIN_METHOD_NOARGS(PickleBuffer, raw, "Return a view of the memory as plain bytes.")
{
    OWNED PyObject *result = PyMemoryView_FromObject(self);
    if (!result)
        return NULL;
    Py_buffer *view = PyMemoryView_GET_BUFFER(result);
    if (!PyBuffer_IsContiguous(view, 'A'))
        return PyErr_Format(PyExc_BufferError, "cannot extract raw buffer from non-contiguous buffer");
    view->format = "B";
    view->itemsize = view->ndim = 1;
    view->shape = &view->len;
    view->strides = &view->itemsize;
    return PyMemoryView_FromObject(result);
}

PyTypeObject PyPickleBuffer_Type = {
    TYPE_HEAD("pickle.PickleBuffer", pickle_buffer),
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_doc = PickleBuffer_doc,
    .tp_dealloc = pickle_buffer_dealloc,
    .tp_traverse = pickle_buffer_traverse,
    .tp_clear = PyPickleBuffer_Release,
    .tp_as_buffer = &(PyBufferProcs){pickle_buffer_getbuffer},
    .tp_weaklistoffset = offsetof(pickle_buffer, weak_list),
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(PickleBuffer, raw), BUILTIN_ROW(PickleBuffer, release), {0}},
    .tp_new = PickleBuffer_new,
};
