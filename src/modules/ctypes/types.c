/* modules/ctypes/types.c: the metatype of all C types, and the ways that a type has of making an instance. */
#include "modules/ctypes/ctypes.h"

static int ctype_traverse(PyObject *self, visitproc visit, void *arg)
{
    for (size_t i = 0; i < COUNT_OF(CTYPE(self)->references); i++)
        Py_VISIT(CTYPE(self)->references[i]);
    return PyType_Type.tp_traverse(self, visit, arg);
}

/* An array type that is on its way out leaves its element's cache, unless a successor has taken its place there. */
static void leave_array_cache(ctype *self)
{
    if (self->kind != CTYPE_ARRAY || !self->element || !self->element->arrays)
        return;
    PyObject *pending = PyErr_GetRaisedException();
    OWNED PyObject *key = PyLong_FromSsize_t(self->length);
    OWNED PyObject *cached = NULL;
    PyObject *reference = key ? PyDict_GetItem(self->element->arrays, key) : NULL;
    if (reference && PyWeakref_GetRef(reference, &cached) == 0)
        PyDict_DelItem(self->element->arrays, key);
    PyErr_SetRaisedException(pending);
}

static void release_references(ctype *self)
{
    leave_array_cache(self);
    for (size_t i = 0; i < COUNT_OF(self->references); i++)
        Py_CLEAR(self->references[i]);
}

static int ctype_clear(PyObject *self)
{
    release_references(CTYPE(self));
    return PyType_Type.tp_clear(self);
}

static void ctype_dealloc(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    PyObject_ClearWeakRefs(self);
    release_references(CTYPE(self));
    PyType_Type.tp_dealloc(self);
}

int ctype_begin(PyObject *self, PyObject *args, PyObject *kwargs)
{
    if (CTYPE(self)->kind || !PyType_HasFeature((PyTypeObject *)self, Py_TPFLAGS_HEAPTYPE))
        return error_format(PyExc_SystemError, "StgInfo of '%s' is already initialized.", name_of(self));
    return PyType_Type.tp_init(self, args, kwargs);
}

int ctype_finish(ctype *self, ctype_kind kind, char passed_as, PyObject *format)
{
    Py_XSETREF(self->format, format);
    self->ffi = *scalar_ffi_type(passed_as);
    self->size = (Py_ssize_t)self->ffi.size;
    self->alignment = self->ffi.alignment;
    self->has_pointer = self->ffi.type == FFI_TYPE_POINTER;
    self->integer_bytes = strchr("fdgFDG", passed_as) ? 0 : (uint16_t)((1 << self->size) - 1);
    self->kind = format ? kind : CTYPE_ABSTRACT;
    return format ? 0 : -1;
}

PyObject *ctype_require(PyObject *self, PyObject *name, const char *complaint)
{
    PyObject *value;
    return PyObject_GetOptionalAttr(self, name, &value) == 0 ? PyErr_Format(PyExc_AttributeError, "%s", complaint)
                                                             : value;
}

PyObject *array_type_of(PyObject *element, Py_ssize_t length)
{
    if (length < 0)
        return PyErr_Format(PyExc_ValueError, "Array length must be >= 0, not %zd", length);
    OWNED PyObject *key = PyLong_FromSsize_t(length);
    if (!key || (!CTYPE(element)->arrays && !(CTYPE(element)->arrays = PyDict_New())))
        return NULL;
    OWNED PyObject *type = NULL;
    PyObject *cached = PyDict_GetItem(CTYPE(element)->arrays, key);
    if (cached && PyWeakref_GetRef(cached, &type) > 0)
        return ref_take(&type);
    type = PyObject_CallFunction((PyObject *)&array_metatype, "N(O){sO sO}",
                                 PyUnicode_FromFormat("%s_Array_%zd", name_of(element), length), &array_base,
                                 "_length_", key, "_type_", element);
    OWNED PyObject *reference = type ? PyWeakref_NewRef(type, NULL) : NULL;
    return reference && PyDict_SetItem(CTYPE(element)->arrays, key, reference) == 0 ? ref_take(&type) : NULL;
}

static PyObject *no_pointer_type(PyObject *self)
{
    return PyErr_Format(PyExc_AttributeError, "%R has no attribute '__pointer_type__'", self);
}

static PyObject *get_pointer_type(PyObject *self, void *unused)
{
    if (!CTYPE(self)->kind)
        return PyErr_Format(PyExc_TypeError, "%R must have storage info", self);
    return Py_XNewRef(CTYPE(self)->pointer_type) ?: no_pointer_type(self);
}

static int set_pointer_type(PyObject *self, PyObject *value, void *unused)
{
    if (!CTYPE(self)->kind)
        return error_format(PyExc_TypeError, "%R must have storage info", self);
    Py_XSETREF(CTYPE(self)->pointer_type, Py_XNewRef(value));
    return 0;
}

