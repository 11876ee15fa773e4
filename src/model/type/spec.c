/* model/type/spec.c: types that C code describes with a PyType_Spec, and the calls that inspect them. */
#include "model/descriptor.h"
#include "model/slots/slots.h"
#include "model/type/internal.h"
#include "types/exception/exception.h"
#include "types/module.h"

#define TP(name) [Py_tp_##name] = offsetof(PyTypeObject, tp_##name)
#define AM(name) [Py_am_##name] = offsetof(PyHeapTypeObject, as_async.am_##name)
#define NB(name) [Py_nb_##name] = offsetof(PyHeapTypeObject, as_number.nb_##name)
#define MP(name) [Py_mp_##name] = offsetof(PyHeapTypeObject, as_mapping.mp_##name)
#define SQ(name) [Py_sq_##name] = offsetof(PyHeapTypeObject, as_sequence.sq_##name)
#define BF(name) [Py_bf_##name] = offsetof(PyHeapTypeObject, as_buffer.bf_##name)
#define NB_PAIR(name) NB(name), NB(inplace_##name)

// clang-format off
static const short slot_offsets[] = {
    TP(alloc), TP(base), TP(bases), TP(call), TP(clear), TP(dealloc), TP(del), TP(descr_get), TP(descr_set), TP(doc),
    TP(getattr), TP(getattro), TP(hash), TP(init), TP(is_gc), TP(iter), TP(iternext), TP(methods), TP(new), TP(repr),
    TP(richcompare), TP(setattr), TP(setattro), TP(str), TP(traverse), TP(members), TP(getset), TP(free),
    TP(finalize), TP(vectorcall), [Py_tp_token] = offsetof(PyHeapTypeObject, ht_token),
    AM(await), AM(aiter), AM(anext), AM(send), BF(getbuffer), BF(releasebuffer),
    MP(ass_subscript), MP(length), MP(subscript),
    SQ(ass_item), SQ(concat), SQ(contains), SQ(inplace_concat), SQ(inplace_repeat), SQ(item), SQ(length), SQ(repeat),
    NB(absolute), NB(bool), NB(divmod), NB(float), NB(index), NB(int), NB(invert), NB(negative), NB(positive),
    NB_PAIR(add), NB_PAIR(and), NB_PAIR(floor_divide), NB_PAIR(lshift), NB_PAIR(multiply), NB_PAIR(or), NB_PAIR(power),
    NB_PAIR(remainder), NB_PAIR(rshift), NB_PAIR(subtract), NB_PAIR(true_divide), NB_PAIR(xor),
    NB_PAIR(matrix_multiply),
};
// clang-format on

static bool is_slot_id(int id) { return id > 0 && id < (int)COUNT_OF(slot_offsets); }
static Py_ssize_t aligned(Py_ssize_t size) { return ROUND_UP(size, _Alignof(max_align_t)); }

static void *find_in_spec(const PyType_Spec *spec, int id)
{
    const PyType_Slot *slot = spec->slots;
    while (slot->slot && slot->slot != id)
        slot++;
    return slot->slot ? slot->pfunc : NULL;
}

/* Returns the number of members, or -1. */
static Py_ssize_t check_spec(const PyType_Spec *spec)
{
    if (!spec->name)
        return error_format(PyExc_SystemError, "Type spec does not define the name field.");
    int member_tables = 0, docs = 0;
    for (const PyType_Slot *slot = spec->slots; slot->slot; slot++) {
        if (!is_slot_id(slot->slot))
            return error_format(PyExc_RuntimeError, "invalid slot offset");
        if ((member_tables += slot->slot == Py_tp_members) > 1 || (docs += slot->slot == Py_tp_doc) > 1)
            return error_format(PyExc_SystemError, "Multiple Py_tp_%s slots are not supported.",
                                docs > 1 ? "doc" : "members");
    }
    Py_ssize_t count = 0;
    for (const PyMemberDef *member = find_in_spec(spec, Py_tp_members); member && member->name; member++, count++) {
        if (!(member->flags & Py_RELATIVE_OFFSET))
            continue;
        if (spec->basicsize > 0)
            return error_format(PyExc_SystemError, "With Py_RELATIVE_OFFSET, basicsize must be negative.");
        if (member->offset < 0 || member->offset >= -spec->basicsize)
            return error_format(PyExc_SystemError, "Member offset out of range (0..-basicsize)");
    }
    return count;
}

