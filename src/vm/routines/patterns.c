/* vm/routines/patterns.c: the match statement. A pattern that does not match gives None. */
#include "types/exception/exception.h"
#include "types/str/str.h"
#include "vm/routines/routines.h"

ROUTINE(MATCH_MAPPING) { return bool_from(Py_TYPE(operands[-1])->tp_flags & Py_TPFLAGS_MAPPING); }

ROUTINE(MATCH_SEQUENCE) { return bool_from(Py_TYPE(operands[-1])->tp_flags & Py_TPFLAGS_SEQUENCE); }

ROUTINE(GET_LEN)
{
    Py_ssize_t length = PyObject_Length(operands[-1]);
    return length < 0 ? NULL : PyLong_FromSsize_t(length);
}

/* Like PyDict_GetItemRef, by way of the mapping's get(), which adds no key to a defaultdict. */
static int look_up_key(PyObject *mapping, PyObject *key, PyObject **value)
{
    if (PyDict_CheckExact(mapping))
        return PyDict_GetItemRef(mapping, key, value);
    OWNED PyObject *absent = PyType_GenericAlloc(&PyBaseObject_Type, 0);
    *value = absent ? PyObject_CallMethodObjArgs(mapping, NAME(get), key, absent, NULL) : NULL;
    if (*value != absent || !absent)
        return *value ? 1 : -1;
    Py_CLEAR(*value);
    return 0;
}

ROUTINE(MATCH_KEYS)
{
    PyObject *mapping = operands[-2], *keys = operands[-1];
    if (!PyTuple_Check(keys))
        return routine_bad_operand("a tuple");
    Py_ssize_t count = PyTuple_GET_SIZE(keys);
    OWNED PyObject *values = PyTuple_New(count);
    OWNED PyObject *seen = count > 1 ? PySet_New(NULL) : NULL;
    if (!values || (count > 1 && !seen))
        return NULL;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *key = PyTuple_GET_ITEM(keys, i);
        if (seen && PySet_Add(seen, key) < 0)
            return NULL;
        if (seen && PySet_GET_SIZE(seen) <= i)
            return PyErr_Format(PyExc_ValueError, "mapping pattern checks duplicate key (%R)", key);
        int found = look_up_key(mapping, key, &_PyTuple_ITEMS(values)[i]);
        if (found <= 0)
            return routine_status(found);
    }
    return ref_take(&values);
}

/* The tuple of names for positional sub-patterns, or None if the one sub-pattern allowed matches the subject itself. */
static PyObject *positional_names(PyTypeObject *type, Py_ssize_t wanted)
{
    OWNED PyObject *names = NULL;
    if (PyObject_GetOptionalAttr((PyObject *)type, NAME(__match_args__), &names) < 0)
        return NULL;
    if (names && !PyTuple_CheckExact(names))
        return PyErr_Format(PyExc_TypeError, "%s.__match_args__ must be a tuple (got %s)", type->tp_name,
                            Py_TYPE(names)->tp_name);
    Py_ssize_t allowed = names ? PyTuple_GET_SIZE(names) : PyType_HasFeature(type, _Py_TPFLAGS_MATCH_SELF);
    if (allowed < wanted)
        return PyErr_Format(PyExc_TypeError, "%s() accepts %zd positional sub-pattern%s (%zd given)", type->tp_name,
                            allowed, allowed == 1 ? "" : "s", wanted);
    return names ? ref_take(&names) : Py_None;
}

static PyObject *name_at(PyObject *positional, Py_ssize_t count, PyObject *keywords, Py_ssize_t index)
{
    return index >= count          ? PyTuple_GET_ITEM(keywords, index - count)
           : positional == Py_None ? NULL
                                   : PyTuple_GET_ITEM(positional, index);
}

ROUTINE(MATCH_CLASS)
{
    PyObject *subject = operands[0], *keywords = operands[2];
    PyTypeObject *type = (PyTypeObject *)operands[1];
    if (!PyType_Check(type))
        return PyErr_Format(PyExc_TypeError, "called match pattern must be a class");
    if (!PyTuple_Check(keywords))
        return routine_bad_operand("a tuple");
    int matches = PyObject_IsInstance(subject, (PyObject *)type);
    if (matches <= 0)
        return routine_status(matches);
    OWNED PyObject *positional = arg ? positional_names(type, arg) : Py_None;
    OWNED PyObject *values = positional ? PyTuple_New(arg + PyTuple_GET_SIZE(keywords)) : NULL;
    for (Py_ssize_t i = 0; values && i < PyTuple_GET_SIZE(values); i++) {
        PyObject *name = name_at(positional, arg, keywords, i);
        if (!name) {
            PyTuple_SET_ITEM(values, i, Py_NewRef(subject));
            continue;
        }
        if (!PyUnicode_CheckExact(name))
            return PyErr_Format(PyExc_TypeError, "__match_args__ elements must be strings (got %s)",
                                Py_TYPE(name)->tp_name);
        /* The compiler has seen to it that the keywords differ from each other. */
        for (Py_ssize_t earlier = 0; earlier < Py_MIN(i, (Py_ssize_t)arg) && positional != Py_None; earlier++) {
            if (str_equal(PyTuple_GET_ITEM(positional, earlier), name))
                return PyErr_Format(PyExc_TypeError, "%s() got multiple sub-patterns for attribute %R", type->tp_name,
                                    name);
        }
        int found = PyObject_GetOptionalAttr(subject, name, &_PyTuple_ITEMS(values)[i]);
        if (found <= 0)
            return routine_status(found);
    }
    return ref_take(&values);
}