/* Instances on memory that exists already. */

#define CType_from_address_signature(PARAM, MARK) PARAM(object, value) MARK(/)
BUILTIN_METHOD(CType, from_address, "Return an instance on the memory at an address.")
{
    void *address =
        PyLong_Check(args.value) ? PyLong_AsVoidPtr(args.value) : PyErr_Format(PyExc_TypeError, "integer expected");
    cdata *instance = error_occurred() || AUDIT("ctypes.cdata", "n", address) < 0 ? NULL : cdata_new(CTYPE(self), self);
    if (instance)
        instance->data = address;
    return (PyObject *)instance;
}

static int check_room(PyObject *type, const Py_buffer *view, Py_ssize_t offset)
{
    if (!CTYPE(type)->kind)
        return error_format(PyExc_TypeError, "abstract class");
    if (offset < 0)
        return error_format(PyExc_ValueError, "offset cannot be negative");
    if (CTYPE(type)->size > view->len - offset)
        return error_format(PyExc_ValueError, "Buffer size too small (%zd instead of at least %zd bytes)", view->len,
                            CTYPE(type)->size + offset);
    return AUDIT("ctypes.cdata/buffer", "nnn", view->buf, view->len, offset);
}

#define CType_from_buffer_signature(PARAM, MARK) PARAM(object, obj) PARAM(ssize, offset, 0) MARK(/)
BUILTIN_METHOD(CType, from_buffer, "Return an instance that shares the memory of a writable buffer.")
{
    OWNED PyObject *memory = PyMemoryView_FromObject(args.obj);
    if (!memory)
        return NULL;
    Py_buffer *view = PyMemoryView_GET_BUFFER(memory);
    if (view->readonly || !PyBuffer_IsContiguous(view, 'C'))
        return PyErr_Format(PyExc_TypeError, "underlying buffer is not %s",
                            view->readonly ? "writable" : "C contiguous");
    OWNED cdata *instance =
        check_room(self, view, args.offset) < 0 ? NULL : cdata_new(CTYPE(self), (char *)view->buf + args.offset);
    if (instance) /* a simple type keeps only one object, and a new value takes its place */
        instance->lender = Py_NewRef(memory);
    return instance && cdata_keep(instance, -1, ref_take(&memory)) == 0 ? ref_take(&instance) : NULL;
}

#define CType_from_buffer_copy_signature(PARAM, MARK) PARAM(buffer, buffer) PARAM(ssize, offset, 0) MARK(/)
BUILTIN_METHOD(CType, from_buffer_copy, "Return an instance that holds a copy of bytes from a buffer.")
{
    cdata *instance = check_room(self, &args.buffer, args.offset) < 0 ? NULL : cdata_new(CTYPE(self), NULL);
    if (instance)
        memcpy(instance->data, (char *)args.buffer.buf + args.offset, (size_t)instance->size);
    return (PyObject *)instance;
}

#define CType_in_dll_signature(PARAM, MARK) PARAM(object, dll) PARAM(utf8, name) MARK(/)
BUILTIN_METHOD(CType, in_dll, "Return an instance on a variable of a shared library.")
{
    void *address = library_symbol(args.dll, args.name, PyExc_ValueError);
    return address ? (PyObject *)cdata_new(CTYPE(self), address) : NULL;
}

BUILTIN_METHOD_O(CType, from_param, value, "Turn a value into an argument of this type for a foreign call.")
{
    return (CTYPE(self)->kind == CTYPE_SIMPLE    ? simple_from_param
            : CTYPE(self)->kind == CTYPE_POINTER ? pointer_from_param
                                                 : ctype_from_param)(self, value);
}

const PyCFunction ctype_standard_converter = builtin_CType_from_param_entry;

static PyMethodDef methods[] = {
    BUILTIN_ROW(CType, from_address), BUILTIN_ROW(CType, from_buffer), BUILTIN_ROW(CType, from_buffer_copy),
    BUILTIN_ROW(CType, in_dll),       BUILTIN_ROW(CType, from_param),  {0},
};

PyTypeObject ctype_metatype = {
    TYPE_HEAD("_ctypes.CType_Type", ctype),
    .tp_base = &PyType_Type,
    .tp_flags = Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_traverse = ctype_traverse,
    .tp_clear = ctype_clear,
    .tp_dealloc = ctype_dealloc,
    .tp_as_sequence = &(PySequenceMethods){.sq_repeat = array_type_of},
    .tp_methods = methods,
    .tp_getset = (PyGetSetDef[]){{"__pointer_type__", get_pointer_type, set_pointer_type}, {0}},
};
