/* model/type/ready.c: completes a type from its definition and its bases.
 *
 * Nothing here reaches past the PyTypeObject, since Cython marks static types as heap types while they are readied.
 */
#include "model/descriptor.h"
#include "model/slots/slots.h"
#include "model/type/internal.h"
#include "types/dict/table.h"
#include "types/exception/exception.h"
#include "types/tuple.h"

static const unsigned long SUBCLASS_FLAGS = 0xffUL << 24;
static const unsigned long PATTERN_FLAGS = Py_TPFLAGS_SEQUENCE | Py_TPFLAGS_MAPPING;

/* The dict. */

/* Consumes `value`. An entry that is there already stays, unless `replace`. */
static int add_entry(PyTypeObject *type, PyObject *name, PyObject *value, bool replace)
{
    OWNED PyObject *held = value;
    if (!value)
        return -1;
    return replace ? PyDict_SetItem(type->tp_dict, name, value)
                   : PyDict_SetDefaultRef(type->tp_dict, name, value, NULL);
}

static int add_descriptor(PyTypeObject *type, PyObject *descriptor, bool replace)
{
    return descriptor ? add_entry(type, PyDescr_NAME(descriptor), descriptor, replace) : -1;
}

static int add_method(PyTypeObject *type, PyMethodDef *method)
{
    bool replace = method->ml_flags & METH_COEXIST;
    if (!(method->ml_flags & METH_STATIC))
        return add_descriptor(
            type, (method->ml_flags & METH_CLASS ? PyDescr_NewClassMethod : PyDescr_NewMethod)(type, method), replace);
    if (method->ml_flags & METH_CLASS)
        return error_format(PyExc_ValueError, "method cannot be both class and static");
    OWNED PyObject *name = PyUnicode_InternFromString(method->ml_name);
    OWNED PyObject *function = name ? PyCFunction_New(method, (PyObject *)type) : NULL;
    return function ? add_entry(type, name, PyStaticMethod_New(function), replace) : -1;
}

static int fill_dict(PyTypeObject *type)
{
    size_t expected = 0;
    while (type->tp_methods && type->tp_methods[expected].ml_name)
        expected++;
    if (expected > 3 && dict_reserve((PyDictObject *)type->tp_dict, expected + expected / 2 + 8, DICT_KEYS_STR) < 0)
        return -1;
    if (type->tp_new && !(type->tp_flags & Py_TPFLAGS_DISALLOW_INSTANTIATION) &&
        add_entry(type, NAME(__new__), PyCFunction_New(&native_new_method, (PyObject *)type), false) < 0)
        return -1;
    /* A class has no slots yet, unless its metaclass filled some in as it allocated it, as PyQt's does. */
    if ((!(type->_tp_traits & TYPE_IS_CLASS) || Py_TYPE(type)->tp_alloc != PyType_GenericAlloc) &&
        slots_add_wrappers(type) < 0)
        return -1;
    for (PyMethodDef *method = type->tp_methods; method && method->ml_name; method++) {
        if (add_method(type, method) < 0)
            return -1;
    }
    for (PyMemberDef *member = type->tp_members; member && member->name; member++) {
        if (add_descriptor(type, PyDescr_NewMember(type, member), false) < 0)
            return -1;
    }
    for (PyGetSetDef *getset = type->tp_getset; getset && getset->name; getset++) {
        if (add_descriptor(type, PyDescr_NewGetSet(type, getset), false) < 0)
            return -1;
    }
    int documented = PyDict_Contains(type->tp_dict, NAME(__doc__));
    return documented ? documented : add_entry(type, NAME(__doc__), docstring_text(type->tp_name, type->tp_doc), true);
}

/* Inheritance. */

static void inherit_layout(PyTypeObject *type, PyTypeObject *base)
{
    if (!PyType_IS_GC(type) && PyType_IS_GC(base) && !type->tp_traverse && !type->tp_clear) {
        type->tp_flags |= Py_TPFLAGS_HAVE_GC;
        type->tp_traverse = base->tp_traverse;
        type->tp_clear = base->tp_clear;
    }
    type->tp_flags |=
        base->tp_flags & (Py_TPFLAGS_PREHEADER | Py_TPFLAGS_ITEMS_AT_END | _Py_TPFLAGS_MATCH_SELF | SUBCLASS_FLAGS);
    type->tp_basicsize = type->tp_basicsize ? type->tp_basicsize : base->tp_basicsize;
    type->tp_itemsize = type->tp_itemsize ? type->tp_itemsize : base->tp_itemsize;
    type->tp_dictoffset = type->tp_dictoffset ? type->tp_dictoffset : base->tp_dictoffset;
    type->tp_weaklistoffset = type->tp_weaklistoffset ? type->tp_weaklistoffset : base->tp_weaklistoffset;
    if (!type->tp_new && base == &PyBaseObject_Type && !type_is_heap(type))
        type->tp_flags |= Py_TPFLAGS_DISALLOW_INSTANTIATION;
    if (!type->tp_new)
        type->tp_new = base->tp_new;
    if (type->tp_flags & Py_TPFLAGS_DISALLOW_INSTANTIATION)
        type->tp_new = NULL;
}