static PyObject *bases_for(const PyType_Spec *spec, PyObject *given)
{
    PyObject *bases = given ? given : find_in_spec(spec, Py_tp_bases);
    if (bases && !given && !PyTuple_Check(bases))
        return PyErr_Format(PyExc_SystemError, "Py_tp_bases is not a tuple");
    if (!bases)
        bases = find_in_spec(spec, Py_tp_base);
    if (bases && !Py_TYPE(bases) && PyType_Ready((PyTypeObject *)bases) < 0)
        return NULL;
    if (bases && PyTuple_Check(bases))
        return PyTuple_GET_SIZE(bases) ? Py_NewRef(bases) : PyTuple_Pack(1, &PyBaseObject_Type);
    return PyTuple_Pack(1, bases ? bases : (PyObject *)&PyBaseObject_Type);
}

static int check_ancestors_immutable(const char *name, PyObject *ancestors, Py_ssize_t first)
{
    for (Py_ssize_t i = first; i < PyTuple_GET_SIZE(ancestors); i++) {
        if (!(type_at(ancestors, i)->tp_flags & Py_TPFLAGS_IMMUTABLETYPE))
            return error_format(PyExc_TypeError, "Creating immutable type %s from mutable base %N", name,
                                type_at(ancestors, i));
    }
    return 0;
}

/* Copies the members, and takes out the three that stand for offsets in the type. */
static void copy_members(PyTypeObject *type, const PyMemberDef *members, Py_ssize_t data_start)
{
    PyMemberDef *copy = type->tp_members = type_own_members(type);
    for (; members && members->name; members++) {
        PyMemberDef member = *members;
        member.offset += member.flags & Py_RELATIVE_OFFSET ? data_start : 0;
        member.flags &= ~Py_RELATIVE_OFFSET;
        if (strcmp(member.name, "__weaklistoffset__") == 0)
            type->tp_weaklistoffset = member.offset;
        else if (strcmp(member.name, "__dictoffset__") == 0)
            type->tp_dictoffset = member.offset;
        else if (strcmp(member.name, "__vectorcalloffset__") == 0)
            type->tp_vectorcall_offset = member.offset;
        else
            *copy++ = member;
    }
}

static int apply_spec(PyHeapTypeObject *self, PyType_Spec *spec)
{
    PyTypeObject *type = &self->ht_type, *base = type->tp_base;
    if (!(type->tp_name = self->_ht_tpname = PyMem_Malloc(strlen(spec->name) + 1))) {
        PyErr_NoMemory();
        return -1;
    }
    strcpy(self->_ht_tpname, spec->name);
    if (!(self->ht_qualname = Py_XNewRef(self->ht_name = PyUnicode_FromString(_PyType_Name(type)))))
        return -1;
    if (spec->basicsize < 0 && base->tp_itemsize && !((base->tp_flags | spec->flags) & Py_TPFLAGS_ITEMS_AT_END))
        return error_format(PyExc_SystemError, "Cannot extend variable-size class without Py_TPFLAGS_ITEMS_AT_END.");
    type->tp_flags |= spec->flags;
    type->tp_basicsize =
        spec->basicsize >= 0 ? spec->basicsize : aligned(base->tp_basicsize) + aligned(-spec->basicsize);
    type->tp_itemsize = spec->itemsize;
    type->tp_dealloc = instance_dealloc;
    for (const PyType_Slot *slot = spec->slots; slot->slot; slot++) {
        if (slot->slot == Py_tp_members)
            copy_members(type, slot->pfunc, aligned(base->tp_basicsize));
        else if (slot->slot == Py_tp_token)
            self->ht_token = slot->pfunc ? slot->pfunc : spec;
        else if (slot->slot == Py_tp_doc && slot->pfunc && heap_type_set_doc(type, slot->pfunc) < 0)
            return -1;
        else if (slot->slot != Py_tp_doc && slot->slot != Py_tp_base && slot->slot != Py_tp_bases && slot->pfunc)
            *(void **)((char *)self + slot_offsets[slot->slot]) = slot->pfunc;
    }
    return 0;
}

