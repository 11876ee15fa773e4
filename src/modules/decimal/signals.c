/* modules/decimal/signals.c: the exceptions that stand for libmpdec's conditions, and mappings keyed by them. */
#include "modules/decimal/decimal.h"
#include "runtime/interpreters.h"
#include "types/list/list.h"

typedef struct {
    const char *name;
    uint32_t conditions;
    uint32_t parents;     /* the signals that it derives from; none means DecimalException */
    PyObject **also_from; /* a built-in base, or NULL */
    PyObject *class;
} signal_info;

/* The signals in order of precedence, then the kinds of InvalidOperation. */
enum { SIGNAL_COUNT = 9 };
static signal_info signals[] = {
    {"InvalidOperation", MPD_IEEE_Invalid_operation},
    {"FloatOperation", MPD_Float_operation, 0, &PyExc_TypeError},
    {"DivisionByZero", MPD_Division_by_zero, 0, &PyExc_ZeroDivisionError},
    {"Overflow", MPD_Overflow, MPD_Inexact | MPD_Rounded},
    {"Underflow", MPD_Underflow, MPD_Inexact | MPD_Rounded | MPD_Subnormal},
    {"Subnormal", MPD_Subnormal},
    {"Inexact", MPD_Inexact},
    {"Rounded", MPD_Rounded},
    {"Clamped", MPD_Clamped},
    {"ConversionSyntax", MPD_Conversion_syntax, MPD_Invalid_operation},
    {"DivisionImpossible", MPD_Division_impossible, MPD_Invalid_operation},
    {"DivisionUndefined", MPD_Division_undefined, MPD_Invalid_operation, &PyExc_ZeroDivisionError},
    {"InvalidContext", MPD_Invalid_context, MPD_Invalid_operation},
};

static PyTypeObject signal_dict_base;
static PyObject *base_class, *signal_dict_class;
PER_INTERPRETER_ONCE_IMPORTED(signal_dict_class, signal_dict_class);

static int append_matching(PyObject *list, size_t first, size_t end, uint32_t conditions)
{
    for (size_t at = first; at < end; at++) {
        if (signals[at].conditions & conditions && PyList_Append(list, signals[at].class) < 0)
            return -1;
    }
    return 0;
}

PyObject *signals_list(uint32_t conditions)
{
    OWNED PyObject *list = PyList_New(0);
    return list && append_matching(list, 0, SIGNAL_COUNT, conditions) == 0 ? ref_take(&list) : NULL;
}

COLD int signals_raise(uint32_t conditions)
{
    if (conditions & MPD_Malloc_error)
        return PyErr_NoMemory(), -1;
    OWNED PyObject *causes = signals_list(conditions & MPD_Invalid_operation);
    if (!causes || append_matching(causes, SIGNAL_COUNT, COUNT_OF(signals), conditions) < 0 ||
        append_matching(causes, 1, SIGNAL_COUNT, conditions) < 0)
        return -1;
    const signal_info *first = signals;
    while (!(first->conditions & conditions))
        first++;
    PyErr_SetObject(first->class, causes);
    return -1;
}

/* In the order of libmpdec's bits, with InvalidOperation at the first of its kinds that is on. */
void signals_add_names(text_builder *out, uint32_t conditions)
{
    for (const char *separator = ""; conditions; separator = ", ") {
        const signal_info *signal = signals;
        while (!(signal->conditions & conditions & -conditions))
            signal++;
        builder_add_ascii(out, separator);
        builder_add_ascii(out, signal->name);
        conditions &= ~signal->conditions;
    }
}

static const signal_info *find_signal(PyObject *class)
{
    for (signal_info *signal = signals; signal < signals + SIGNAL_COUNT; signal++) {
        if (signal->class == class)
            return signal;
    }
    PyErr_SetString(PyExc_KeyError,
                    "valid values for signals are:\n  [InvalidOperation, FloatOperation, DivisionByZero,\n"
                    "   Overflow, Underflow, Subnormal, Inexact, Rounded,\n   Clamped]");
    return NULL;
}

