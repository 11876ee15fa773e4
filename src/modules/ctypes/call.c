/* modules/ctypes/call.c: calls from Python into C and from C into Python, through libffi. */
#include "modules/ctypes/ctypes.h"

__thread int ctypes_errno;

static ffi_type void_type = {1, 1, FFI_TYPE_VOID};

static void swap_errno(int flags)
{
    if (flags & FUNCFLAG_USE_ERRNO) {
        int saved = ctypes_errno;
        ctypes_errno = errno;
        errno = saved;
    }
}

/* Fills in one argument's type and where its value is. Returns what must stay alive for the call. */
static PyObject *prepare(PyObject *object, Py_ssize_t position, scalar *value, ffi_type **type, void **place)
{
    *place = value;
    if (is_cdata(object)) {
        *type = &CTYPE_OF(object)->ffi;
        if (kind_of(object) == CTYPE_ARRAY)
            value->pointer = CDATA(object)->data;
        else if ((size_t)CTYPE_OF(object)->size <= sizeof *value)
            memcpy(value, CDATA(object)->data, (size_t)CTYPE_OF(object)->size);
        else
            *place = CDATA(object)->data;
        return Py_NewRef(object);
    }
    if (Py_IS_TYPE(object, &argument_type)) {
        *type = scalar_ffi_type(((argument_object *)object)->code);
        *value = ((argument_object *)object)->value;
        return Py_NewRef(object);
    }
    char code = PyLong_Check(object)                         ? 'i'
                : object == Py_None || PyBytes_Check(object) ? 'z'
                : PyUnicode_Check(object)                    ? 'Z'
                                                             : 0;
    if (code == 'i' &&
        PyLong_AsNativeBytes(object, value, sizeof(long), Py_ASNATIVEBYTES_UNSIGNED_BUFFER) > (Py_ssize_t)sizeof(long))
        return PyErr_Format(PyExc_OverflowError, "int too long to convert");
    if ((*type = scalar_ffi_type(code)))
        return scalar_store(code, false, value, object);
    OWNED PyObject *stand_in = NULL;
    if (PyObject_GetOptionalAttr(object, NAME(_as_parameter_), &stand_in) == 0)
        return PyErr_Format(PyExc_TypeError, "Don't know how to convert parameter %zd", position + 1);
    return stand_in && stack_check(" while processing _as_parameter_") == 0
               ? prepare(stand_in, position, value, type, place)
               : NULL;
}

/* The code of the simple type whose own from_param the converter is, if that can only store this value; else 0. */
static char direct_code(PyObject *converter, PyObject *value)
{
    if (!(PyLong_CheckExact(value) || PyFloat_CheckExact(value)) || !PyCFunction_CheckExact(converter) ||
        PyCFunction_GET_FUNCTION(converter) != ctype_standard_converter)
        return 0;
    char code = CTYPE(PyCFunction_GET_SELF(converter))->code;
    return code == 'z' || code == 'Z' ? 0 : code;
}

static PyObject *convert(PyObject *converter, PyObject *object, Py_ssize_t position, scalar *value, ffi_type **type,
                         void **place)
{
    char code = converter ? direct_code(converter, object) : 0;
    if (code) {
        *type = scalar_ffi_type(code);
        return scalar_store(code, false, *place = value, object);
    }
    OWNED PyObject *converted = converter ? PyObject_CallOneArg(converter, object) : Py_NewRef(object);
    return converted ? prepare(converted, position, value, type, place) : NULL;
}

static ffi_type *result_ffi_type(PyObject *restype)
{
    return restype == Py_None ? &void_type : restype && as_ctype(restype) ? &CTYPE(restype)->ffi : scalar_ffi_type('i');
}

