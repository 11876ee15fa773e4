/* types/dict/view.c: the live views of a dict's keys, values and items, two of which act as sets. */
#include "model/signature.h"
#include "types/dict/table.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"

ALWAYS_INLINE PyObject *dict_of(PyObject *view) { return (PyObject *)((dict_view *)view)->dict; }

PyObject *dict_view_new(PyTypeObject *type, PyObject *dict)
{
    dict_view *self = object_alloc_gc(type, sizeof *self);
    if (LIKELY(self))
        self->dict = (PyDictObject *)Py_NewRef(dict);
    return (PyObject *)self;
}

static void view_dealloc(PyObject *self)
{
    gc_untrack(self);
    Py_XDECREF(dict_of(self));
    object_free_gc(self);
}

static int view_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(dict_of(self));
    return 0;
}

static Py_ssize_t view_length(PyObject *self) { return PyDict_GET_SIZE(dict_of(self)); }

static PyObject *view_repr(PyObject *self)
{
    int seen = Py_ReprEnter(self);
    if (seen)
        return seen < 0 ? NULL : STRING("...");
    OWNED PyObject *items = list_from_iterable(self);
    PyObject *text = items ? PyUnicode_FromFormat("%s(%R)", Py_TYPE(self)->tp_name, items) : NULL;
    Py_ReprLeave(self);
    return text;
}

static int keys_contain(PyObject *self, PyObject *key) { return PyDict_Contains(dict_of(self), key); }

static int items_contain(PyObject *self, PyObject *item)
{
    if (!PyTuple_Check(item) || PyTuple_GET_SIZE(item) != 2)
        return 0;
    OWNED PyObject *value = NULL;
    int found = PyDict_GetItemRef(dict_of(self), PyTuple_GET_ITEM(item, 0), &value);
    return found <= 0 ? found : PyObject_RichCompareBool(value, PyTuple_GET_ITEM(item, 1), Py_EQ);
}

/* Goes through the items of `source` for which membership in `container` equals `wanted`. Adds them to the set
 * `result`, or if that is NULL stops at the first and returns 1. */
static int select_items(PyObject *source, PyObject *container, bool wanted, PyObject *result)
{
    OWNED PyObject *iterator = PyObject_GetIter(source);
    while (iterator) {
        OWNED PyObject *item = NULL;
        int more = iterator_next(iterator, &item);
        if (more <= 0)
            return more;
        int present = PySequence_Contains(container, item);
        if (present == wanted && !result)
            return 1;
        if (present < 0 || (present == wanted && PySet_Add(result, item) < 0))
            break;
    }
    return -1;
}

static PyObject *view_richcompare(PyObject *self, PyObject *other, int op)
{
    if (!PyAnySet_Check(other) && !PyDictViewSet_Check(other))
        return Py_NotImplemented;
    Py_ssize_t own_size = view_length(self), other_size = PyObject_Size(other);
    if (other_size < 0)
        return NULL;
    bool is_superset = op == Py_GT || op == Py_GE;
    Py_ssize_t margin = is_superset ? own_size - other_size : other_size - own_size;
    bool sizes_fit = op == Py_EQ || op == Py_NE ? margin == 0 : op == Py_LT || op == Py_GT ? margin > 0 : margin >= 0;
    int stray = !sizes_fit ? 1 : select_items(is_superset ? other : self, is_superset ? self : other, false, NULL);
    return stray < 0 ? NULL : bool_from(stray == (op == Py_NE));
}

/* Makes a set of `left`, and has the named method of it take in `right`. */
static PyObject *combine(PyObject *left, PyObject *method, PyObject *right)
{
    OWNED PyObject *result =
        PySet_New(PyDictKeys_Check(left) && PyDict_CheckExact(dict_of(left)) ? dict_of(left) : left);
    OWNED PyObject *done = result ? PyObject_CallMethodOneArg(result, method, right) : NULL;
    return done ? ref_take(&result) : NULL;
}

static PyObject *view_subtract(PyObject *left, PyObject *right)
{
    return combine(left, NAME(difference_update), right);
}
static PyObject *view_or(PyObject *left, PyObject *right) { return combine(left, NAME(update), right); }

