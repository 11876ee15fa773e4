/* types/typing/lazy.c: the bounds, defaults and alias values that are computed on demand, and NoDefault. */
#include "types/typing/family.h"

PyObject *typing_lazy_value(typing_lazy *self, PyObject *if_absent)
{
    if (!self->value && self->evaluate) {
        OWNED PyObject *evaluate = Py_NewRef(self->evaluate), *value = PyObject_CallNoArgs(evaluate);
        if (!value)
            return NULL;
        if (!self->value)
            self->value = ref_take(&value);
    }
    return Py_NewRef(self->value ? self->value : if_absent);
}

/* A value that was given ready-made gets an evaluator too. */

enum { FORMAT_STRING = 4 };

typedef struct {
    PyObject_HEAD
    PyObject *value;
} evaluator;

HOLDER_SLOTS(evaluator, evaluator, value, value)

static PyObject *evaluator_repr(evaluator *self) { return PyUnicode_FromFormat("<constevaluator %R>", self->value); }

static PyObject *evaluator_call(evaluator *self, PyObject *args, PyObject *kwargs)
{
    int format;
    if (kwargs && PyDict_GET_SIZE(kwargs))
        return PyErr_Format(PyExc_TypeError, "constevaluator.__call__() takes no keyword arguments");
    if (!PyArg_ParseTuple(args, "i:constevaluator.__call__", &format))
        return NULL;
    if (format != FORMAT_STRING)
        return Py_NewRef(self->value);
    STR_BUILDER(out);
    bool is_tuple = PyTuple_Check(self->value);
    builder_add_ascii(&out, is_tuple ? "(" : "");
    if ((is_tuple ? typing_add_reprs(&out, self->value, ", ") : typing_add_repr(&out, self->value)) < 0)
        return NULL;
    builder_add_ascii(&out, is_tuple ? ")" : "");
    return builder_finish(&out);
}

static PyTypeObject evaluator_type = {
    TYPE_HEAD("_typing._ConstEvaluator", evaluator),
    .tp_dealloc = evaluator_dealloc,
    .tp_repr = (reprfunc)evaluator_repr,
    .tp_call = (ternaryfunc)evaluator_call,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_traverse = evaluator_traverse,
    .tp_free = PyObject_GC_Del,
};

PyObject *typing_lazy_evaluator(typing_lazy *lazy)
{
    if (lazy->evaluate || !lazy->value)
        return lazy->evaluate ? Py_NewRef(lazy->evaluate) : Py_None;
    evaluator *self = PyType_Ready(&evaluator_type) < 0 ? NULL : object_alloc_gc(&evaluator_type, sizeof(evaluator));
    if (self)
        self->value = Py_NewRef(lazy->value);
    return (PyObject *)self;
}

/* NoDefault */

static PyObject *no_default_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    if (PyTuple_GET_SIZE(args) || (kwargs && PyDict_GET_SIZE(kwargs)))
        return PyErr_Format(PyExc_TypeError, "NoDefaultType takes no arguments");
    return typing_no_default;
}

static PyObject *no_default_repr(PyObject *self) { return STRING("typing.NoDefault"); }

BUILTIN_METHOD_NOARGS(NoDefaultType, __reduce__, "Return the name under which pickle finds the object.")
{
    return NAME(NoDefault);
}

static PyTypeObject no_default_type = {
    TYPE_HEAD("NoDefaultType", PyObject),
    .tp_repr = no_default_repr,
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_doc = "The type of NoDefault, which marks a type parameter that has no default.",
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(NoDefaultType, __reduce__), {0}},
    .tp_new = no_default_new,
};

static struct {
    PyObject_HEAD
} no_default = {PyObject_HEAD_INIT(&no_default_type)};

PyObject *const typing_no_default = (PyObject *)&no_default;