static PyObject *result_from(PyObject *restype, const void *data)
{
    ctype *type = restype ? as_ctype(restype) : NULL;
    if (!type) {
        OWNED PyObject *number = restype == Py_None ? Py_None : scalar_load('i', false, data);
        return restype && restype != Py_None && number ? PyObject_CallOneArg(restype, number) : ref_take(&number);
    }
    if (type->is_plain)
        return type->code == 'O' && *(PyObject **)data ? *(PyObject **)data
                                                       : scalar_load(type->code, type->is_swapped, data);
    cdata *result = cdata_new(type, NULL);
    if (result)
        memcpy(result->data, data, Py_MIN((size_t)type->size, type->ffi.size));
    return (PyObject *)result;
}

static PyObject *perform(void *address, int flags, ffi_cif *call, void **places, PyObject *restype)
{
    scalar small[2];
    void *result = call->rtype->size <= sizeof small ? small : PyMem_Malloc(call->rtype->size + sizeof(scalar));
    if (!result)
        return PyErr_NoMemory();
    PyThreadState *thread = flags & FUNCFLAG_PYTHONAPI ? NULL : PyEval_SaveThread();
    swap_errno(flags);
    ffi_call(call, address, result, places);
    swap_errno(flags);
    if (thread)
        PyEval_RestoreThread(thread);
    PyObject *object = error_occurred() ? NULL : result_from(restype, result);
    if (result != small)
        PyMem_Free(result);
    return object;
}

PyObject *foreign_call(void *address, int flags, const prototype *signature, PyObject *const *argv, Py_ssize_t argc)
{
    if (argc > CTYPES_MAX_ARGCOUNT)
        return PyErr_Format(ctypes_argument_error, "too many arguments (%zi), maximum is %i", argc,
                            CTYPES_MAX_ARGCOUNT);
    OWNED PyObject *converters = Py_XNewRef(signature->converters);
    OWNED PyObject *restype = Py_XNewRef(signature->restype);
    OWNED PyObject *checker = Py_XNewRef(signature->checker);
    scalar values[argc + 1];
    ffi_type *types[argc + 1];
    void *places[argc + 1];
    PyObject *kept[argc + 1];
    Py_ssize_t declared = converters ? PyTuple_GET_SIZE(converters) : 0, ready = 0;
    while (ready < argc && (kept[ready] = convert(ready < declared ? PyTuple_GET_ITEM(converters, ready) : NULL,
                                                  argv[ready], ready, &values[ready], &types[ready], &places[ready])))
        ready++;
    /* On x86-64 a variadic function is called like any other. */
    ffi_cif call;
    OWNED PyObject *failure = ready < argc ? PyErr_GetRaisedException() : NULL;
    OWNED PyObject *result =
        failure ? PyErr_Format(ctypes_argument_error, "argument %zd: %s: %S", ready + 1, _PyType_Name(Py_TYPE(failure)),
                               failure)
        : ffi_prep_cif(&call, FFI_DEFAULT_ABI, (unsigned)argc, result_ffi_type(restype), types) != FFI_OK
            ? PyErr_Format(PyExc_RuntimeError, "ffi_prep_cif failed")
            : perform(address, flags, &call, places, restype);
    refs_release(kept, ready);
    return result && checker ? PyObject_CallOneArg(checker, result) : ref_take(&result);
}

/* Callbacks. */

typedef struct {
    PyObject_VAR_HEAD
    ffi_closure *closure;
    ffi_cif call;
    int flags;
    PyObject *callable, *argtypes, *restype;
    ffi_type *types[];
} thunk_object;

#define THUNK(object) ((thunk_object *)(object))

static PyObject *call_python(thunk_object *self, void **places)
{
    OWNED PyObject *arguments = PyTuple_New(Py_SIZE(self));
    for (Py_ssize_t i = 0; arguments && i < Py_SIZE(self); i++) {
        ctype *type = CTYPE(PyTuple_GET_ITEM(self->argtypes, i));
        const void *data = type->kind == CTYPE_ARRAY ? *(void **)places[i] : places[i];
        PyObject *value =
            type->is_plain ? scalar_load(type->code, type->is_swapped, data) : (PyObject *)cdata_new(type, NULL);
        if (!(PyTuple_GET_ITEM(arguments, i) = value))
            return NULL;
        if (!type->is_plain)
            memcpy(CDATA(value)->data, data, (size_t)type->size);
    }
    return arguments ? PyObject_Call(self->callable, arguments, NULL) : NULL;
}

