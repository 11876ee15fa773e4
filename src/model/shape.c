/* model/shape.c: the trees of shapes, and an instance's own attributes in whichever form it keeps them. */
#include "model/shape.h"

#include "model/type.h"
#include "types/dict/table.h"
#include "types/exception/exception.h"
#include "types/str/str.h"

enum {
    LARGEST_CAPACITY = 96,
    LARGEST_LEARNED = 48, /* so that one odd instance cannot make all the later ones huge */
    TREE_BUDGET = 400,
    TRIAL_INSTANCES = 64,
    MOST_MOVED = 8,      /* attributes, when one before them is deleted */
    ALWAYS_GRANTED = 12, /* slots, whatever a trial would show: objects are often set up in stages */
    SPARE_SLOTS = 4,     /* left after a trial, for attributes that come late in life */
};

/* Trees. The older roots of a type hang off the newest through next_sibling. */

NOINLINE int shape_plant(PyTypeObject *type, Py_ssize_t expected)
{
    size_t size = type->tp_basicsize + Py_MIN(expected, LARGEST_CAPACITY) * sizeof(PyObject *);
    shape *root = heap_alloc(sizeof *root);
    if (!root)
        return -1;
    *root = (shape){
        .capacity = (ROUND_UP(size, HEAP_ALIGN) - type->tp_basicsize) / sizeof(PyObject *),
        .budget = TREE_BUDGET,
        .trial = !type_root_shape(type) && expected > ALWAYS_GRANTED ? TRIAL_INSTANCES : 0,
        .next_sibling = type_root_shape(type),
    };
    type->tp_cache = (PyObject *)root;
    return 0;
}

static void free_siblings(shape *first, PyObject **parent_names)
{
    while (first) {
        shape *next = first->next_sibling;
        free_siblings(first->first_child, first->names);
        if (first->names != parent_names)
            heap_free(first->names);
        Py_XDECREF(first->name);
        heap_free(first);
        first = next;
    }
}

void shape_free_all(PyTypeObject *type) { free_siblings((shape *)ref_take(&type->tp_cache), NULL); }

static shape *ancestor_of(shape *layout, int count)
{
    while (layout->count > count)
        layout = layout->parent;
    return layout;
}

static NOINLINE shape *add_child(shape *parent, PyObject *name)
{
    shape *root = ancestor_of(parent, 0);
    if (parent->count == parent->capacity || !root->budget)
        return NULL;
    bool shares = parent->names && !parent->first_child;
    PyObject **names = shares ? parent->names : heap_alloc(parent->capacity * sizeof *names);
    shape *child = names ? heap_alloc(sizeof *child) : NULL;
    if (!child) {
        heap_free(shares ? NULL : names);
        return NULL;
    }
    for (int i = 0; !shares && i < parent->count; i++)
        names[i] = parent->names[i];
    names[parent->count] = name;
    *child = (shape){.count = parent->count + 1,
                     .capacity = parent->capacity,
                     .name = Py_NewRef(name),
                     .names = names,
                     .parent = parent,
                     .next_sibling = parent->first_child};
    root->budget--;
    return parent->first_child = child;
}

shape *shape_extend(PyTypeObject *type, shape *layout, PyObject *name)
{
    for (shape *child = layout->first_child; child; child = child->next_sibling) {
        if (child->name == name)
            return child;
    }
    shape *child = add_child(layout, name);
    if (child && type_lookup(type, name))
        PyType_Modified(type);
    return child;
}

static bool siblings_have(const shape *first, PyObject *name)
{
    while (first && first->name != name && !siblings_have(first->first_child, name))
        first = first->next_sibling;
    return first;
}

bool shape_any_has(PyTypeObject *type, PyObject *name) { return siblings_have(type_root_shape(type), name); }

static int most_attributes(const shape *first)
{
    int most = 0;
    for (; first; first = first->next_sibling) {
        int below = first->first_child ? most_attributes(first->first_child) : first->count;
        most = Py_MAX(most, below);
    }
    return most;
}

void shape_count_trial(PyTypeObject *type)
{
    shape *root = type_root_shape(type);
    int needed = --root->trial ? root->capacity : most_attributes(root) + SPARE_SLOTS;
    if (needed + 2 <= root->capacity) {
        PyType_Modified(type);
        shape_plant(type, needed);
    }
}

