/* modules/ctypes/functions.c: function pointers: their prototypes, and their named and output parameters. */
#include "modules/ctypes/ctypes.h"

enum { PARAMETER_IN = 1, PARAMETER_OUT = 2, PARAMETER_DEFAULTS_TO_ZERO = 4 };

typedef struct {
    cdata base;
    union {
        struct {
            prototype prototype; /* where this has NULL, that of the type holds */
            PyObject *error_check;
            PyObject *parameters; /* a tuple of (flags[, name[, default]]), or NULL */
        };
        PyObject *references[6];
    };
} function_object;

#define FUNCTION(object) ((function_object *)(object))

static int set_argtypes(prototype *signature, PyObject *given)
{
    OWNED PyObject *types = PySequence_Tuple(given);
    if (!types)
        return error_format(PyExc_TypeError, "_argtypes_ must be a sequence of types");
    if (PyTuple_GET_SIZE(types) > CTYPES_MAX_ARGCOUNT)
        return error_format(ctypes_argument_error, "_argtypes_ has too many arguments (%zi), maximum is %i",
                            PyTuple_GET_SIZE(types), CTYPES_MAX_ARGCOUNT);
    OWNED PyObject *converters = PyTuple_New(PyTuple_GET_SIZE(types));
    for (Py_ssize_t i = 0; converters && i < PyTuple_GET_SIZE(types); i++) {
        int found =
            PyObject_GetOptionalAttr(PyTuple_GET_ITEM(types, i), NAME(from_param), &PyTuple_GET_ITEM(converters, i));
        if (found <= 0)
            return found < 0 ? -1
                             : error_format(PyExc_TypeError, "item %zd in _argtypes_ has no from_param method", i + 1);
    }
    if (!converters)
        return -1;
    Py_XSETREF(signature->converters, ref_take(&converters));
    Py_XSETREF(signature->argtypes, Py_NewRef(given));
    return 0;
}

static int set_restype(prototype *signature, PyObject *type, const char *name)
{
    PyObject *checker = NULL;
    if (type && type != Py_None && !PyCallable_Check(type))
        return error_format(PyExc_TypeError, "%s must be a type, a callable, or None", name);
    if (type && PyObject_GetOptionalAttr(type, NAME(_check_retval_), &checker) < 0)
        return -1;
    Py_XSETREF(signature->checker, checker);
    Py_XSETREF(signature->restype, Py_XNewRef(type));
    return 0;
}

static int function_type_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    if (ctype_begin(self, args, kwargs) < 0)
        return -1;
    PyObject *dict = ((PyTypeObject *)self)->tp_dict, *flags = PyDict_GetItem(dict, NAME(_flags_));
    OWNED PyObject *argtypes = Py_XNewRef(PyDict_GetItem(dict, NAME(_argtypes_)));
    OWNED PyObject *restype = Py_XNewRef(PyDict_GetItem(dict, NAME(_restype_)));
    if (!flags || !PyLong_Check(flags))
        return error_format(PyExc_TypeError, "class must define _flags_ which must be an integer");
    CTYPE(self)->flags = (int)PyLong_AsUnsignedLongMask(flags);
    CTYPE(self)->length = 1;
    if ((argtypes && set_argtypes(&CTYPE(self)->prototype, argtypes) < 0) ||
        set_restype(&CTYPE(self)->prototype, restype, "_restype_") < 0)
        return -1;
    return ctype_finish(CTYPE(self), CTYPE_FUNCTION, 'P', PyBytes_FromString("X{}"));
}

PyTypeObject function_metatype = {METATYPE_HEAD("PyCFuncPtrType"), .tp_init = function_type_init};

static prototype prototype_of(PyObject *self)
{
    const prototype *own = &FUNCTION(self)->prototype, *shared = &CTYPE_OF(self)->prototype;
    const prototype *in = own->converters ? own : shared, *out = own->restype ? own : shared;
    return (prototype){in->argtypes, in->converters, out->restype, out->checker};
}

/* Parameter flags. */

