/* modules/collections/defaultdict.c: defaultdict, a dict that makes up the values that it lacks. */
#include "model/call.h"
#include "modules/collections/collections.h"
#include "types/exception/exception.h"
#include "types/tuple.h"

typedef struct {
    PyDictObject base;
    PyObject *factory;
} defaultdict;

ALWAYS_INLINE PyObject **factory_cell(PyObject *self) { return &((defaultdict *)self)->factory; }
static PyObject *factory_of(PyObject *self) { return Py_NewRef(*factory_cell(self) ? *factory_cell(self) : Py_None); }

static int defaultdict_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    Py_ssize_t count = PyTuple_GET_SIZE(args);
    PyObject *factory = count ? PyTuple_GET_ITEM(args, 0) : Py_None;
    if (factory != Py_None && !PyCallable_Check(factory))
        return error_format(PyExc_TypeError, "first argument must be callable or None");
    Py_XSETREF(*factory_cell(self), Py_NewRef(factory));
    OWNED PyObject *rest = tuple_from_array(_PyTuple_ITEMS(args) + 1, Py_MAX(count - 1, 0));
    return rest ? PyDict_Type.tp_init(self, rest, kwargs) : -1;
}

static void defaultdict_dealloc(PyObject *self)
{
    gc_untrack(self);
    Py_CLEAR(*factory_cell(self));
    PyDict_Type.tp_dealloc(self);
}

static int defaultdict_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(*factory_cell(self));
    return PyDict_Type.tp_traverse(self, visit, arg);
}

static int defaultdict_clear(PyObject *self)
{
    Py_CLEAR(*factory_cell(self));
    return PyDict_Type.tp_clear(self);
}

static PyObject *defaultdict_repr(PyObject *self)
{
    OWNED PyObject *items = PyDict_Type.tp_repr(self), *factory = factory_of(self);
    int seen = items ? Py_ReprEnter(factory) : -1;
    OWNED PyObject *shown = seen < 0 ? NULL : seen ? STRING("...") : PyObject_Repr(factory);
    if (!seen)
        Py_ReprLeave(factory);
    return shown ? PyUnicode_FromFormat("%s(%U, %U)", _PyType_Name(Py_TYPE(self)), shown, items) : NULL;
}

/* An instance with the class and factory of `model`, and the given items. */
static PyObject *make_like(PyObject *model, PyObject *items)
{
    OWNED PyObject *factory = factory_of(model);
    return PyObject_CallFunctionObjArgs((PyObject *)Py_TYPE(model), factory, items, NULL);
}

static PyObject *defaultdict_or(PyObject *left, PyObject *right)
{
    if (!PyDict_Check(left) || !PyDict_Check(right))
        return Py_NotImplemented;
    OWNED PyObject *result = make_like(PyObject_TypeCheck(left, &defaultdict_type) ? left : right, left);
    return !result || PyDict_Update(result, right) < 0 ? NULL : ref_take(&result);
}

BUILTIN_METHOD_O(defaultdict, __missing__, key, "Store and give a value from default_factory, or raise KeyError.")
{
    OWNED PyObject *factory = factory_of(self);
    if (factory == Py_None) {
        _PyErr_SetKeyError(key);
        return NULL;
    }
    OWNED PyObject *value = call_vector(factory, NULL, 0, NULL);
    PyObject *stored = NULL;
    if (value)
        PyDict_SetDefaultRef(self, key, value, &stored);
    return stored;
}

BUILTIN_METHOD_NOARGS(defaultdict, copy, "Make a shallow copy.") { return make_like(self, self); }
BUILTIN_METHOD_NOARGS(defaultdict, __copy__, "Make a shallow copy.") { return make_like(self, self); }

BUILTIN_METHOD_NOARGS(defaultdict, __reduce__, "Describe the dictionary for pickle.")
{
    OWNED PyObject *factory = factory_of(self), *args = PyTuple_Pack(factory != Py_None, factory);
    OWNED PyObject *items = args ? PyObject_CallMethodNoArgs(self, NAME(items)) : NULL;
    return items ? Py_BuildValue("OOOON", Py_TYPE(self), args, Py_None, Py_None, PyObject_GetIter(items)) : NULL;
}

PyTypeObject defaultdict_type = {
    TYPE_HEAD("collections.defaultdict", defaultdict),
    .tp_base = &PyDict_Type,
    .tp_doc = "A dictionary that calls default_factory to make the value of a missing key.",
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE,
    .tp_init = defaultdict_init,
    .tp_dealloc = defaultdict_dealloc,
    .tp_traverse = defaultdict_traverse,
    .tp_clear = defaultdict_clear,
    .tp_repr = defaultdict_repr,
    .tp_as_number = &(PyNumberMethods){.nb_or = defaultdict_or},
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(defaultdict, __missing__),
                                  BUILTIN_ROW(defaultdict, copy),
                                  BUILTIN_ROW(defaultdict, __copy__),
                                  BUILTIN_ROW(defaultdict, __reduce__),
                                  {0}},
    .tp_members = (PyMemberDef[]){{"default_factory", _Py_T_OBJECT, offsetof(defaultdict, factory), 0,
                                   "What makes the missing values, or None."},
                                  {0}},
};
