/* model/type/hierarchy.c: a type's place among the others: its subclasses, its MRO, and changing its bases. */
#include "model/call.h"
#include "model/slots/slots.h"
#include "model/type/internal.h"
#include "types/exception/exception.h"
#include "types/list/list.h"
#include "types/text/builder.h"

int PyType_IsSubtype(PyTypeObject *type, PyTypeObject *base)
{
    if (LIKELY(type->tp_mro))
        return type_is_subtype(type, base);
    while (type && type != base)
        type = type->tp_base;
    return type || base == &PyBaseObject_Type;
}

NOINLINE PyTypeObject *type_calculate_metaclass(PyTypeObject *metatype, PyObject *bases)
{
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(bases); i++) {
        PyTypeObject *candidate = Py_TYPE(PyTuple_GET_ITEM(bases, i));
        if (PyType_IsSubtype(metatype, candidate))
            continue;
        if (!PyType_IsSubtype(candidate, metatype))
            return (PyTypeObject *)PyErr_Format(PyExc_TypeError,
                                                "metaclass conflict: the metaclass of a derived class must be a "
                                                "(non-strict) subclass of the metaclasses of all its bases");
        metatype = candidate;
    }
    return metatype;
}

/* Subclasses. */

typedef struct {
    subclass_link subclasses;
    Py_ssize_t base_count;
    subclass_link *to_bases;
} family;

static family *family_of(PyTypeObject *type)
{
    family *self = type->tp_subclasses;
    if (!self && (self = type->tp_subclasses = heap_alloc(sizeof *self)))
        *self = (family){.subclasses = {&self->subclasses, &self->subclasses}};
    return self;
}

static void leave_bases(family *self)
{
    for (Py_ssize_t i = 0; i < self->base_count; i++) {
        self->to_bases[i].previous->next = self->to_bases[i].next;
        self->to_bases[i].next->previous = self->to_bases[i].previous;
    }
    heap_free(self->to_bases);
}

int type_link_to_bases(PyTypeObject *type)
{
    Py_ssize_t count = PyTuple_GET_SIZE(type->tp_bases);
    family *self = family_of(type);
    for (Py_ssize_t i = 0; self && i < count; i++)
        self = family_of(type_at(type->tp_bases, i)) ? self : NULL;
    subclass_link *links = self ? heap_alloc(count * sizeof *links) : NULL;
    if (!links) {
        PyErr_NoMemory();
        return -1;
    }
    leave_bases(self);
    for (Py_ssize_t i = 0; i < count; i++) {
        subclass_link *head = type_at(type->tp_bases, i)->tp_subclasses;
        links[i] = (subclass_link){head->previous, head, type};
        head->previous = head->previous->next = &links[i];
    }
    self->base_count = count;
    self->to_bases = links;
    return 0;
}

void type_unlink(PyTypeObject *type)
{
    if (type->tp_subclasses)
        leave_bases(type->tp_subclasses);
    heap_free(ref_take(&type->tp_subclasses));
}

PyObject *type_subclasses(PyTypeObject *type)
{
    OWNED PyObject *list = PyList_New(0);
    EACH_SUBCLASS(link, type) {
        bool is_alive = Py_REFCNT(link->type) && !(link->type->_tp_traits & TYPE_IS_GARBAGE);
        if (list && is_alive && PyList_Append(list, (PyObject *)link->type) < 0)
            return NULL;
    }
    return ref_take(&list);
}

/* The C3 linearisation merges the MRO of each base and the tuple of bases. */

typedef struct {
    PyObject **next, **end;
} merge_input;

static bool is_in_a_tail(const merge_input *inputs, Py_ssize_t count, PyObject *candidate)
{
    for (Py_ssize_t i = 0; i < count; i++) {
        for (PyObject **item = inputs[i].next + 1; item < inputs[i].end; item++) {
            if (*item == candidate)
                return true;
        }
    }
    return false;
}

