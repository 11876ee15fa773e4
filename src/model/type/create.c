/* model/type/create.c: type.__new__, which makes a class from a name, bases and a namespace. */
#include "model/call.h"
#include "model/descriptor.h"
#include "model/slots/slots.h"
#include "model/type/internal.h"
#include "types/dict/dict.h"
#include "types/exception/exception.h"
#include "types/list/list.h"
#include "types/str/str.h"

PyHeapTypeObject *heap_type_alloc(PyTypeObject *metatype, Py_ssize_t member_count)
{
    PyHeapTypeObject *self = (PyHeapTypeObject *)metatype->tp_alloc(metatype, member_count);
    if (self) {
        self->ht_type.tp_flags = Py_TPFLAGS_HEAPTYPE;
        self->ht_type.tp_as_async = &self->as_async;
        self->ht_type.tp_as_number = &self->as_number;
        self->ht_type.tp_as_sequence = &self->as_sequence;
        self->ht_type.tp_as_mapping = &self->as_mapping;
        self->ht_type.tp_as_buffer = &self->as_buffer;
    }
    return self;
}

int heap_type_set_doc(PyTypeObject *type, const char *doc)
{
    size_t size = strlen(doc) + 1;
    char *copy = PyMem_Malloc(size);
    if (!copy) {
        PyErr_NoMemory();
        return -1;
    }
    PyMem_Free((char *)type->tp_doc);
    type->tp_doc = memcpy(copy, doc, size);
    return 0;
}

/* What a class adds to the instances of its base. */

typedef struct {
    PyObject *slot_names; /* a sorted tuple, or NULL if there is no __slots__ */
    bool has_dict, has_weak_list;
} additions;

PyObject *type_mangle(PyObject *class_name, PyObject *name)
{
    Py_ssize_t length = PyUnicode_GET_LENGTH(name), start = 0, end = PyUnicode_GET_LENGTH(class_name);
    if (length < 3 || PyUnicode_READ_CHAR(name, 0) != '_' || PyUnicode_READ_CHAR(name, 1) != '_' ||
        (PyUnicode_READ_CHAR(name, length - 1) == '_' && PyUnicode_READ_CHAR(name, length - 2) == '_') ||
        PyUnicode_FindChar(name, '.', 0, length, 1) >= 0)
        return str_exact(name);
    while (start < end && PyUnicode_READ_CHAR(class_name, start) == '_')
        start++;
    if (start == end)
        return str_exact(name);
    OWNED PyObject *stem = str_slice(class_name, start, end);
    return stem ? PyUnicode_FromFormat("_%U%U", stem, name) : NULL;
}

static int request_feature(bool *has, bool base_has, PyObject *name)
{
    if (*has || base_has)
        return error_format(PyExc_TypeError, "%U slot disallowed: we already got one", name);
    *has = true;
    return 0;
}

static int read_slot(PyObject *slot, PyObject *class_name, PyTypeObject *base, PyObject *names, additions *added)
{
    if (!PyUnicode_Check(slot))
        return error_format(PyExc_TypeError, "__slots__ items must be strings, not '%.200s'", Py_TYPE(slot)->tp_name);
    if (!PyUnicode_IsIdentifier(slot))
        return error_format(PyExc_TypeError, "__slots__ must be identifiers");
    if (str_equal(slot, NAME(__dict__)))
        return request_feature(&added->has_dict, base->tp_dictoffset, slot);
    if (str_equal(slot, NAME(__weakref__)))
        return request_feature(&added->has_weak_list, base->tp_weaklistoffset, slot);
    PyObject *name = type_mangle(class_name, slot);
    return name ? list_append_steal(names, name) : -1;
}