/* An instance has just grown to `count` attributes. If that is one too many for new instances, makes room in them. */
static void learn(PyTypeObject *type, Py_ssize_t count)
{
    const shape *root = type_root_shape(type);
    if (root && count == root->capacity + 1 && count <= LARGEST_LEARNED) {
        PyType_Modified(type);
        shape_plant(type, count);
    }
}

/* Instances. */

ALWAYS_INLINE shape *shape_of(PyObject *self)
{
    return Py_TYPE(self)->tp_flags & Py_TPFLAGS_MANAGED_DICT ? instance_shape(self) : NULL;
}

/* Where an instance that is not shaped keeps its dict, or NULL if it cannot have one. */
ALWAYS_INLINE PyObject **dict_cell_of(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    if (type->tp_flags & Py_TPFLAGS_MANAGED_DICT)
        return (PyObject **)instance_word(self);
    Py_ssize_t offset = type->tp_dictoffset;
    if (UNLIKELY(offset < 0))
        offset += _PyObject_VAR_SIZE(type, Py_ABS(Py_SIZE(self)));
    return offset ? (PyObject **)((char *)self + offset) : NULL;
}

static PyObject *dict_from_slots(PyObject *self, const shape *layout)
{
    OWNED PyObject *dict = PyDict_New();
    if (!dict || dict_reserve((PyDictObject *)dict, layout->count, DICT_KEYS_STR) < 0)
        return NULL;
    for (int i = 0; i < layout->count; i++) {
        PyObject *name = layout->names[i];
        if (dict_append((PyDictObject *)dict, name, str_hash(name), Py_NewRef(instance_slots(self)[i])) < 0)
            return NULL;
    }
    return ref_take(&dict);
}

PyObject *instance_copy_attributes(PyObject *self)
{
    const shape *layout = shape_of(self);
    if (layout)
        return dict_from_slots(self, layout);
    PyObject **cell = dict_cell_of(self);
    return cell && *cell ? PyDict_Copy(*cell) : PyDict_New();
}

/* Gives a managed instance `dict`, which it consumes and which may be NULL, and releases the attributes it had. */
static void replace_attributes(PyObject *self, PyObject *dict)
{
    const shape *layout = instance_shape(self);
    if (!layout) {
        Py_XSETREF(*(PyObject **)instance_word(self), dict);
        return;
    }
    *instance_word(self) = (uintptr_t)dict;
    for (PyObject **slot = instance_slots(self), **end = slot + layout->count; slot < end; slot++)
        Py_DECREF(*slot);
}

int instance_unshape(PyObject *self)
{
    const shape *layout = shape_of(self);
    if (!layout)
        return 0;
    PyObject *dict = layout->count ? dict_from_slots(self, layout) : NULL;
    if (layout->count && !dict)
        return -1;
    replace_attributes(self, dict);
    return 0;
}

static int find_by_text(const shape *layout, PyObject *name)
{
    int slot = layout->count - 1;
    while (slot >= 0 && !str_equal(layout->names[slot], name))
        slot--;
    return slot;
}

int instance_get_own(PyObject *self, PyObject *name, PyObject **value)
{
    const shape *layout = shape_of(self);
    if (layout && LIKELY(PyUnicode_CheckExact(name))) {
        int slot = LIKELY(str_is_interned(name)) ? shape_find(layout, name) : find_by_text(layout, name);
        *value = slot >= 0 ? Py_NewRef(instance_slots(self)[slot]) : NULL;
        return slot >= 0;
    }
    *value = NULL;
    if (layout && instance_unshape(self) < 0)
        return -1;
    PyObject **cell = dict_cell_of(self);
    if (!cell || !*cell)
        return 0;
    OWNED PyObject *dict = Py_NewRef(*cell);
    return PyDict_GetItemRef(dict, name, value);
}

/* Moves the later attributes down. That may take new shapes, so it leaves half of the budget to other uses. */
static int delete_slot(PyObject *self, shape *layout, int slot)
{
    int later = layout->count - 1 - slot;
    shape *reduced = ancestor_of(layout, slot);
    if (later && (later > MOST_MOVED || ancestor_of(reduced, 0)->budget < TREE_BUDGET / 2))
        return -1;
    for (int i = slot + 1; i < layout->count; i++) {
        if (!(reduced = shape_extend(Py_TYPE(self), reduced, layout->names[i])) || instance_shape(self) != layout)
            return -1;
    }
    PyObject **slots = instance_slots(self), *old = slots[slot];
    memmove(slots + slot, slots + slot + 1, later * sizeof *slots);
    *instance_word(self) = shape_word(reduced);
    Py_DECREF(old);
    return 1;
}

