/* vm/frames/locals.c: a frame's variables as a mapping: f_locals and locals(). */
#include "model/signature.h"
#include "state/settle.h"
#include "types/exception/exception.h"
#include "vm/frames/frame.h"

typedef struct {
    PyObject_HEAD
    PyFrameObject *owner;
} locals_proxy;

static PyFrameObject *owner_of(PyObject *self)
{
    frames_settle();
    return ((locals_proxy *)self)->owner;
}

/* The cell of a variable that is kept in one, once the frame has made it. */
static PyObject *cell_of(vm_frame *frame, int index)
{
    PyObject *value = frame->slots[index];
    bool is_shared = code_variable_kinds(frame_code(frame))[index] & (VARIABLE_CELL | VARIABLE_FREE);
    return is_shared && value && PyCell_Check(value) ? value : NULL;
}

PyObject *frame_variable(vm_frame *frame, int index)
{
    PyObject *cell = cell_of(frame, index);
    return cell ? PyCell_GET(cell) : frame->slots[index];
}

static PyObject *variable_name(vm_frame *frame, int index)
{
    return PyTuple_GET_ITEM(frame_code(frame)->co_localsplusnames, index);
}

static bool is_hidden(vm_frame *frame, int index)
{
    return code_variable_kinds(frame_code(frame))[index] & VARIABLE_HIDDEN;
}

/* Module and class code has variables of its own only while a comprehension runs. */
static bool needs_proxy(vm_frame *frame)
{
    const PyCodeObject *code = frame_code(frame);
    for (int i = 0; i < code->co_nlocalsplus && !(code->co_flags & CO_OPTIMIZED); i++) {
        if (is_hidden(frame, i) && frame_variable(frame, i))
            return true;
    }
    return code->co_flags & CO_OPTIMIZED;
}

static PyObject *proxy_new(PyTypeObject *type, PyFrameObject *owner)
{
    locals_proxy *self = owner ? object_alloc_gc(type, sizeof *self) : NULL;
    if (self)
        self->owner = (PyFrameObject *)Py_NewRef(owner);
    return (PyObject *)self;
}

PyObject *frame_locals_view(vm_frame *frame)
{
    if (needs_proxy(frame))
        return proxy_new(&PyFrameLocalsProxy_Type, frame_object_of(frame));
    return frame->locals ? Py_NewRef(frame->locals) : PyDict_New();
}

static int add_variables(PyObject *dict, vm_frame *frame)
{
    for (int i = 0; i < frame_code(frame)->co_nlocalsplus; i++) {
        PyObject *value = frame_variable(frame, i);
        if (value && PyDict_SetItem(dict, variable_name(frame, i), value) < 0)
            return -1;
    }
    OWNED PyObject *extras = Py_XNewRef(frame->object ? frame->object->extra_locals : NULL);
    return extras ? PyDict_Update(dict, extras) : 0;
}

PyObject *frame_locals_snapshot(vm_frame *frame)
{
    if (!needs_proxy(frame))
        return frame_locals_view(frame);
    OWNED PyObject *dict = PyDict_New();
    if (!dict || (frame->locals && PyDict_Update(dict, frame->locals) < 0) || add_variables(dict, frame) < 0)
        return NULL;
    return ref_take(&dict);
}

static PyObject *proxy_copy(PyObject *self)
{
    OWNED PyObject *dict = PyDict_New();
    return dict && add_variables(dict, owner_of(self)->frame) == 0 ? ref_take(&dict) : NULL;
}

enum { NO_VARIABLE = -1, SEARCH_FAILED = -2 };

/* To be read, a variable must be bound; to be written, it must not be a comprehension's. */
static int find_variable(PyFrameObject *owner, PyObject *key, bool to_read)
{
    Py_hash_t hash = PyObject_Hash(key);
    for (int i = 0; hash != -1 && i < owner->code->co_nlocalsplus; i++) {
        PyObject *name = variable_name(owner->frame, i);
        int equal = PyObject_Hash(name) == hash ? PyObject_RichCompareBool(name, key, Py_EQ) : 0;
        if (equal < 0)
            return SEARCH_FAILED;
        if (equal && (to_read ? frame_variable(owner->frame, i) != NULL : !is_hidden(owner->frame, i)))
            return i;
    }
    return hash == -1 ? SEARCH_FAILED : NO_VARIABLE;
}

/* Like PyDict_GetItemRef. */
static int proxy_find(PyObject *self, PyObject *key, PyObject **value)
{
    PyFrameObject *owner = owner_of(self);
    int index = find_variable(owner, key, true);
    *value = index >= 0 ? Py_NewRef(frame_variable(owner->frame, index)) : NULL;
    if (index != NO_VARIABLE)
        return index >= 0 ? 1 : -1;
    OWNED PyObject *extras = Py_XNewRef(owner->extra_locals);
    return extras ? PyDict_GetItemRef(extras, key, value) : 0;
}