static int read_slots(PyObject *declared, PyObject *class_name, PyTypeObject *base, PyObject *dict, additions *added)
{
    OWNED PyObject *slots = PyUnicode_Check(declared) ? PyTuple_Pack(1, declared) : PySequence_Tuple(declared);
    OWNED PyObject *names = slots ? PyList_New(0) : NULL;
    if (!names)
        return -1;
    if (PyTuple_GET_SIZE(slots) && base->tp_itemsize)
        return error_format(PyExc_TypeError, "nonempty __slots__ not supported for subtype of '%s'", base->tp_name);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(slots); i++) {
        if (read_slot(PyTuple_GET_ITEM(slots, i), class_name, base, names, added) < 0)
            return -1;
    }
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(names); i++) {
        PyObject *name = PyList_GET_ITEM(names, i);
        int taken = PyDict_Contains(dict, name);
        if (taken < 0)
            return -1;
        /* These three are about to leave the namespace. */
        if (taken && !str_equal(name, NAME(__qualname__)) && !str_equal(name, NAME(__classcell__)) &&
            !str_equal(name, NAME(__classdictcell__)))
            return error_format(PyExc_ValueError, "%R in __slots__ conflicts with class variable", name);
    }
    return PyList_Sort(names) < 0 || !(added->slot_names = PyList_AsTuple(names)) ? -1 : 0;
}

static int plan_additions(PyObject *name, PyObject *bases, PyTypeObject *base, PyObject *dict, additions *added)
{
    OWNED PyObject *declared = NULL;
    int found = PyDict_GetItemRef(dict, NAME(__slots__), &declared);
    if (found < 0 || (found && read_slots(declared, name, base, dict, added) < 0))
        return -1;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(bases); i++) {
        added->has_dict |= !found || type_at(bases, i)->tp_dictoffset;
        added->has_weak_list |= !found || type_at(bases, i)->tp_weaklistoffset;
    }
    added->has_dict &= !base->tp_dictoffset;
    added->has_weak_list &= !base->tp_weaklistoffset && !base->tp_itemsize;
    return 0;
}

static int lay_out(PyTypeObject *type, const additions *added)
{
    PyTypeObject *base = type->tp_base;
    PyMemberDef *members = type->tp_members = type_own_members(type);
    type->tp_basicsize = base->tp_basicsize;
    for (Py_ssize_t i = 0; i < Py_SIZE(type); i++) {
        const char *name = PyUnicode_AsUTF8(PyTuple_GET_ITEM(added->slot_names, i));
        if (!name)
            return -1;
        type->tp_basicsize = ROUND_UP(type->tp_basicsize, sizeof(PyObject *));
        members[i] = (PyMemberDef){name, Py_T_OBJECT_EX, type->tp_basicsize};
        type->tp_basicsize += sizeof(PyObject *);
    }
    type->tp_flags |=
        (added->has_dict ? Py_TPFLAGS_MANAGED_DICT : 0) | (added->has_weak_list ? Py_TPFLAGS_MANAGED_WEAKREF : 0);
    PyGetSetDef *getsets[] = {added->has_dict ? &instance_dict_getset : NULL,
                              added->has_weak_list ? &instance_weakref_getset : NULL};
    for (size_t i = 0; i < COUNT_OF(getsets); i++) {
        OWNED PyObject *descriptor = getsets[i] ? PyDescr_NewGetSet(type, getsets[i]) : NULL;
        if (getsets[i] &&
            (!descriptor || PyDict_SetDefaultRef(type->tp_dict, PyDescr_NAME(descriptor), descriptor, NULL) < 0))
            return -1;
    }
    return 0;
}

/* Expects instances to have the attributes that the methods of the class and its ancestors assign through `self`. */
static int plant_shape(PyTypeObject *type)
{
    if (!(type->tp_flags & Py_TPFLAGS_MANAGED_DICT) || type->tp_itemsize || type->tp_basicsize % sizeof(PyObject *))
        return 0;
    PyObject *seen[96];
    size_t count = 0;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(type->tp_mro); i++) {
        PyObject *names = PyDict_GetItem(type_at(type->tp_mro, i)->tp_dict, NAME(__static_attributes__));
        for (Py_ssize_t k = 0; names && PyTuple_Check(names) && k < PyTuple_GET_SIZE(names) && count < COUNT_OF(seen);
             k++) {
            size_t at = 0;
            for (seen[count] = PyTuple_GET_ITEM(names, k); seen[at] != seen[count];)
                at++;
            count += at == count;
        }
    }
    const shape *inherited = type_root_shape(type->tp_base);
    if (shape_plant(type, Py_MAX(count, inherited                          ? inherited->capacity
                                        : type->_tp_traits & TYPE_IS_PLAIN ? 2
                                                                           : 0)) == 0)
        return 0;
    PyErr_NoMemory();
    return -1;
}

