/* types/int/bool.c: the type bool and its two values. */
#include "model/signature.h"
#include "types/int/digits.h"

PyLongObject _Py_FalseStruct = {PyObject_HEAD_INIT(&PyBool_Type){INT_TAG_ZERO, {0}}};
PyLongObject _Py_TrueStruct = {PyObject_HEAD_INIT(&PyBool_Type){INT_TAG_DIGIT, {1}}};

PyObject *PyBool_FromLong(long value) { return bool_from(value); }

#define bool_new_signature(PARAM, MARK) PARAM(truth, object, False) MARK(/)
BUILTIN_NEW(bool, "True or False, by the truth of the object.") { return bool_from(args.object); }

static PyObject *bool_repr(PyObject *self) { return self == Py_True ? NAME(True) : NAME(False); }

/* A dropped count cannot end the life of True or False. */
static void bool_dealloc(PyObject *self) { _Py_SetImmortal(self); }

static PyObject *bool_and(PyObject *a, PyObject *b)
{
    return PyBool_Check(a) && PyBool_Check(b) ? bool_from(a == Py_True && b == Py_True)
                                              : PyLong_Type.tp_as_number->nb_and(a, b);
}

static PyObject *bool_or(PyObject *a, PyObject *b)
{
    return PyBool_Check(a) && PyBool_Check(b) ? bool_from(a == Py_True || b == Py_True)
                                              : PyLong_Type.tp_as_number->nb_or(a, b);
}

static PyObject *bool_xor(PyObject *a, PyObject *b)
{
    return PyBool_Check(a) && PyBool_Check(b) ? bool_from(a != b) : PyLong_Type.tp_as_number->nb_xor(a, b);
}

static PyObject *bool_invert(PyObject *self)
{
    const char *warning =
        "Bitwise inversion '~' on bool is deprecated and will be removed in Python 3.16. "
        "This returns the bitwise inversion of the underlying int object and is usually not what you expect "
        "from negating a bool. Use the 'not' operator for boolean negation or ~int(x) if you really want "
        "the bitwise inversion of the underlying int.";
    return PyErr_WarnEx(PyExc_DeprecationWarning, warning, 1) < 0 ? NULL : int_invert(self);
}

static PyNumberMethods bool_as_number = {
    .nb_invert = bool_invert, .nb_and = bool_and, .nb_xor = bool_xor, .nb_or = bool_or};

PyTypeObject PyBool_Type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = "bool",
    .tp_basicsize = offsetof(PyLongObject, long_value.ob_digit),
    .tp_itemsize = sizeof(digit),
    .tp_flags = Py_TPFLAGS_LONG_SUBCLASS,
    .tp_doc = bool_doc,
    .tp_base = &PyLong_Type,
    .tp_dealloc = bool_dealloc,
    .tp_repr = bool_repr,
    .tp_as_number = &bool_as_number,
    .tp_new = bool_new,
    .tp_vectorcall = bool_vectorcall,
};
CORE_TYPE(PyBool_Type);