static void on_call(ffi_cif *call, void *result, void **places, void *thunk)
{
    int flags = THUNK(thunk)->flags;
    swap_errno(flags);
    {
        IN_PYTHON;
        OWNED thunk_object *self = THUNK(Py_NewRef(thunk));
        OWNED PyObject *value = call_python(self, places);
        if (!value)
            PyErr_FormatUnraisable("Exception ignored while calling ctypes callback function %R", self->callable);
        if (self->restype != Py_None)
            memset(result, 0, Py_MAX(call->rtype->size, sizeof(ffi_arg)));
        /* What the result points into is never released, since nothing says when C is done with it. */
        PyObject *kept = value && self->restype != Py_None
                             ? scalar_store(CTYPE(self->restype)->code, CTYPE(self->restype)->is_swapped, result, value)
                             : Py_None;
        if (!kept || (kept != Py_None && CTYPE(self->restype)->code != 'O' &&
                      PyErr_WarnEx(PyExc_RuntimeWarning, "memory leak in callback function.", 1) < 0))
            PyErr_FormatUnraisable("Exception ignored while converting result of ctypes callback function %R",
                                   self->callable);
    }
    swap_errno(flags);
}

PyObject *thunk_new(PyObject *callable, int flags, const prototype *signature, void **address)
{
    PyObject *restype = signature->restype ?: Py_None;
    if (!signature->argtypes)
        return PyErr_Format(PyExc_TypeError, "cannot construct instance of this class: no argtypes");
    if (restype != Py_None && (!as_ctype(restype) || CTYPE(restype)->kind != CTYPE_SIMPLE))
        return PyErr_Format(PyExc_TypeError, "invalid result type for callback function");
    OWNED PyObject *argtypes = PySequence_Tuple(signature->argtypes);
    OWNED thunk_object *self = argtypes ? THUNK(PyType_GenericAlloc(&thunk_type, PyTuple_GET_SIZE(argtypes))) : NULL;
    if (!self)
        return NULL;
    self->flags = flags;
    self->callable = Py_NewRef(callable);
    self->argtypes = Py_NewRef(argtypes);
    self->restype = Py_NewRef(restype);
    for (Py_ssize_t i = 0; i < Py_SIZE(self); i++) {
        if (!as_ctype(PyTuple_GET_ITEM(argtypes, i)))
            return PyErr_Format(PyExc_TypeError, "cannot build parameter of type %R", PyTuple_GET_ITEM(argtypes, i));
        self->types[i] = &CTYPE(PyTuple_GET_ITEM(argtypes, i))->ffi;
    }
    if (!(self->closure = ffi_closure_alloc(sizeof *self->closure, address)))
        return PyErr_NoMemory();
    if (ffi_prep_cif(&self->call, FFI_DEFAULT_ABI, (unsigned)Py_SIZE(self), result_ffi_type(restype), self->types) !=
            FFI_OK ||
        ffi_prep_closure_loc(self->closure, &self->call, on_call, self, *address) != FFI_OK)
        return PyErr_Format(PyExc_RuntimeError, "ffi_prep_closure failed");
    return ref_take(&self);
}

static int thunk_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(THUNK(self)->callable);
    Py_VISIT(THUNK(self)->argtypes);
    Py_VISIT(THUNK(self)->restype);
    return 0;
}

static void thunk_dealloc(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    if (THUNK(self)->closure)
        ffi_closure_free(THUNK(self)->closure);
    Py_XDECREF(THUNK(self)->callable);
    Py_XDECREF(THUNK(self)->argtypes);
    Py_XDECREF(THUNK(self)->restype);
    PyObject_GC_Del(self);
}

PyTypeObject thunk_type = {
    TYPE_HEAD("_ctypes.CThunkObject", thunk_object),
    .tp_itemsize = sizeof(void *),
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_dealloc = thunk_dealloc,
    .tp_traverse = thunk_traverse,
};