/* The special entries of the namespace. */

static int take_names(PyHeapTypeObject *self)
{
    PyTypeObject *type = &self->ht_type;
    OWNED PyObject *qualname = NULL, *doc = NULL;
    if (PyDict_Pop(type->tp_dict, NAME(__qualname__), &qualname) < 0)
        return -1;
    if (qualname && !PyUnicode_Check(qualname))
        return error_format(PyExc_TypeError, "type __qualname__ must be a str, not %s", Py_TYPE(qualname)->tp_name);
    if (qualname)
        Py_SETREF(self->ht_qualname, ref_take(&qualname));
    PyObject *globals = PyEval_GetGlobals(), *module = globals ? PyDict_GetItem(globals, NAME(__name__)) : NULL;
    if ((module && PyDict_SetDefaultRef(type->tp_dict, NAME(__module__), module, NULL) < 0) ||
        PyDict_GetItemRef(type->tp_dict, NAME(__doc__), &doc) < 0)
        return -1;
    if (!doc || !PyUnicode_Check(doc))
        return 0;
    const char *text = PyUnicode_AsUTF8(doc);
    return text ? heap_type_set_doc(type, text) : -1;
}

static int decorate_implicitly(PyObject *dict, PyObject *name, PyObject *(*decorator)(PyObject *))
{
    OWNED PyObject *function = NULL;
    int found = PyDict_GetItemRef(dict, name, &function);
    if (found <= 0 || !PyFunction_Check(function))
        return found;
    OWNED PyObject *decorated = decorator(function);
    return decorated ? PyDict_SetItem(dict, name, decorated) : -1;
}

static int fill_cell(PyObject *dict, PyObject *name, PyObject *content)
{
    OWNED PyObject *cell = NULL;
    int found = PyDict_Pop(dict, name, &cell);
    if (found <= 0)
        return found;
    if (!PyCell_Check(cell))
        return error_format(PyExc_TypeError, "%U must be a nonlocal cell, not %.200R", name, Py_TYPE(cell));
    return PyCell_Set(cell, content);
}

static int interpret_namespace(PyTypeObject *type)
{
    PyObject *dict = type->tp_dict;
    if (decorate_implicitly(dict, NAME(__new__), PyStaticMethod_New) < 0 ||
        decorate_implicitly(dict, NAME(__init_subclass__), PyClassMethod_New) < 0 ||
        decorate_implicitly(dict, NAME(__class_getitem__), PyClassMethod_New) < 0 ||
        fill_cell(dict, NAME(__classcell__), (PyObject *)type) < 0)
        return -1;
    return fill_cell(dict, NAME(__classdictcell__), dict);
}

/* The hooks that run once the class is complete. */

static int warn_of_odd_keys(PyTypeObject *type)
{
    Py_ssize_t position = 0;
    for (dict_entry *entry;
         !dict_has_only_str_keys((PyDictObject *)type->tp_dict) && (entry = dict_next(type->tp_dict, &position));) {
        if (!PyUnicode_Check(entry->key))
            return PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "non-string key in the __dict__ of class %.200s",
                                    type->tp_name);
    }
    return 0;
}

static int announce_names(PyTypeObject *type)
{
    OWNED PyObject *snapshot = NULL;
    Py_ssize_t position = 0;
    for (dict_entry *entry; (entry = dict_next(snapshot ? snapshot : type->tp_dict, &position));) {
        if (!type_lookup(Py_TYPE(entry->value), NAME(__set_name__)))
            continue;
        if (!snapshot) {
            /* The hooks may change the class, so start again on a copy. None has run yet. */
            if (!(snapshot = PyDict_Copy(type->tp_dict)))
                return -1;
            position = 0;
            continue;
        }
        OWNED PyObject *hook = special_lookup(entry->value, NAME(__set_name__));
        OWNED PyObject *done =
            hook ? PyObject_Vectorcall(hook, (PyObject *[]){(PyObject *)type, entry->key}, 2, NULL) : NULL;
        if (!done && error_occurred()) {
            OWNED PyObject *name = Py_NewRef(((PyHeapTypeObject *)type)->ht_name); /* the key's repr may rename it */
            error_add_note("Error calling __set_name__ on '%.100s' instance %R in '%.100U'",
                           Py_TYPE(entry->value)->tp_name, entry->key, name);
            return -1;
        }
    }
    return 0;
}