/* Fills the empty slots of one table from another, except with what that one inherited from `passed_over`. */
static void inherit_table(void *table, void *from, void *passed_over, size_t size)
{
    void **slots = table, **offered = from, **old = passed_over;
    for (size_t i = 0; slots && offered && i < size / sizeof(void *); i++) {
        if (!slots[i] && offered[i] && (!old || old[i] != offered[i]))
            slots[i] = offered[i];
    }
}

/* With several bases, each gives only the slots that it does not share with `passed_over`, its own base. */
static void inherit_slots(PyTypeObject *type, PyTypeObject *base, PyTypeObject *passed_over)
{
#define TABLE(field) \
    inherit_table(type->field, base->field, passed_over ? passed_over->field : NULL, sizeof *type->field)
#define SLOT(field) inherit_table(&type->field, &base->field, passed_over ? &passed_over->field : NULL, sizeof(void *))
    if (!type->tp_call)
        type->tp_flags |= base->tp_flags & Py_TPFLAGS_HAVE_VECTORCALL;
    TABLE(tp_as_async), TABLE(tp_as_number), TABLE(tp_as_sequence), TABLE(tp_as_mapping), TABLE(tp_as_buffer);
    SLOT(tp_dealloc), SLOT(tp_repr), SLOT(tp_str), SLOT(tp_call), SLOT(tp_vectorcall_offset), SLOT(tp_iter);
    SLOT(tp_iternext), SLOT(tp_descr_get), SLOT(tp_descr_set), SLOT(tp_init), SLOT(tp_alloc), SLOT(tp_is_gc);
    SLOT(tp_finalize);
    if (PyType_IS_GC(type) == PyType_IS_GC(base))
        SLOT(tp_free);
    else if (PyType_IS_GC(type) && !type->tp_free && base->tp_free == PyObject_Free)
        type->tp_free = PyObject_GC_Del;
#undef TABLE
#undef SLOT
    if (!type->tp_getattr && !type->tp_getattro) {
        type->tp_getattr = base->tp_getattr;
        type->tp_getattro = base->tp_getattro;
    }
    if (!type->tp_setattr && !type->tp_setattro) {
        type->tp_setattr = base->tp_setattr;
        type->tp_setattro = base->tp_setattro;
    }
    if (type->tp_descr_get == base->tp_descr_get && type->tp_flags & Py_TPFLAGS_IMMUTABLETYPE)
        type->tp_flags |= base->tp_flags & Py_TPFLAGS_METHOD_DESCRIPTOR;
}

static int inherit(PyTypeObject *type)
{
    PyTypeObject *base = type->tp_base;
    /* Equality and the hash go together: a type that changes one inherits neither. */
    int changes_equality = type->tp_richcompare || type->tp_hash ? 1 : PyDict_Contains(type->tp_dict, NAME(__eq__));
    if (changes_equality < 0)
        return -1;
    if (!changes_equality || type->_tp_traits & TYPE_IS_CLASS)
        type->tp_richcompare = type_at(type->tp_bases, 0)->tp_richcompare;
    if (!changes_equality)
        type->tp_hash = type_at(type->tp_bases, 0)->tp_hash;
    inherit_layout(type, base);
    bool is_single = PyTuple_GET_SIZE(type->tp_bases) == 1;
    if (is_single)
        inherit_slots(type, base, NULL);
    for (Py_ssize_t i = 1; i < PyTuple_GET_SIZE(type->tp_mro); i++) {
        PyTypeObject *ancestor = type_at(type->tp_mro, i);
        if (!is_single)
            inherit_slots(type, ancestor, ancestor->tp_base);
        if (!(type->tp_flags & PATTERN_FLAGS))
            type->tp_flags |= ancestor->tp_flags & PATTERN_FLAGS;
    }
    type->tp_as_async = type->tp_as_async ? type->tp_as_async : base->tp_as_async;
    type->tp_as_number = type->tp_as_number ? type->tp_as_number : base->tp_as_number;
    type->tp_as_sequence = type->tp_as_sequence ? type->tp_as_sequence : base->tp_as_sequence;
    type->tp_as_mapping = type->tp_as_mapping ? type->tp_as_mapping : base->tp_as_mapping;
    type->tp_as_buffer = type->tp_as_buffer ? type->tp_as_buffer : base->tp_as_buffer;
    if (type->tp_hash)
        return 0;
    type->tp_hash = PyObject_HashNotImplemented;
    return add_entry(type, NAME(__hash__), Py_None, false);
}