/* Returns 1 if it is done, 0 if there was nothing to delete, or -1 if the slots cannot take the change. */
static int set_in_slots(PyObject *self, shape *layout, PyObject *name, PyObject *value)
{
    PyObject **slots = instance_slots(self);
    int slot = shape_find(layout, name);
    if (!value)
        return slot < 0 ? 0 : delete_slot(self, layout, slot);
    if (slot >= 0) {
        Py_SETREF(slots[slot], Py_NewRef(value));
    } else {
        shape *extended = shape_extend(Py_TYPE(self), layout, name);
        if (!extended || instance_shape(self) != layout) /* a key of the class that is no str can run code */
            return -1;
        slots[layout->count] = Py_NewRef(value);
        *instance_word(self) = shape_word(extended);
    }
    return 1;
}

int instance_set_own(PyObject *self, PyObject *name, PyObject *value)
{
    OWNED PyObject *key = Py_NewRef(name);
    if (UNLIKELY(!str_is_interned(key)))
        PyUnicode_InternInPlace(&key);
    shape *layout = shape_of(self);
    int outcome = layout && str_is_interned(key) ? set_in_slots(self, layout, key, value) : -1;
    if (outcome >= 0)
        return outcome;
    OWNED PyObject *dict = PyObject_GenericGetDict(self, NULL);
    if (!dict || !value)
        return dict ? PyDict_Pop(dict, key, NULL) : -1;
    Py_ssize_t count = PyDict_GET_SIZE(dict);
    if (PyDict_SetItem(dict, key, value) < 0)
        return -1;
    if (PyDict_GET_SIZE(dict) > count)
        learn(Py_TYPE(self), count + 1);
    return 1;
}

PyObject **_PyObject_GetDictPtr(PyObject *self)
{
    if (instance_unshape(self) == 0)
        return dict_cell_of(self);
    PyErr_Clear();
    return NULL;
}

PyObject *PyObject_GenericGetDict(PyObject *self, void *unused)
{
    if (instance_unshape(self) < 0)
        return NULL;
    PyObject **cell = dict_cell_of(self);
    if (!cell)
        return PyErr_Format(PyExc_AttributeError, "This object has no __dict__");
    if (!*cell)
        *cell = PyDict_New();
    return Py_XNewRef(*cell);
}

int instance_replace_dict(PyObject *self, PyObject *dict)
{
    PyObject **cell = dict_cell_of(self);
    if (!cell)
        return error_format(PyExc_AttributeError, "This object has no __dict__");
    /* They can inherit a setter from a native base that adds no fields, such as ast.AST. */
    if (PyType_Check(self) || PyModule_Check(self))
        return error_format(PyExc_AttributeError, "attribute '__dict__' of '%T' objects is not writable", self);
    if (dict && !PyDict_Check(dict))
        return error_format(PyExc_TypeError, "__dict__ must be set to a dictionary, not a '%.200s'",
                            Py_TYPE(dict)->tp_name);
    if (shape_of(self))
        replace_attributes(self, Py_XNewRef(dict));
    else
        Py_XSETREF(*cell, Py_XNewRef(dict));
    return 0;
}

int PyObject_GenericSetDict(PyObject *self, PyObject *dict, void *unused)
{
    return dict ? instance_replace_dict(self, dict) : error_format(PyExc_TypeError, "cannot delete __dict__");
}

int PyObject_VisitManagedDict(PyObject *self, visitproc visit, void *arg)
{
    if (!(Py_TYPE(self)->tp_flags & Py_TPFLAGS_MANAGED_DICT))
        return 0;
    const shape *layout = instance_shape(self);
    if (!layout)
        Py_VISIT(*instance_word(self));
    for (int i = 0; layout && i < layout->count; i++)
        Py_VISIT(instance_slots(self)[i]);
    return 0;
}

void PyObject_ClearManagedDict(PyObject *self)
{
    if (Py_TYPE(self)->tp_flags & Py_TPFLAGS_MANAGED_DICT)
        replace_attributes(self, NULL);
}