static int read_parameter(PyObject *parameters, Py_ssize_t index, int *flags, PyObject **name, PyObject **fallback)
{
    PyObject *row = PyTuple_GET_ITEM(parameters, index);
    *name = Py_None;
    *fallback = NULL;
    if (!PyTuple_Check(row) || !PyArg_ParseTuple(row, "i|OO", flags, name, fallback) ||
        (*name != Py_None && !PyUnicode_Check(*name)))
        return error_format(PyExc_TypeError, "paramflags must be a sequence of (int [,string [,value]]) tuples");
    return 0;
}

static int check_parameters(PyObject *parameters, PyObject *argtypes)
{
    if (!parameters || !argtypes)
        return 0;
    if (!PyTuple_Check(parameters))
        return error_format(PyExc_TypeError, "paramflags must be a tuple or None");
    if (PyTuple_GET_SIZE(parameters) != PySequence_Size(argtypes))
        return error_format(PyExc_ValueError, "paramflags must have the same length as argtypes");
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(parameters); i++) {
        int flags;
        PyObject *name, *fallback;
        OWNED PyObject *type =
            read_parameter(parameters, i, &flags, &name, &fallback) < 0 ? NULL : PySequence_GetItem(argtypes, i);
        if (!type)
            return -1;
        if (flags & PARAMETER_DEFAULTS_TO_ZERO && (flags & 3) != PARAMETER_IN)
            return error_format(PyExc_TypeError, "paramflag value %d not supported", flags);
        if ((flags & 3) == PARAMETER_OUT && (!as_ctype(type) || CTYPE(type)->ffi.type != FFI_TYPE_POINTER))
            return error_format(PyExc_TypeError, "'out' parameter %zd must be a pointer type, not %s", i + 1,
                                name_of(PyType_Check(type) ? type : (PyObject *)Py_TYPE(type)));
    }
    return 0;
}

static PyObject *make_output(PyObject *argtypes, Py_ssize_t index)
{
    OWNED PyObject *type = PySequence_GetItem(argtypes, index);
    if (type && (!as_ctype(type) || !CTYPE(type)->element))
        return PyErr_Format(PyExc_TypeError, "%R 'out' parameter must be passed as default value", type);
    return type ? PyObject_CallNoArgs(CTYPE(type)->kind == CTYPE_ARRAY ? type : (PyObject *)CTYPE(type)->element)
                : NULL;
}

/* One argument for each parameter: those given, defaults, and fresh objects for the outputs. */
static PyObject *bind(PyObject *parameters, PyObject *argtypes, PyObject *args, PyObject *kwargs)
{
    OWNED PyObject *bound = PyTuple_New(PyTuple_GET_SIZE(parameters));
    Py_ssize_t used = 0, given = PyTuple_GET_SIZE(args) + (kwargs ? PyDict_GET_SIZE(kwargs) : 0);
    for (Py_ssize_t i = 0; bound && i < PyTuple_GET_SIZE(parameters); i++) {
        int flags;
        PyObject *name, *fallback, *value = NULL;
        if (read_parameter(parameters, i, &flags, &name, &fallback) < 0)
            return NULL;
        bool is_output = (flags & 3) == PARAMETER_OUT;
        if (!is_output && !(flags & PARAMETER_DEFAULTS_TO_ZERO))
            value = used < PyTuple_GET_SIZE(args) ? PyTuple_GET_ITEM(args, used)
                    : kwargs                      ? PyDict_GetItem(kwargs, name)
                                                  : NULL;
        used += value != NULL;
        value = value || fallback ? Py_NewRef(value ?: fallback)
                : is_output       ? make_output(argtypes, i)
                : flags & PARAMETER_DEFAULTS_TO_ZERO
                    ? PyLong_FromLong(0)
                    : PyErr_Format(PyExc_TypeError,
                                   name == Py_None ? "not enough arguments" : "required argument '%S' missing", name);
        if (!(PyTuple_GET_ITEM(bound, i) = value))
            return NULL;
    }
    return bound && used != given
               ? PyErr_Format(PyExc_TypeError, "call takes exactly %zd arguments (%zd given)", used, given)
               : ref_take(&bound);
}