COLD static int refuse_order(const merge_input *inputs, Py_ssize_t count)
{
    STR_BUILDER(names);
    for (Py_ssize_t i = 0; i < count; i++) {
        bool is_new = inputs[i].next < inputs[i].end;
        for (Py_ssize_t k = 0; is_new && k < i; k++)
            is_new = inputs[k].next == inputs[k].end || *inputs[k].next != *inputs[i].next;
        if (is_new &&
            builder_add_format(&names, names.length ? ", %s" : "%s", _PyType_Name((PyTypeObject *)*inputs[i].next)) < 0)
            return -1;
    }
    OWNED PyObject *text = builder_finish(&names);
    return text ? error_format(PyExc_TypeError, "Cannot create a consistent method resolution order (MRO) for bases %U",
                               text)
                : -1;
}

static int merge(PyObject *result, merge_input *inputs, Py_ssize_t count)
{
    for (;;) {
        PyObject *chosen = NULL;
        bool is_done = true;
        for (Py_ssize_t i = 0; !chosen && i < count; i++) {
            if (inputs[i].next < inputs[i].end) {
                is_done = false;
                chosen = is_in_a_tail(inputs, count, *inputs[i].next) ? NULL : *inputs[i].next;
            }
        }
        if (!chosen)
            return is_done ? 0 : refuse_order(inputs, count);
        if (PyList_Append(result, chosen) < 0)
            return -1;
        for (Py_ssize_t i = 0; i < count; i++)
            inputs[i].next += inputs[i].next < inputs[i].end && *inputs[i].next == chosen;
    }
}

PyObject *type_linearize(PyTypeObject *type)
{
    PyObject *bases = type->tp_bases;
    Py_ssize_t count = PyTuple_GET_SIZE(bases);
    for (Py_ssize_t i = 0; i < count; i++) {
        PyTypeObject *base = type_at(bases, i);
        if (!base->tp_mro)
            return PyErr_Format(PyExc_TypeError, "Cannot extend an incomplete type '%.100s'", base->tp_name);
        for (Py_ssize_t k = 0; k < i; k++) {
            if (type_at(bases, k) == base)
                return PyErr_Format(PyExc_TypeError, "duplicate base class %s", _PyType_Name(base));
        }
    }
    OWNED PyObject *result = list_from_array((PyObject **)&type, 1);
    if (!result || count <= 1)
        return !result || (count && list_extend(result, type_at(bases, 0)->tp_mro) < 0) ? NULL : ref_take(&result);
    merge_input *inputs = heap_alloc((count + 1) * sizeof *inputs);
    if (!inputs)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i <= count; i++) {
        PyObject *order = i < count ? type_at(bases, i)->tp_mro : bases;
        inputs[i] = (merge_input){_PyTuple_ITEMS(order), _PyTuple_ITEMS(order) + PyTuple_GET_SIZE(order)};
    }
    int status = merge(result, inputs, count + 1);
    heap_free(inputs);
    return status < 0 ? NULL : ref_take(&result);
}

static int check_custom_mro(PyTypeObject *type, PyObject *mro)
{
    if (!PyTuple_GET_SIZE(mro))
        return error_format(PyExc_TypeError, "type MRO must not be empty");
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(mro); i++) {
        PyTypeObject *entry = type_at(mro, i);
        if (!PyType_Check(entry))
            return error_format(PyExc_TypeError, "mro() returned a non-class ('%.500s')", Py_TYPE(entry)->tp_name);
        if (!PyType_IsSubtype(type_solid_base(type), type_solid_base(entry)))
            return error_format(PyExc_TypeError, "mro() returned base with unsuitable layout ('%.500s')",
                                entry->tp_name);
    }
    return 0;
}

NOINLINE int type_compute_mro(PyTypeObject *type)
{
    OWNED PyObject *before = Py_XNewRef(type->tp_mro);
    PyObject *method = PyType_CheckExact(type) ? NULL : type_lookup(Py_TYPE(type), NAME(mro));
    bool is_custom = method && method != type_lookup(&PyType_Type, NAME(mro));
    OWNED PyObject *order = is_custom ? special_call(method, (PyObject **)&type, 1) : type_linearize(type);
    OWNED PyObject *mro = order ? PySequence_Tuple(order) : NULL;
    if (!mro || (is_custom && check_custom_mro(type, mro) < 0))
        return -1;
    if (type->tp_mro != before)
        return 0;
    PyType_Modified(type);
    type->_tp_traits = (type->_tp_traits & ~TYPE_HAS_CUSTOM_MRO) | (is_custom ? TYPE_HAS_CUSTOM_MRO : 0);
    Py_XSETREF(type->tp_mro, ref_take(&mro));
    return 1;
}