/* The mapping. */

typedef struct {
    PyObject_HEAD
    uint32_t *conditions; /* in the context while that lives, and then `own` */
    uint32_t own;
} signal_dict;

static uint32_t *conditions_of(PyObject *self)
{
    return ((signal_dict *)self)->conditions ?: (void *)PyErr_Format(PyExc_ValueError, "invalid signal dict");
}

PyObject *signal_dict_new(uint32_t *conditions)
{
    signal_dict *self = (signal_dict *)PyType_GenericAlloc((PyTypeObject *)signal_dict_class, 0);
    if (self)
        self->conditions = conditions;
    return (PyObject *)self;
}

void signal_dict_detach(PyObject *mapping)
{
    OWNED signal_dict *self = (signal_dict *)mapping;
    if (self) {
        self->own = *self->conditions;
        self->conditions = &self->own;
    }
}

static int read_dict(PyObject *dict, uint32_t *conditions)
{
    for (signal_info *signal = signals; signal < signals + SIGNAL_COUNT; signal++) {
        OWNED PyObject *value = NULL;
        int on = PyDict_GET_SIZE(dict) == SIGNAL_COUNT ? PyDict_GetItemRef(dict, signal->class, &value) : 0;
        if (on <= 0 || (on = PyObject_IsTrue(value)) < 0)
            return on < 0 ? -1 : error_format(PyExc_KeyError, "invalid signal dict");
        *conditions |= on ? signal->conditions : 0;
    }
    return 0;
}

int signals_read(PyObject *given, bool accept_list, uint32_t *conditions)
{
    uint32_t found = 0;
    if (PyObject_TypeCheck(given, &signal_dict_base)) {
        if (!conditions_of(given))
            return -1;
        found = *conditions_of(given);
    } else if (accept_list && PyList_Check(given)) {
        for (Py_ssize_t at = 0; at < Py_SIZE(given); at++) {
            const signal_info *signal = find_signal(PyList_GET_ITEM(given, at));
            if (!signal)
                return -1;
            found |= signal->conditions;
        }
    } else if (!PyDict_Check(given)) {
        return error_format(PyExc_TypeError, "argument must be a signal dict");
    } else if (read_dict(given, &found) < 0) {
        return -1;
    }
    *conditions = found;
    return 0;
}

static Py_ssize_t signal_dict_length(PyObject *self) { return conditions_of(self) ? SIGNAL_COUNT : -1; }

static PyObject *signal_dict_get(PyObject *self, PyObject *key)
{
    const signal_info *signal = conditions_of(self) ? find_signal(key) : NULL;
    return signal ? bool_from(*conditions_of(self) & signal->conditions) : NULL;
}

static int signal_dict_set(PyObject *self, PyObject *key, PyObject *value)
{
    if (!conditions_of(self))
        return -1;
    if (!value)
        return error_format(PyExc_ValueError, "signal keys cannot be deleted");
    const signal_info *signal = find_signal(key);
    int on = signal ? PyObject_IsTrue(value) : -1;
    /* The test of truth can free the context, which moves the conditions. */
    uint32_t *conditions = on < 0 ? NULL : conditions_of(self);
    if (conditions)
        *conditions = on ? *conditions | signal->conditions : *conditions & ~signal->conditions;
    return conditions ? 0 : -1;
}

static PyObject *as_dict(PyObject *self)
{
    OWNED PyObject *dict = conditions_of(self) ? PyDict_New() : NULL;
    for (signal_info *signal = signals; signal < signals + SIGNAL_COUNT; signal++) {
        if (!dict || PyDict_SetItem(dict, signal->class, signal_dict_get(self, signal->class)) < 0)
            return NULL;
    }
    return ref_take(&dict);
}

static PyObject *signal_dict_iter(PyObject *self)
{
    OWNED PyObject *keys = conditions_of(self) ? signals_list(UINT32_MAX) : NULL;
    return keys ? PyObject_GetIter(keys) : NULL;
}