static int check_sizes(PyTypeObject *type)
{
    if (type->tp_basicsize < type->tp_base->tp_basicsize)
        return error_format(PyExc_TypeError, "tp_basicsize for type '%s' (%zd) is too small for base '%s' (%zd)",
                            type->tp_name, type->tp_basicsize, type->tp_base->tp_name, type->tp_base->tp_basicsize);
    const char *names[] = {"weaklist offset", "dict offset", "vectorcall_offset"};
    Py_ssize_t offsets[] = {type->tp_weaklistoffset, type->tp_dictoffset, type->tp_vectorcall_offset};
    for (size_t i = 0; type->tp_alloc == PyType_GenericAlloc && i < COUNT_OF(offsets); i++) {
        if (offsets[i] + (Py_ssize_t)sizeof(void *) > type->tp_basicsize)
            return error_format(PyExc_TypeError, "%s %zd is out of bounds for type '%s' (tp_basicsize is %zd)",
                                names[i], offsets[i], type->tp_name, type->tp_basicsize);
    }
    return 0;
}

static int name_module(PyTypeObject *type)
{
    int named = PyDict_Contains(type->tp_dict, NAME(__module__));
    const char *dot = strrchr(type->tp_name, '.');
    if (named)
        return named;
    if (!dot)
        return PyErr_WarnFormat(PyExc_DeprecationWarning, 1, "builtin type %.200s has no __module__ attribute",
                                type->tp_name);
    OWNED PyObject *module = PyUnicode_FromStringAndSize(type->tp_name, dot - type->tp_name);
    return module ? PyDict_SetItem(type->tp_dict, NAME(__module__), module) : -1;
}

PyObject *PyType_FromMetaclass(PyTypeObject *metatype, PyObject *module, PyType_Spec *spec, PyObject *given_bases)
{
    Py_ssize_t member_count = check_spec(spec);
    OWNED PyObject *bases = member_count < 0 ? NULL : bases_for(spec, given_bases);
    if (!bases || !(metatype = type_calculate_metaclass(metatype ? metatype : &PyType_Type, bases)))
        return NULL;
    if (!PyType_IsSubtype(metatype, &PyType_Type))
        return PyErr_Format(PyExc_TypeError, "Metaclass '%R' is not a subclass of 'type'.", metatype);
    if (metatype->tp_new && metatype->tp_new != type_new)
        return PyErr_Format(PyExc_TypeError, "Metaclasses with custom tp_new are not supported.");
    PyTypeObject *base = type_best_base(bases);
    if (!base || (spec->flags & Py_TPFLAGS_IMMUTABLETYPE && check_ancestors_immutable(spec->name, bases, 0) < 0))
        return NULL;
    OWNED PyHeapTypeObject *self = heap_type_alloc(metatype, member_count);
    if (!self)
        return NULL;
    PyTypeObject *type = &self->ht_type;
    self->ht_module = Py_XNewRef(module);
    type->tp_base = (PyTypeObject *)Py_NewRef(base);
    type->tp_bases = ref_take(&bases);
    if (apply_spec(self, spec) < 0 || PyType_Ready(type) < 0 || check_sizes(type) < 0 || name_module(type) < 0)
        return NULL;
    if (type->tp_doc && PyDict_GetItem(type->tp_dict, NAME(__doc__)) == Py_None &&
        PyDict_SetItem(type->tp_dict, NAME(__doc__), STRING("")) < 0)
        return NULL;
    return ref_take(&self);
}

PyObject *PyType_FromModuleAndSpec(PyObject *module, PyType_Spec *spec, PyObject *bases)
{
    return PyType_FromMetaclass(NULL, module, spec, bases);
}

PyObject *PyType_FromSpecWithBases(PyType_Spec *spec, PyObject *bases)
{
    return PyType_FromMetaclass(NULL, NULL, spec, bases);
}
PyObject *PyType_FromSpec(PyType_Spec *spec) { return PyType_FromMetaclass(NULL, NULL, spec, NULL); }