/* Assigning __bases__. */

/* Recomputes the MRO of a type and of all below it. Notes each (type, new MRO, old MRO or None) in `changes`. */
static int recompute_below(PyTypeObject *type, PyObject *changes)
{
    OWNED PyObject *old = Py_NewRef(type->tp_mro ? type->tp_mro : Py_None);
    int outcome = stack_check(" while computing an MRO") < 0 ? -1 : type_compute_mro(type);
    if (outcome <= 0)
        return outcome;
    OWNED PyObject *change = PyTuple_Pack(3, type, type->tp_mro, old);
    OWNED PyObject *subclasses = change && PyList_Append(changes, change) == 0 ? type_subclasses(type) : NULL;
    for (Py_ssize_t i = 0; subclasses && i < PyList_GET_SIZE(subclasses); i++) {
        if (recompute_below((PyTypeObject *)PyList_GET_ITEM(subclasses, i), changes) < 0)
            return -1;
    }
    return subclasses ? 0 : -1;
}

static void undo_changes(PyObject *changes)
{
    for (Py_ssize_t i = PyList_GET_SIZE(changes) - 1; i >= 0; i--) {
        PyObject **change = _PyTuple_ITEMS(PyList_GET_ITEM(changes, i));
        PyTypeObject *type = (PyTypeObject *)change[0];
        PyType_Modified(type);
        if (type->tp_mro == change[1])
            Py_SETREF(type->tp_mro, change[2] == Py_None ? NULL : Py_NewRef(change[2]));
    }
}

static int check_new_bases(PyTypeObject *type, PyObject *bases)
{
    if (!PyTuple_Check(bases))
        return error_format(PyExc_TypeError, "can only assign tuple to %s.__bases__, not %s", type->tp_name,
                            Py_TYPE(bases)->tp_name);
    if (!PyTuple_GET_SIZE(bases))
        return error_format(PyExc_TypeError, "can only assign non-empty tuple to %s.__bases__, not ()", type->tp_name);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(bases); i++) {
        PyTypeObject *base = type_at(bases, i), *ancestor = base;
        if (!PyType_Check(base))
            return error_format(PyExc_TypeError, "%s.__bases__ must be tuple of classes, not '%s'", type->tp_name,
                                Py_TYPE(base)->tp_name);
        /* Inside a custom mro(), tp_base can be ahead of tp_mro. */
        while (ancestor && ancestor != type)
            ancestor = ancestor->tp_base;
        if (ancestor || PyType_IsSubtype(base, type))
            return error_format(PyExc_TypeError, "a __bases__ item causes an inheritance cycle");
    }
    return 0;
}

/* Exchanges the type's bases and links with *bases and *base. */
static int swap_bases(PyTypeObject *type, PyObject **bases, PyObject **base)
{
    PyObject *old_bases = type->tp_bases;
    PyType_Modified(type);
    type->tp_bases = *bases;
    if (type_link_to_bases(type) < 0) {
        type->tp_bases = old_bases;
        return -1;
    }
    *bases = old_bases;
    PyObject *old_base = (PyObject *)type->tp_base;
    type->tp_base = (PyTypeObject *)*base;
    *base = old_base;
    return 0;
}

int type_replace_bases(PyTypeObject *type, PyObject *new_bases)
{
    OWNED PyObject *base = check_new_bases(type, new_bases) < 0 ? NULL : Py_XNewRef(type_best_base(new_bases));
    if (!base || type_check_interchangeable(type->tp_base, (PyTypeObject *)base, "__bases__") < 0)
        return -1;
    OWNED PyObject *bases = Py_NewRef(new_bases);
    OWNED PyObject *changes = PyList_New(0);
    if (!changes || swap_bases(type, &bases, &base) < 0)
        return -1;
    if (recompute_below(type, changes) == 0)
        return slots_refresh_below(type, NULL);
    undo_changes(changes);
    if (type->tp_bases == new_bases)
        swap_bases(type, &bases, &base);
    return -1;
}