static PyObject *proxy_get_item(PyObject *self, PyObject *key)
{
    PyObject *value;
    return proxy_find(self, key, &value) ? value
                                         : PyErr_Format(PyExc_KeyError, "local variable '%R' is not defined", key);
}

static int proxy_contains(PyObject *self, PyObject *key)
{
    OWNED PyObject *value = NULL;
    return proxy_find(self, key, &value);
}

static int store_variable(PyFrameObject *owner, int index, PyObject *value)
{
    PyObject *cell = cell_of(owner->frame, index), **slot = &owner->frame->slots[index];
    if (cell)
        return PyCell_Set(cell, value);
    if (*slot && *slot != value && !_Py_IsImmortal(*slot)) {
        if ((!owner->overwritten && !(owner->overwritten = PyList_New(0))) ||
            PyList_Append(owner->overwritten, *slot) < 0)
            return -1;
    }
    Py_XSETREF(*slot, Py_NewRef(value));
    return 0;
}

static int proxy_set_item(PyObject *self, PyObject *key, PyObject *value)
{
    PyFrameObject *owner = owner_of(self);
    int index = find_variable(owner, key, false);
    if (index == SEARCH_FAILED)
        return -1;
    if (index >= 0)
        return value ? store_variable(owner, index, value)
                     : error_format(PyExc_ValueError, "cannot remove local variables from FrameLocalsProxy");
    if (!owner->extra_locals && !(owner->extra_locals = PyDict_New()))
        return -1;
    OWNED PyObject *extras = Py_NewRef(owner->extra_locals);
    return value ? PyDict_SetItem(extras, key, value) : PyDict_DelItem(extras, key);
}

static PyObject *through_copy(PyObject *self, PyObject *(*action)(PyObject *))
{
    OWNED PyObject *copy = proxy_copy(self);
    return copy ? action(copy) : NULL;
}

static Py_ssize_t proxy_length(PyObject *self)
{
    OWNED PyObject *copy = proxy_copy(self);
    return copy ? PyDict_GET_SIZE(copy) : -1;
}

static PyObject *proxy_iterate(PyObject *self)
{
    OWNED PyObject *keys = through_copy(self, PyDict_Keys);
    return keys ? PyObject_GetIter(keys) : NULL;
}

static PyObject *proxy_repr(PyObject *self)
{
    int nested = Py_ReprEnter(self);
    if (nested)
        return nested > 0 ? PyUnicode_FromString("{...}") : NULL;
    PyObject *text = through_copy(self, PyObject_Repr);
    Py_ReprLeave(self);
    return text;
}

static bool is_mergeable(PyObject *other) { return PyDict_Check(other) || PyFrameLocalsProxy_Check(other); }

static PyObject *proxy_richcompare(PyObject *self, PyObject *other, int op)
{
    if (PyFrameLocalsProxy_Check(other) && (op == Py_EQ || op == Py_NE))
        return bool_from((owner_of(self) == owner_of(other)) == (op == Py_EQ));
    if (!PyDict_Check(other))
        return Py_NotImplemented;
    OWNED PyObject *copy = proxy_copy(self);
    return copy ? PyObject_RichCompare(copy, other, op) : NULL;
}

static PyObject *proxy_or(PyObject *left, PyObject *right)
{
    if (!is_mergeable(left) || !is_mergeable(right))
        return Py_NotImplemented;
    OWNED PyObject *dict = PyDict_New();
    return dict && PyDict_Update(dict, left) == 0 && PyDict_Update(dict, right) == 0 ? ref_take(&dict) : NULL;
}

static PyObject *proxy_or_in_place(PyObject *self, PyObject *other)
{
    if (!is_mergeable(other))
        return Py_NotImplemented;
    OWNED PyObject *keys = PyMapping_Keys(other);
    for (Py_ssize_t i = 0; keys && i < PyList_GET_SIZE(keys); i++) {
        OWNED PyObject *key = Py_NewRef(PyList_GET_ITEM(keys, i));
        OWNED PyObject *value = PyObject_GetItem(other, key);
        if (!value || proxy_set_item(self, key, value) < 0)
            return NULL;
    }
    return keys ? Py_NewRef(self) : NULL;
}

BUILTIN_METHOD_NOARGS(FrameLocalsProxy, copy, "A dict of the variables.") { return proxy_copy(self); }
BUILTIN_METHOD_NOARGS(FrameLocalsProxy, keys, "A list of the names.") { return through_copy(self, PyDict_Keys); }
BUILTIN_METHOD_NOARGS(FrameLocalsProxy, values, "A list of the values.") { return through_copy(self, PyDict_Values); }
BUILTIN_METHOD_NOARGS(FrameLocalsProxy, items, "A list of the names with their values.")
{
    return through_copy(self, PyDict_Items);
}