/* The outputs replace the function's own result, if there are any. */
static PyObject *collect_outputs(PyObject *parameters, PyObject *bound, PyObject *result)
{
    OWNED PyObject *outputs = PyList_New(0);
    for (Py_ssize_t i = 0; outputs && i < PyTuple_GET_SIZE(parameters); i++) {
        int flags;
        PyObject *name, *fallback, *argument = PyTuple_GET_ITEM(bound, i);
        if (read_parameter(parameters, i, &flags, &name, &fallback) < 0)
            return NULL;
        OWNED PyObject *value = (flags & 3) == PARAMETER_OUT
                                    ? PyObject_CallMethodNoArgs(argument, NAME(__ctypes_from_outparam__))
                                    : Py_NewRef(argument);
        if (!value || (flags & PARAMETER_OUT && PyList_Append(outputs, value) < 0))
            return NULL;
    }
    return !outputs                       ? NULL
           : PyList_GET_SIZE(outputs) > 1 ? PyList_AsTuple(outputs)
                                          : Py_NewRef(PyList_GET_SIZE(outputs) ? PyList_GET_ITEM(outputs, 0) : result);
}

/* The instances. */

static PyObject *function_call(PyObject *self, PyObject *args, PyObject *kwargs)
{
    OWNED PyObject *argtypes = Py_XNewRef(prototype_of(self).argtypes);
    PyObject *parameters = argtypes && FUNCTION(self)->parameters && PyTuple_Check(FUNCTION(self)->parameters)
                               ? FUNCTION(self)->parameters
                               : NULL;
    OWNED PyObject *bound = parameters ? bind(parameters, argtypes, args, kwargs) : Py_NewRef(args);
    if (!bound)
        return NULL;
    if (!address_in(self))
        return PyErr_Format(PyExc_ValueError, "NULL pointer access");
    prototype signature = prototype_of(self);
    Py_ssize_t required = signature.converters ? PyTuple_GET_SIZE(signature.converters) : 0,
               given = PyTuple_GET_SIZE(bound);
    int flags = CTYPE_OF(self)->flags;
    if (flags & FUNCFLAG_CDECL ? given < required : signature.converters && given != required)
        return PyErr_Format(PyExc_TypeError, "this function takes %s%zd argument%s (%zd given)",
                            flags & FUNCFLAG_CDECL ? "at least " : "", required, required == 1 ? "" : "s", given);
    OWNED PyObject *result = AUDIT("ctypes.call_function", "nO", address_in(self), bound) < 0
                                 ? NULL
                                 : foreign_call(address_in(self), flags, &signature, _PyTuple_ITEMS(bound), given);
    OWNED PyObject *check = result ? Py_XNewRef(FUNCTION(self)->error_check) : NULL;
    OWNED PyObject *checked = check ? PyObject_Vectorcall(check, (PyObject *[]){result, self, bound}, 3, NULL) : NULL;
    if (check && checked != bound)
        return ref_take(&checked);
    return result && parameters ? collect_outputs(parameters, bound, result) : ref_take(&result);
}

/* Returns what must stay alive for the address to be good. */
static PyObject *locate(PyObject *self, PyObject *args, void **address)
{
    PyObject *source, *parameters = Py_None, *library;
    const char *name;
    if (!PyArg_ParseTuple(args, PyTuple_Check(PyTuple_GET_ITEM(args, 0)) ? "O|O" : "O", &source, &parameters))
        return NULL;
    if (PyLong_Check(source))
        return *address = PyLong_AsVoidPtr(source), error_occurred() ? NULL : Py_None;
    if (!PyTuple_Check(source))
        return PyCallable_Check(source)
                   ? thunk_new(source, CTYPE_OF(self)->flags, &CTYPE_OF(self)->prototype, address)
                   : PyErr_Format(PyExc_TypeError, "argument must be callable or integer function address");
    bool is_bytes = PyTuple_GET_SIZE(source) && PyBytes_Check(PyTuple_GET_ITEM(source, 0));
    if (!PyArg_ParseTuple(source, is_bytes ? "yO;illegal func_spec argument" : "sO;illegal func_spec argument", &name,
                          &library) ||
        !(*address = library_symbol(library, name, PyExc_AttributeError)))
        return NULL;
    FUNCTION(self)->parameters = parameters == Py_None ? NULL : Py_NewRef(parameters);
    return check_parameters(FUNCTION(self)->parameters, CTYPE_OF(self)->prototype.argtypes) < 0 ? NULL
                                                                                                : Py_NewRef(library);
}