int PyType_Freeze(PyTypeObject *type)
{
    if (check_ancestors_immutable(type->tp_name, type->tp_mro, 1) < 0)
        return -1;
    PyType_Modified(type);
    type->tp_flags |= Py_TPFLAGS_IMMUTABLETYPE;
    return 0;
}

/* Inspection. */

unsigned long PyType_GetFlags(PyTypeObject *type) { return type->tp_flags; }
PyObject *PyType_GetDict(PyTypeObject *type) { return Py_XNewRef(type->tp_dict); }
int PyType_SUPPORTS_WEAKREFS(PyTypeObject *type) { return type->tp_weaklistoffset != 0; }
void *PyObject_GetTypeData(PyObject *self, PyTypeObject *type)
{
    return (char *)self + aligned(type->tp_base->tp_basicsize);
}

Py_ssize_t PyType_GetTypeDataSize(PyTypeObject *type)
{
    return Py_MAX(0, type->tp_basicsize - aligned(type->tp_base->tp_basicsize));
}

void *PyObject_GetItemData(PyObject *self)
{
    if (!(Py_TYPE(self)->tp_flags & Py_TPFLAGS_ITEMS_AT_END))
        return PyErr_Format(PyExc_TypeError, "type %s does not have Py_TPFLAGS_ITEMS_AT_END", Py_TYPE(self)->tp_name);
    return (char *)self + Py_TYPE(self)->tp_basicsize;
}

void *PyType_GetSlot(PyTypeObject *type, int id)
{
    if (!PyType_Check(type) || !is_slot_id(id)) {
        PyErr_BadInternalCall();
        return NULL;
    }
    if (id == Py_tp_token)
        return type_is_heap(type) ? ((PyHeapTypeObject *)type)->ht_token : NULL;
    return slot_value(type, slot_offsets[id]);
}

PyObject *PyType_GetModule(PyTypeObject *type)
{
    if (!type_is_heap(type))
        return PyErr_Format(PyExc_TypeError, "PyType_GetModule: Type '%s' is not a heap type", type->tp_name);
    PyObject *module = ((PyHeapTypeObject *)type)->ht_module;
    return module
               ? module
               : PyErr_Format(PyExc_TypeError, "PyType_GetModule: Type '%s' has no associated module", type->tp_name);
}

void *PyType_GetModuleState(PyTypeObject *type)
{
    PyObject *module = PyType_GetModule(type);
    return module ? PyModule_GetState(module) : NULL;
}

/* The first ancestor that has `token`, or whose module has `def`. Follows tp_base if the collector took the MRO. */
static PyHeapTypeObject *find_ancestor(PyTypeObject *type, void *token, PyModuleDef *def)
{
    PyObject *mro = type->tp_mro;
    for (Py_ssize_t next = 0; type;) {
        PyHeapTypeObject *candidate = type_is_heap(type) ? (PyHeapTypeObject *)type : NULL;
        if (candidate && (token ? candidate->ht_token == token
                                : candidate->ht_module && ((module_object *)candidate->ht_module)->def == def))
            return candidate;
        type = !mro ? type->tp_base : ++next < PyTuple_GET_SIZE(mro) ? type_at(mro, next) : NULL;
    }
    return NULL;
}

PyObject *PyType_GetModuleByDef(PyTypeObject *type, PyModuleDef *def)
{
    PyHeapTypeObject *found = find_ancestor(type, NULL, def);
    return found ? found->ht_module
                 : PyErr_Format(PyExc_TypeError, "PyType_GetModuleByDef: No superclass of '%s' has the given module",
                                type->tp_name);
}

int PyType_GetBaseByToken(PyTypeObject *type, void *token, PyTypeObject **result)
{
    if (result)
        *result = NULL;
    if (!token)
        return error_format(PyExc_SystemError, "PyType_GetBaseByToken called with token=NULL");
    if (!PyType_Check(type))
        return error_format(PyExc_TypeError, "expected a type, got a '%T' object", type);
    PyHeapTypeObject *found = find_ancestor(type, token, NULL);
    if (result)
        *result = (PyTypeObject *)Py_XNewRef(found);
    return found != NULL;
}