static int settle_preheader(PyTypeObject *type)
{
    static const Py_ssize_t weak_offset = (Py_ssize_t)offsetof(object_preheader, weak_list) - sizeof(object_preheader);
    if (type->tp_flags & Py_TPFLAGS_MANAGED_DICT) {
        if (type->tp_dictoffset && type->tp_dictoffset != -1)
            return error_format(PyExc_TypeError,
                                "type %s has the Py_TPFLAGS_MANAGED_DICT flag but tp_dictoffset is set", type->tp_name);
        type->tp_dictoffset = -1;
    }
    if (type->tp_flags & Py_TPFLAGS_MANAGED_WEAKREF) {
        if (type->tp_weaklistoffset > 0)
            return error_format(PyExc_TypeError,
                                "type %s has the Py_TPFLAGS_MANAGED_WEAKREF flag but tp_weaklistoffset is set",
                                type->tp_name);
        type->tp_weaklistoffset = weak_offset;
    }
    if (type->tp_flags & Py_TPFLAGS_PREHEADER && type->tp_free == PyObject_Free)
        type->tp_free = PyObject_GC_Del; /* which knows where the block starts */
    return 0;
}

static int find_bases(PyTypeObject *type)
{
    if (!type->tp_base && type != &PyBaseObject_Type)
        type->tp_base = &PyBaseObject_Type;
    PyTypeObject *base = type->tp_base;
    if (base && PyType_Ready(base) < 0)
        return -1;
    if (base && !Py_TYPE(type))
        Py_SET_TYPE(type, Py_TYPE(base));
    if (!type->tp_bases && !(type->tp_bases = tuple_from_array((PyObject **)&base, base != NULL)))
        return -1;
    return 0;
}

static int ready(PyTypeObject *type)
{
    if (!type->tp_name)
        return error_format(PyExc_SystemError, "Type does not define the tp_name field.");
    if ((!type->tp_dict && !(type->tp_dict = PyDict_New())) || find_bases(type) < 0 || type_compute_mro(type) < 0)
        return -1;
    for (Py_ssize_t i = 0; !type_is_heap(type) && i < PyTuple_GET_SIZE(type->tp_mro); i++) {
        if (type_is_heap(type_at(type->tp_mro, i)))
            return error_format(
                PyExc_TypeError,
                "type '%.100s' is not dynamically allocated but its base type '%.100s' is dynamically allocated",
                type->tp_name, type_at(type->tp_mro, i)->tp_name);
    }
    if (fill_dict(type) < 0 || (type->tp_base && inherit(type) < 0) || settle_preheader(type) < 0)
        return -1;
    if (PyType_IS_GC(type) && !type->tp_traverse)
        return error_format(PyExc_SystemError, "type %s has the Py_TPFLAGS_HAVE_GC flag but has no traverse function",
                            type->tp_name);
    return type_link_to_bases(type);
}

NOINLINE int PyType_Ready(PyTypeObject *type)
{
    if (type->tp_flags & (Py_TPFLAGS_READY | Py_TPFLAGS_READYING))
        return 0;
    if (!type_is_heap(type)) {
        type->tp_flags |= Py_TPFLAGS_IMMUTABLETYPE;
        ((PyObject *)type)->ob_refcnt = _Py_IMMORTAL_INITIAL_REFCNT;
    }
    type->tp_flags |= Py_TPFLAGS_READYING;
    int status = ready(type);
    type->tp_flags &= ~Py_TPFLAGS_READYING;
    if (status < 0)
        return -1;
    dict_set_owner(type->tp_dict, type);
    type->tp_flags |= Py_TPFLAGS_READY;
    return 0;
}

LINKER_LIST_DECLARE(krait_core_types);

int model_init(void)
{
    PyTypeObject **first = (PyTypeObject **)LINKER_LIST_BEGIN(krait_core_types);
    PyTypeObject **end = (PyTypeObject **)LINKER_LIST_END(krait_core_types);
    memset(type_cache, 0, sizeof type_cache); /* or each page would fault on a read, and again on a write */
    slots_init();
    for (PyTypeObject **type = first; type < end; type++) {
        (*type)->tp_flags |= _Py_TPFLAGS_STATIC_BUILTIN;
        if (!Py_TYPE(*type))
            Py_SET_TYPE(*type, &PyType_Type);
    }
    /* Readying makes and drops objects of these types, before they have inherited a way to be freed. */
    PyTypeObject *const early[] = {&PyList_Type, &PyTuple_Type, &PyUnicode_Type};
    for (size_t i = 0; i < COUNT_OF(early); i++) {
        if (!early[i]->tp_free)
            early[i]->tp_free = PyType_IS_GC(early[i]) ? PyObject_GC_Del : PyObject_Free;
    }
    for (PyTypeObject **type = first; type < end; type++) {
        if (PyType_Ready(*type) < 0)
            return -1;
    }
    return 0;
}