static PyObject *function_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    OWNED cdata *self = cdata_new(CTYPE(type), NULL);
    if (self && PyTuple_GET_SIZE(args) && cdata_keep(self, 0, locate((PyObject *)self, args, (void **)self->data)) < 0)
        return NULL;
    return ref_take(&self);
}

static int function_traverse(PyObject *self, visitproc visit, void *arg)
{
    for (size_t i = 0; i < COUNT_OF(FUNCTION(self)->references); i++)
        Py_VISIT(FUNCTION(self)->references[i]);
    return cdata_type.tp_traverse(self, visit, arg);
}

static int function_clear(PyObject *self)
{
    for (size_t i = 0; i < COUNT_OF(FUNCTION(self)->references); i++)
        Py_CLEAR(FUNCTION(self)->references[i]);
    return cdata_type.tp_clear(self);
}

static void function_dealloc(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    function_clear(self);
    cdata_type.tp_dealloc(self);
}

static PyObject *function_repr(PyObject *self)
{
    return PyUnicode_FromFormat("<%s object at %p>", Py_TYPE(self)->tp_name, self);
}
static int function_truth(PyObject *self) { return address_in(self) != NULL; }
static PyObject *get_argtypes(PyObject *self, void *unused)
{
    return Py_NewRef(prototype_of(self).argtypes ?: Py_None);
}
static PyObject *get_restype(PyObject *self, void *unused) { return Py_NewRef(prototype_of(self).restype ?: Py_None); }
static PyObject *get_errcheck(PyObject *self, void *unused)
{
    return Py_NewRef(FUNCTION(self)->error_check ?: Py_None);
}
static int assign_restype(PyObject *self, PyObject *value, void *unused)
{
    return set_restype(&FUNCTION(self)->prototype, value, "restype");
}

static int assign_argtypes(PyObject *self, PyObject *value, void *unused)
{
    if (value && value != Py_None)
        return PySequence_Check(value) && check_parameters(FUNCTION(self)->parameters, value) < 0
                   ? -1
                   : set_argtypes(&FUNCTION(self)->prototype, value);
    Py_CLEAR(FUNCTION(self)->prototype.converters);
    Py_CLEAR(FUNCTION(self)->prototype.argtypes);
    return 0;
}

static int assign_errcheck(PyObject *self, PyObject *value, void *unused)
{
    if (value && !PyCallable_Check(value))
        return error_format(PyExc_TypeError, "the errcheck attribute must be callable");
    Py_XSETREF(FUNCTION(self)->error_check, Py_XNewRef(value));
    return 0;
}

ctype function_base = {{{
    PyVarObject_HEAD_INIT(&function_metatype, 0).tp_name = "_ctypes.CFuncPtr",
    .tp_basicsize = sizeof(function_object),
    .tp_base = &cdata_type,
    .tp_flags = Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_new = function_new,
    .tp_call = function_call,
    .tp_dealloc = function_dealloc,
    .tp_traverse = function_traverse,
    .tp_clear = function_clear,
    .tp_repr = function_repr,
    .tp_as_number = &(PyNumberMethods){.nb_bool = function_truth},
    .tp_getset = (PyGetSetDef[]){{"argtypes", get_argtypes, assign_argtypes},
                                 {"restype", get_restype, assign_restype},
                                 {"errcheck", get_errcheck, assign_errcheck},
                                 {0}},
}}};