BUILTIN_METHOD_NOARGS(FrameLocalsProxy, __reversed__, "A list of the names, the last first.")
{
    OWNED PyObject *keys = through_copy(self, PyDict_Keys);
    return keys && PyList_Reverse(keys) == 0 ? ref_take(&keys) : NULL;
}

BUILTIN_METHOD_O(FrameLocalsProxy, update, other, "Store the items of a dict.")
{
    OWNED PyObject *result = proxy_or_in_place(self, other);
    if (result == Py_NotImplemented)
        return PyErr_Format(PyExc_TypeError, "update() argument must be dict or another FrameLocalsProxy");
    return result ? Py_None : NULL;
}

#define FrameLocalsProxy_get_signature(PARAM, MARK) PARAM(object, key) PARAM(object, (fallback, default), None) MARK(/)
BUILTIN_METHOD(FrameLocalsProxy, get, "The value for key, or default.")
{
    PyObject *value;
    return proxy_find(self, args.key, &value) ? value : Py_NewRef(args.fallback);
}

#define FrameLocalsProxy_setdefault_signature FrameLocalsProxy_get_signature
BUILTIN_METHOD(FrameLocalsProxy, setdefault, "The value for key, after storing default if it has none.")
{
    PyObject *value;
    if (proxy_find(self, args.key, &value))
        return value;
    return proxy_set_item(self, args.key, args.fallback) < 0 ? NULL : Py_NewRef(args.fallback);
}

#define FrameLocalsProxy_pop_signature(PARAM, MARK) \
    PARAM(object, key) PARAM(object, (fallback, default), ABSENT) MARK(/)
BUILTIN_METHOD(FrameLocalsProxy, pop, "Remove a key that is not a variable, and return its value.")
{
    OWNED PyObject *value = NULL;
    if (proxy_find(self, args.key, &value) < 0)
        return NULL;
    if (proxy_set_item(self, args.key, NULL) == 0)
        return value ? ref_take(&value) : Py_None;
    return args.fallback && error_discard(PyExc_KeyError) ? Py_NewRef(args.fallback) : NULL;
}

static PyObject *construct(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    if (PyTuple_GET_SIZE(args) != 1)
        return PyErr_Format(PyExc_TypeError, "FrameLocalsProxy expected 1 argument, got %zd", PyTuple_GET_SIZE(args));
    if (!PyFrame_Check(PyTuple_GET_ITEM(args, 0)))
        return PyErr_Format(PyExc_TypeError, "expect frame, not %T", PyTuple_GET_ITEM(args, 0));
    if (kwargs && PyDict_GET_SIZE(kwargs))
        return PyErr_Format(PyExc_TypeError, "FrameLocalsProxy takes no keyword arguments");
    return proxy_new(type, (PyFrameObject *)PyTuple_GET_ITEM(args, 0));
}

static void proxy_dealloc(PyObject *self)
{
    PyFrameObject *owner = owner_of(self);
    object_free_gc(self);
    Py_DECREF(owner);
}

static int proxy_traverse(PyObject *self, visitproc visit, void *arg) { return visit((PyObject *)owner_of(self), arg); }

PyTypeObject PyFrameLocalsProxy_Type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = "FrameLocalsProxy",
    .tp_doc = "FrameLocalsProxy(frame, /)\n--\n\nA mapping that reads and writes the variables of a frame.",
    .tp_basicsize = sizeof(locals_proxy),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_MAPPING,
    .tp_new = construct,
    .tp_dealloc = proxy_dealloc,
    .tp_traverse = proxy_traverse,
    .tp_repr = proxy_repr,
    .tp_iter = proxy_iterate,
    .tp_richcompare = proxy_richcompare,
    .tp_as_number = &(PyNumberMethods){.nb_or = proxy_or, .nb_inplace_or = proxy_or_in_place},
    .tp_as_sequence = &(PySequenceMethods){.sq_contains = proxy_contains},
    .tp_as_mapping = &(PyMappingMethods){proxy_length, proxy_get_item, proxy_set_item},
    .tp_methods =
        (PyMethodDef[]){
            BUILTIN_ROW(FrameLocalsProxy, copy),
            BUILTIN_ROW(FrameLocalsProxy, keys),
            BUILTIN_ROW(FrameLocalsProxy, values),
            BUILTIN_ROW(FrameLocalsProxy, items),
            BUILTIN_ROW(FrameLocalsProxy, __reversed__),
            BUILTIN_ROW(FrameLocalsProxy, update),
            BUILTIN_ROW(FrameLocalsProxy, get),
            BUILTIN_ROW(FrameLocalsProxy, setdefault),
            BUILTIN_ROW(FrameLocalsProxy, pop),
            {0},
        },
};
CORE_TYPE(PyFrameLocalsProxy_Type);