static PyObject *view_xor(PyObject *left, PyObject *right)
{
    if (!PyDictItems_Check(left) || !PyDictItems_Check(right))
        return combine(left, NAME(symmetric_difference_update), right);
    /* Items that both sides have need not be hashable. */
    OWNED PyObject *result = PySet_New(NULL);
    if (!result || select_items(right, left, false, result) < 0 || select_items(left, right, false, result) < 0)
        return NULL;
    return ref_take(&result);
}

static PyObject *view_and(PyObject *left, PyObject *right)
{
    PyObject *view = PyDictViewSet_Check(left) ? left : right, *other = view == left ? right : left;
    if (PySet_CheckExact(other) && view_length(view) <= PySet_GET_SIZE(other))
        return PyObject_CallMethodOneArg(other, NAME(intersection), view);
    bool swap = PyDictViewSet_Check(other) && view_length(other) > view_length(view);
    OWNED PyObject *result = PySet_New(NULL);
    return !result || select_items(swap ? view : other, swap ? other : view, true, result) < 0 ? NULL
                                                                                               : ref_take(&result);
}

BUILTIN_METHOD_O(dict_view, isdisjoint, other, "Tell whether the view and the iterable have nothing in common.")
{
    if (self == other)
        return bool_from(view_length(self) == 0);
    bool swap = (PyAnySet_CheckExact(other) || PyDictViewSet_Check(other)) && PyObject_Size(other) > view_length(self);
    int shared = select_items(swap ? self : other, swap ? other : self, true, NULL);
    return shared < 0 ? NULL : bool_from(!shared);
}

static PyObject *view_mapping(PyObject *self, void *unused) { return PyDictProxy_New(dict_of(self)); }

static PyGetSetDef view_getsets[] = {{"mapping", view_mapping, NULL, "A read-only proxy of the dictionary."}, {0}};
static PyNumberMethods set_operators = {
    .nb_subtract = view_subtract, .nb_and = view_and, .nb_xor = view_xor, .nb_or = view_or};

#define VIEW_ITERATION(name, forward, backward)                                                                \
    static PyObject *name##_iter(PyObject *self) { return dict_iterator_new(&forward, dict_of(self), false); } \
    BUILTIN_METHOD_NOARGS(name, __reversed__, "Iterate from the newest to the oldest.")                        \
    {                                                                                                          \
        return dict_iterator_new(&backward, dict_of(self), true);                                              \
    }
VIEW_ITERATION(dict_keys, PyDictIterKey_Type, PyDictRevIterKey_Type)
VIEW_ITERATION(dict_values, PyDictIterValue_Type, PyDictRevIterValue_Type)
VIEW_ITERATION(dict_items, PyDictIterItem_Type, PyDictRevIterItem_Type)

#define VIEW_SLOTS(name, contains)                                                                           \
    TYPE_HEAD(#name, dict_view), .tp_flags = Py_TPFLAGS_HAVE_GC, .tp_dealloc = view_dealloc,                 \
                                 .tp_traverse = view_traverse, .tp_repr = view_repr, .tp_iter = name##_iter, \
                                 .tp_getset = view_getsets, .tp_as_sequence = &(PySequenceMethods)           \
    {                                                                                                        \
        view_length, .sq_contains = contains                                                                 \
    }

PyTypeObject PyDictKeys_Type = {
    VIEW_SLOTS(dict_keys, keys_contain),
    .tp_richcompare = view_richcompare,
    .tp_as_number = &set_operators,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(dict_view, isdisjoint), BUILTIN_ROW(dict_keys, __reversed__), {0}},
};
CORE_TYPE(PyDictKeys_Type);

PyTypeObject PyDictItems_Type = {
    VIEW_SLOTS(dict_items, items_contain),
    .tp_richcompare = view_richcompare,
    .tp_as_number = &set_operators,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(dict_view, isdisjoint), BUILTIN_ROW(dict_items, __reversed__), {0}},
};
CORE_TYPE(PyDictItems_Type);

PyTypeObject PyDictValues_Type = {
    VIEW_SLOTS(dict_values, NULL),
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(dict_values, __reversed__), {0}},
};
CORE_TYPE(PyDictValues_Type);