static PyObject *signal_dict_repr(PyObject *self)
{
    OWNED PyObject *dict = as_dict(self);
    OWNED PyObject *text = dict ? PyObject_Repr(dict) : NULL;
    return text ? PyUnicode_Replace(text, STRING(": "), STRING(":"), -1) : NULL;
}

static PyObject *signal_dict_richcompare(PyObject *self, PyObject *other, int op)
{
    uint32_t theirs;
    if (!conditions_of(self))
        return NULL;
    if ((op != Py_EQ && op != Py_NE) || (!PyDict_Check(other) && Py_TYPE(other) != Py_TYPE(self)))
        Py_RETURN_NOTIMPLEMENTED;
    if (signals_read(other, false, &theirs) < 0)
        return error_discard(PyExc_KeyError) ? Py_NotImplemented : NULL;
    bool equal = true;
    for (signal_info *signal = signals; signal < signals + SIGNAL_COUNT; signal++)
        equal &= !(theirs & signal->conditions) == !(*conditions_of(self) & signal->conditions);
    return bool_from(equal == (op == Py_EQ));
}

BUILTIN_METHOD_NOARGS(SignalDict, copy, "Return a plain dict with the same items.") { return as_dict(self); }

static PyTypeObject signal_dict_base = {
    TYPE_HEAD("decimal.SignalDictMixin", signal_dict),
    .tp_flags = Py_TPFLAGS_BASETYPE,
    .tp_repr = signal_dict_repr,
    .tp_as_mapping = &(PyMappingMethods){signal_dict_length, signal_dict_get, signal_dict_set},
    .tp_richcompare = signal_dict_richcompare,
    .tp_iter = signal_dict_iter,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(SignalDict, copy), {0}},
    .tp_new = PyType_GenericNew,
};

/* Making the classes. */

static int make_class(signal_info *signal)
{
    if (signal->class)
        return 0;
    OWNED PyObject *bases = PyList_New(0);
    /* Subnormal comes last among the bases of Underflow. */
    for (int late = 0; late < 2; late++) {
        for (signal_info *parent = signals; parent < signals + SIGNAL_COUNT; parent++) {
            bool wanted = parent->conditions & signal->parents && (parent->conditions == MPD_Subnormal) == late;
            if (!bases || (wanted && (make_class(parent) < 0 || PyList_Append(bases, parent->class) < 0)))
                return -1;
        }
    }
    if ((!signal->parents && PyList_Append(bases, base_class) < 0) ||
        (signal->also_from && PyList_Append(bases, *signal->also_from) < 0))
        return -1;
    signal->class = PyObject_CallFunction((PyObject *)&PyType_Type, "sN{ss}", signal->name, list_move_to_tuple(bases),
                                          "__module__", "decimal");
    return signal->class ? 0 : -1;
}

int signals_add_to_module(PyObject *module)
{
    base_class = base_class ?: PyErr_NewException("decimal.DecimalException", PyExc_ArithmeticError, NULL);
    OWNED PyObject *mapping = !base_class || PyType_Ready(&signal_dict_base) < 0
                                  ? NULL
                                  : PyImport_ImportModuleAttrString("_collections_abc", "MutableMapping");
    PyObject *class = mapping ? PyObject_CallFunction((PyObject *)Py_TYPE(mapping), "s(OO){sss()}", "SignalDict",
                                                      &signal_dict_base, mapping, "__module__", "abc", "__slots__")
                              : NULL;
    if (!class)
        return -1;
    Py_XSETREF(signal_dict_class, class);
    for (size_t at = 0; at < COUNT_OF(signals); at++) {
        if (make_class(&signals[at]) < 0 || PyModule_AddObjectRef(module, signals[at].name, signals[at].class) < 0)
            return -1;
    }
    return PyModule_AddObjectRef(module, "DecimalException", base_class);
}