static int announce_subclass(PyTypeObject *type, PyObject *kwargs)
{
    OWNED PyObject *hook = super_lookup(type, (PyObject *)type, NAME(__init_subclass__), NULL);
    OWNED PyObject *done = hook ? PyObject_VectorcallDict(hook, NULL, 0, kwargs) : NULL;
    return done ? 0 : -1;
}

static PyObject *build_class(PyTypeObject *metatype, PyObject *name, PyObject *bases, PyObject *namespace,
                             PyObject *kwargs)
{
    OWNED PyTypeObject *base = (PyTypeObject *)Py_XNewRef(type_best_base(bases));
    OWNED PyObject *dict = base ? PyDict_Copy(namespace) : NULL;
    additions added = {0};
    if (!dict || plan_additions(name, bases, base, dict, &added) < 0)
        return NULL;
    OWNED PyObject *slot_names = added.slot_names;
    const char *text = type_name_text(name);
    OWNED PyHeapTypeObject *self =
        text ? heap_type_alloc(metatype, slot_names ? PyTuple_GET_SIZE(slot_names) : 0) : NULL;
    if (!self)
        return NULL;
    PyTypeObject *type = &self->ht_type;
    /* A metaclass's __del__ sees even a class that could not be finished. */
    type->tp_name = text;
    self->ht_name = Py_NewRef(name);
    self->ht_qualname = Py_NewRef(name);
    self->ht_slots = ref_take(&slot_names);
    type->tp_flags |= Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC;
    type->_tp_traits = TYPE_IS_CLASS | (base == &PyBaseObject_Type ? TYPE_IS_PLAIN : base->_tp_traits & TYPE_IS_PLAIN);
    type->tp_bases = Py_NewRef(bases);
    type->tp_base = (PyTypeObject *)ref_take(&base);
    type->tp_dict = ref_take(&dict);
    type->tp_alloc = PyType_GenericAlloc;
    type->tp_free = PyObject_GC_Del;
    type->tp_dealloc = instance_dealloc;
    type->tp_traverse = instance_traverse;
    type->tp_clear = instance_clear;
    if (take_names(self) < 0 || lay_out(type, &added) < 0 || interpret_namespace(type) < 0 || PyType_Ready(type) < 0 ||
        plant_shape(type) < 0)
        return NULL;
    type->tp_vectorcall = class_vectorcall;
    slots_fill_class(type);
    if (warn_of_odd_keys(type) < 0 || announce_names(type) < 0 || announce_subclass(type, kwargs) < 0)
        return NULL;
    return ref_take(&self);
}

PyObject *type_new(PyTypeObject *metatype, PyObject *args, PyObject *kwargs)
{
    PyObject *name, *given_bases, *namespace;
    if (!PyArg_ParseTuple(args, "UO!O!:type.__new__", &name, &PyTuple_Type, &given_bases, &PyDict_Type, &namespace))
        return NULL;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(given_bases); i++) {
        PyObject *base = PyTuple_GET_ITEM(given_bases, i);
        int is_stand_in = PyType_Check(base) ? 0 : PyObject_HasAttrWithError(base, NAME(__mro_entries__));
        if (is_stand_in)
            return is_stand_in < 0 ? NULL
                                   : PyErr_Format(PyExc_TypeError,
                                                  "type() doesn't support MRO entry resolution; use types.new_class()");
    }
    OWNED PyTypeObject *winner = (PyTypeObject *)Py_XNewRef(type_calculate_metaclass(metatype, given_bases));
    if (!winner)
        return NULL;
    if (winner != metatype && winner->tp_new != type_new) {
        if (!winner->tp_new)
            return PyErr_Format(PyExc_TypeError, "cannot create '%.400s' instances", winner->tp_name);
        return winner->tp_new(winner, args, kwargs);
    }
    OWNED PyObject *bases =
        PyTuple_GET_SIZE(given_bases) ? Py_NewRef(given_bases) : PyTuple_Pack(1, &PyBaseObject_Type);
    return bases ? build_class(winner, name, bases, namespace, kwargs) : NULL;
}
