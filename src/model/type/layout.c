/* model/type/layout.c: decides which types can share instances, from how those lie in memory. */
#include "model/type/internal.h"
#include "types/exception/exception.h"

static bool same_size(const PyTypeObject *left, const PyTypeObject *right)
{
    return left->tp_basicsize == right->tp_basicsize && left->tp_itemsize == right->tp_itemsize;
}

/* The nearest ancestor, or the type itself, that added fields. */
PyTypeObject *type_solid_base(PyTypeObject *type)
{
    while (type->tp_base && same_size(type, type->tp_base))
        type = type->tp_base;
    return type;
}

NOINLINE PyTypeObject *type_best_base(PyObject *bases)
{
    PyTypeObject *best = NULL, *best_solid = NULL;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(bases); i++) {
        PyTypeObject *base = type_at(bases, i);
        if (!PyType_Check(base))
            return (PyTypeObject *)PyErr_Format(PyExc_TypeError, "bases must be types");
        if (!(base->tp_flags & Py_TPFLAGS_READY) && PyType_Ready(base) < 0)
            return NULL;
        if (!(base->tp_flags & Py_TPFLAGS_READY))
            return (PyTypeObject *)PyErr_Format(PyExc_TypeError, "Cannot extend an incomplete type '%.100s'",
                                                base->tp_name);
        if (!(base->tp_flags & Py_TPFLAGS_BASETYPE))
            return (PyTypeObject *)PyErr_Format(PyExc_TypeError, "type '%.100s' is not an acceptable base type",
                                                base->tp_name);
        PyTypeObject *solid = type_solid_base(base);
        if (best && PyType_IsSubtype(best_solid, solid))
            continue;
        if (best && !PyType_IsSubtype(solid, best_solid))
            return (PyTypeObject *)PyErr_Format(PyExc_TypeError, "multiple bases have instance lay-out conflict");
        best = base;
        best_solid = solid;
    }
    return best;
}

static bool same_storage(const PyTypeObject *left, const PyTypeObject *right)
{
    return same_size(left, right) && left->tp_dictoffset == right->tp_dictoffset &&
           left->tp_weaklistoffset == right->tp_weaklistoffset && PyType_IS_GC(left) == PyType_IS_GC(right);
}

/* The farthest ancestor whose instances are stored and destroyed just like the type's own. */
static PyTypeObject *storage_origin(PyTypeObject *type)
{
    while (type->tp_base && same_storage(type, type->tp_base) &&
           (type->tp_dealloc == instance_dealloc || type->tp_dealloc == type->tp_base->tp_dealloc))
        type = type->tp_base;
    return type;
}

/* Whether two types add the same __slots__, and nothing else, to one base. */
static int add_same_slots(PyTypeObject *left, PyTypeObject *right)
{
    if (left->tp_base != right->tp_base || left->tp_dealloc != instance_dealloc ||
        right->tp_dealloc != instance_dealloc || !type_is_heap(left) || !type_is_heap(right) || !same_size(left, right))
        return 0;
    PyObject *left_slots = ((PyHeapTypeObject *)left)->ht_slots, *right_slots = ((PyHeapTypeObject *)right)->ht_slots;
    if (left_slots && right_slots)
        return PyObject_RichCompareBool(left_slots, right_slots, Py_EQ);
    return same_size(left, left->tp_base);
}

int type_check_interchangeable(PyTypeObject *old, PyTypeObject *replacement, const char *attribute)
{
    if (old->tp_free != replacement->tp_free)
        return error_format(PyExc_TypeError, "%s assignment: '%s' deallocator differs from '%s'", attribute,
                            replacement->tp_name, old->tp_name);
    PyTypeObject *old_origin = storage_origin(old), *new_origin = storage_origin(replacement);
    /* A custom mro() sees a class whose layout is not settled yet. */
    int same = !(replacement->tp_flags & Py_TPFLAGS_READY) || !same_storage(old, replacement) ? 0
               : old_origin == new_origin                                                     ? 1
                                          : add_same_slots(old_origin, new_origin);
    if (same)
        return same < 0 ? -1 : 0;
    return error_format(PyExc_TypeError, "%s assignment: '%s' object layout differs from '%s'", attribute,
                        replacement->tp_name, old->tp_name);
}
