/* types/set/set.c: the types set and frozenset, with their algebra.
 *
 * Which operand an operation walks, and whether it starts from a copy, decide the order of the result and which of
 * two equal keys it keeps. Both follow CPython.
 */
#include "model/result.h"
#include "state/upcalls.h"
#include "types/dict/dict.h"
#include "types/exception/exception.h"
#include "types/holder.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"
#include "types/sequence.h"
#include "types/set/table.h"

/* A walk over the keys of any iterable, which takes their hashes from a set or dict that has them. */
typedef struct {
    PyObject *source;   /* borrowed */
    PyObject *iterator; /* NULL for a set or dict */
    PyObject *key;
    Py_hash_t hash;
    Py_ssize_t position; /* in a dict */
    set_cursor cursor;
    int status; /* 1 while there may be more, 0 at the end, -1 after a failure */
} key_walk;

ALWAYS_INLINE void key_walk_release(key_walk *walk)
{
    Py_XDECREF(walk->key);
    Py_XDECREF(walk->iterator);
}

#define KEY_WALK_HASHED(name, iterable, hashed) \
    key_walk name __attribute__((cleanup(key_walk_release))) = key_walk_start(iterable, hashed)
#define KEY_WALK(name, iterable) \
    KEY_WALK_HASHED(name, iterable, PyDict_CheckExact(iterable) || PyAnySet_Check(iterable))

ALWAYS_INLINE key_walk key_walk_start(PyObject *iterable, bool hashed)
{
    PyObject *iterator = hashed ? NULL : PyObject_GetIter(iterable);
    return (key_walk){.source = iterable, .iterator = iterator, .status = hashed || iterator ? 1 : -1};
}

ALWAYS_INLINE bool key_walk_next(key_walk *walk)
{
    Py_CLEAR(walk->key);
    if (walk->status <= 0)
        return false;
    if (walk->iterator) {
        walk->status = iterator_next(walk->iterator, &walk->key);
        if (walk->status > 0 && (walk->hash = set_hash_key(walk->key)) == -1)
            walk->status = -1;
    } else if (PyDict_CheckExact(walk->source)) {
        dict_entry *entry = dict_next(walk->source, &walk->position);
        if ((walk->status = entry != NULL)) {
            walk->key = Py_NewRef(entry->key);
            walk->hash = dict_hash_at(((PyDictObject *)walk->source)->ma_table, walk->position - 1);
        }
    } else {
        const set_slot *slot = set_cursor_next(&walk->cursor, walk->source);
        if ((walk->status = slot != NULL)) {
            walk->key = Py_NewRef(slot->key);
            walk->hash = slot->hash;
        }
    }
    return walk->status > 0;
}

/* Algebra. `self` is a set or frozenset, and `other` any iterable. */

static Py_ssize_t set_length(PyObject *self) { return PySet_GET_SIZE(self); }

static PyObject *new_like(PyObject *self, PyObject *iterable)
{
    bool frozen = !PySet_CheckExact(self) && PyFrozenSet_Check(self);
    return set_new_of(frozen ? &PyFrozenSet_Type : &PySet_Type, iterable);
}

static PyObject *union_of(PyObject *self, PyObject *other)
{
    OWNED PyObject *result = new_like(self, self);
    return result && (self == other || set_update(result, other) == 0) ? ref_take(&result) : NULL;
}

static PyObject *intersection_of(PyObject *self, PyObject *other)
{
    if (self == other)
        return new_like(self, self);
    OWNED PyObject *result = new_like(self, NULL);
    if (!result)
        return NULL;
    if (PyAnySet_Check(other)) {
        bool walk_self = set_length(other) > set_length(self);
        return set_select_keys(result, walk_self ? self : other, true, walk_self ? other : self) < 0
                   ? NULL
                   : ref_take(&result);
    }
    KEY_WALK(walk, other);
    while (key_walk_next(&walk)) {
        int found = set_has_hashed(self, walk.key, walk.hash);
        if (found < 0 || (found && set_add_hashed(result, walk.key, walk.hash) < 0))
            return NULL;
        if (found && set_length(result) >= set_length(self))
            break;
    }
    return walk.status < 0 ? NULL : ref_take(&result);
}

/* Consumes `result`, which may be NULL, and makes its keys those of `self`. */
static int adopt(PyObject *self, PyObject *result)
{
    if (!result)
        return -1;
    set_swap_contents(self, result);
    Py_DECREF(result);
    return 0;
}

static int intersection_update(PyObject *self, PyObject *other) { return adopt(self, intersection_of(self, other)); }

static int difference_update(PyObject *self, PyObject *other)
{
    if (self == other)
        return set_clear(self);
    bool much_larger = PyAnySet_Check(other) && set_length(other) / 8 > set_length(self);
    OWNED PyObject *unwanted = much_larger ? intersection_of(self, other) : Py_NewRef(other);
    if (!unwanted)
        return -1;
    KEY_WALK(walk, unwanted);
    while (key_walk_next(&walk)) {
        if (set_discard_hashed(self, walk.key, walk.hash) < 0)
            return -1;
    }
    return walk.status < 0 ? -1 : set_compact(self);
}

static PyObject *difference_of(PyObject *self, PyObject *other)
{
    bool is_dict = PyDict_CheckExact(other);
    bool filters = (is_dict || PyAnySet_Check(other)) &&
                   set_length(self) / 4 <= (is_dict ? PyDict_GET_SIZE(other) : set_length(other));
    OWNED PyObject *result = new_like(self, filters ? NULL : self);
    if (!result || !filters)
        return result && difference_update(result, other) == 0 ? ref_take(&result) : NULL;
    if (!is_dict)
        return set_select_keys(result, self, false, other) < 0 ? NULL : ref_take(&result);
    KEY_WALK(walk, self);
    while (key_walk_next(&walk)) {
        Py_ssize_t position = dict_find((PyDictObject *)other, walk.key, walk.hash);
        if (position == DICT_FAILED || (position == DICT_ABSENT && set_add_hashed(result, walk.key, walk.hash) < 0))
            return NULL;
    }
    return ref_take(&result);
}

static int symmetric_difference_update(PyObject *self, PyObject *other)
{
    if (self == other)
        return set_clear(self);
    OWNED PyObject *distinct =
        PyDict_CheckExact(other) || PyAnySet_Check(other) ? Py_NewRef(other) : new_like(self, other);
    if (!distinct)
        return -1;
    KEY_WALK(walk, distinct);
    while (key_walk_next(&walk)) {
        if (set_toggle_hashed(self, walk.key, walk.hash) < 0)
            return -1;
    }
    return 0;
}

static PyObject *symmetric_difference_of(PyObject *self, PyObject *other)
{
    OWNED PyObject *result = new_like(self, other);
    return result && symmetric_difference_update(result, self) == 0 ? ref_take(&result) : NULL;
}

/* Whether every key that `iterable` yields is in `self`, or with `present` false, whether none is. */
static int all_keys_are(bool present, PyObject *self, PyObject *iterable)
{
    KEY_WALK_HASHED(walk, iterable, PyDict_CheckExact(iterable));
    while (key_walk_next(&walk)) {
        int found = set_has_hashed(self, walk.key, walk.hash);
        if (found != present)
            return found < 0 ? -1 : 0;
    }
    return walk.status < 0 ? -1 : 1;
}

static int is_subset(PyObject *self, PyObject *other)
{
    if (PyAnySet_Check(other))
        return set_length(self) > set_length(other) ? 0 : set_all_keys_are(true, other, self);
    OWNED PyObject *common = intersection_of(self, other);
    return common ? set_length(common) == set_length(self) : -1;
}

static PyObject *set_richcompare(PyObject *self, PyObject *other, int op)
{
    if (!PyAnySet_Check(other))
        Py_RETURN_NOTIMPLEMENTED;
    bool same_size = set_length(self) == set_length(other);
    if (op == Py_EQ || op == Py_NE) {
        Py_hash_t mine = as_set(self)->hash, theirs = as_set(other)->hash;
        int equal = same_size && (mine == theirs || mine == -1 || theirs == -1) ? is_subset(self, other) : 0;
        return equal < 0 ? NULL : bool_from(equal == (op == Py_EQ));
    }
    if (same_size && (op == Py_LT || op == Py_GT))
        Py_RETURN_FALSE;
    return bool_unless_failed(op == Py_LT || op == Py_LE ? is_subset(self, other) : is_subset(other, self));
}

#define OPERATOR_SLOTS(name, make, update)                                                      \
    static PyObject *set_##name(PyObject *a, PyObject *b)                                       \
    {                                                                                           \
        return PyAnySet_Check(a) && PyAnySet_Check(b) ? make(a, b) : Py_NotImplemented;         \
    }                                                                                           \
    static PyObject *set_inplace_##name(PyObject *a, PyObject *b)                               \
    {                                                                                           \
        return !PyAnySet_Check(b) ? Py_NotImplemented : update(a, b) < 0 ? NULL : Py_NewRef(a); \
    }
OPERATOR_SLOTS(or, union_of, set_update)
OPERATOR_SLOTS(and, intersection_of, intersection_update)
OPERATOR_SLOTS(subtract, difference_of, difference_update)
OPERATOR_SLOTS(xor, symmetric_difference_of, symmetric_difference_update)

/* Methods. */

static int update_with_each(PyObject *self, PyObject *const *others, Py_ssize_t count,
                            int update(PyObject *, PyObject *))
{
    for (Py_ssize_t at = 0; at < count; at++) {
        if (update(self, others[at]) < 0)
            return -1;
    }
    return 0;
}

static PyObject *combine_with_each(PyObject *self, PyObject *const *others, Py_ssize_t count, binaryfunc make,
                                   int update(PyObject *, PyObject *))
{
    OWNED PyObject *result = count ? make(self, others[0]) : new_like(self, self);
    return result && (count <= 1 || update_with_each(result, others + 1, count - 1, update) == 0) ? ref_take(&result)
                                                                                                  : NULL;
}

BUILTIN_METHOD_VARIADIC(set, union, "*others", "Return the keys that are here or in any of the others.")
{
    return combine_with_each(self, argv, argc, union_of, set_update);
}
BUILTIN_METHOD_VARIADIC(set, intersection, "*others", "Return the keys that are here and in all the others.")
{
    return combine_with_each(self, argv, argc, intersection_of, intersection_update);
}
BUILTIN_METHOD_VARIADIC(set, difference, "*others", "Return the keys that are here and in none of the others.")
{
    return combine_with_each(self, argv, argc, difference_of, difference_update);
}
BUILTIN_METHOD_VARIADIC(set, update, "*others", "Add the keys of the others.")
{
    return none_unless_failed(update_with_each(self, argv, argc, set_update));
}
BUILTIN_METHOD_VARIADIC(set, difference_update, "*others", "Remove the keys of the others.")
{
    return none_unless_failed(update_with_each(self, argv, argc, difference_update));
}

BUILTIN_METHOD_VARIADIC(set, intersection_update, "*others", "Keep only the keys that are in all the others.")
{
    return none_unless_failed(adopt(self, combine_with_each(self, argv, argc, intersection_of, intersection_update)));
}

BUILTIN_METHOD_O(set, symmetric_difference, other, "Return the keys that are in just one of the two.")
{
    return symmetric_difference_of(self, other);
}
BUILTIN_METHOD_O(set, symmetric_difference_update, other, "Keep the keys that are in just one of the two.")
{
    return none_unless_failed(symmetric_difference_update(self, other));
}
BUILTIN_METHOD_O(set, issubset, other, "Say whether other has every key that is here.")
{
    return bool_unless_failed(is_subset(self, other));
}

BUILTIN_METHOD_O(set, issuperset, other, "Say whether every key of other is here.")
{
    return bool_unless_failed(PyAnySet_Check(other) ? is_subset(other, self) : all_keys_are(true, self, other));
}

BUILTIN_METHOD_O(set, isdisjoint, other, "Say whether the two have no key in common.")
{
    if (self != other && !PyAnySet_CheckExact(other))
        return bool_unless_failed(all_keys_are(false, self, other));
    bool walk_self = set_length(other) > set_length(self);
    return bool_unless_failed(set_all_keys_are(false, walk_self ? other : self, walk_self ? self : other));
}

static int discard(PyObject *self, PyObject *key, Py_hash_t hash)
{
    return hash == -1 ? -1 : set_discard_hashed(self, key, hash);
}

BUILTIN_METHOD_O(set, remove, object, "Remove the object, or raise KeyError.")
{
    int found = discard(self, object, set_hash_sought(object));
    if (found == 0)
        _PyErr_SetKeyError(object);
    return found > 0 ? Py_None : NULL;
}

BUILTIN_METHOD_O(set, discard, object, "Remove the object if it is here.")
{
    return none_unless_failed(discard(self, object, set_hash_sought(object)));
}
BUILTIN_METHOD_O(set, add, object, "Add the object unless it is here.")
{
    return none_unless_failed(set_add(self, object));
}
BUILTIN_METHOD_O(set, __contains__, object, "Return object in self.")
{
    return bool_unless_failed(set_contains(self, object));
}
BUILTIN_METHOD_NOARGS(set, pop, "Remove some key and return it.") { return set_pop(self); }
BUILTIN_METHOD_NOARGS(set, clear, "Remove every key.") { return none_unless_failed(set_clear(self)); }
BUILTIN_METHOD_NOARGS(set, copy, "Return a set of the same keys.")
{
    return PyFrozenSet_CheckExact(self) ? Py_NewRef(self) : new_like(self, self);
}

BUILTIN_METHOD_NOARGS(set, __reduce__, "Return what pickle needs to rebuild the set.")
{
    OWNED PyObject *keys = list_from_iterable(self);
    return keys ? Py_BuildValue("O(O)N", Py_TYPE(self), keys, PyObject_CallMethodNoArgs(self, NAME(__getstate__)))
                : NULL;
}

BUILTIN_METHOD_NOARGS(set, __sizeof__, "Return the size in memory, in bytes.")
{
    set_object *set = as_set(self);
    return int_from_int64(Py_TYPE(self)->tp_basicsize +
                          (set->slots == set->inline_slots ? 0 : (set->mask + 1) * sizeof(set_slot)));
}

/* Other slots. */

#define set_init_signature(PARAM, MARK) PARAM(object, iterable, (), NULL) MARK(/)
BUILTIN_INIT(set, "A mutable collection of distinct, hashable objects.")
{
    set_clear(self);
    return args.iterable ? set_update(self, args.iterable) : 0;
}

static PyObject *set_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) { return set_new_of(type, NULL); }

static PyObject *set_vectorcall(PyObject *type, PyObject *const *argv, size_t nargsf, PyObject *kwnames)
{
    set_init_args args;
    return set_init_parse(&args, argv, PyVectorcall_NARGS(nargsf), kwnames) < 0
               ? NULL
               : set_new_of((PyTypeObject *)type, args.iterable);
}

#define frozenset_new_signature(PARAM, MARK) PARAM(object, iterable, (), NULL) MARK(/)
BUILTIN_NEW(frozenset, "An immutable collection of distinct, hashable objects.")
{
    if (type == &PyFrozenSet_Type && args.iterable && PyFrozenSet_CheckExact(args.iterable))
        return Py_NewRef(args.iterable);
    return set_new_of(type, args.iterable);
}

static int set_traverse(PyObject *self, visitproc visit, void *arg)
{
    set_cursor cursor = {0};
    for (const set_slot *slot; set_length(self) && (slot = set_cursor_next(&cursor, self));)
        Py_VISIT(slot->key);
    return 0;
}

static Py_hash_t frozenset_hash(PyObject *self)
{
    return as_set(self)->hash != -1 ? as_set(self)->hash : (as_set(self)->hash = set_hash_contents(self));
}

static PyObject *set_repr(PyObject *self)
{
    if (!set_length(self))
        return PyUnicode_FromFormat("%s()", Py_TYPE(self)->tp_name);
    int status = Py_ReprEnter(self);
    if (status)
        return status < 0 ? NULL : PyUnicode_FromFormat("%s(...)", Py_TYPE(self)->tp_name);
    OWNED PyObject *iterator = PySet_Type.tp_iter(self); /* not a subclass's */
    OWNED PyObject *keys = iterator ? list_from_iterable(iterator) : NULL;
    OWNED PyObject *text = keys ? sequence_repr(keys, "{", "}") : NULL;
    Py_ReprLeave(self);
    return !text || PySet_CheckExact(self) ? ref_take(&text)
                                           : PyUnicode_FromFormat("%s(%U)", Py_TYPE(self)->tp_name, text);
}

/* The iterator. */

typedef struct {
    PyObject_HEAD
    PyObject *set;   /* NULL once exhausted */
    Py_ssize_t size; /* that the set must keep */
    Py_ssize_t remaining;
    set_cursor cursor;
} set_iterator;
HOLDER_SLOTS(set_iterator, set_iterator, set, set)

/* A slot before which none is in use. A large set remembers it, so that draining it with next(iter()) takes linear
 * time. */
static size_t first_slot(set_object *set)
{
    if (set->mask < SET_INLINE_MAP_SLOTS)
        return 0;
    size_t word = set->start.arrivals == set->arrivals ? set->start.word : 0;
    while (word < set->mask / SET_WORD_SLOTS && !set_usage(set)[word])
        word++;
    set->start.word = word;
    set->start.arrivals = set->arrivals;
    return word * SET_WORD_SLOTS;
}

static PyObject *set_iter(PyObject *set)
{
    set_iterator *self = object_alloc_gc(&PySetIter_Type, sizeof(set_iterator));
    if (self) {
        self->set = Py_NewRef(set);
        self->size = self->remaining = set_length(set);
        self->cursor = (set_cursor){.position = first_slot(as_set(set))};
    }
    return (PyObject *)self;
}

static PyObject *set_iterator_next(PyObject *iterator)
{
    set_iterator *self = (set_iterator *)iterator;
    if (!self->set)
        return NULL;
    if (UNLIKELY(self->size != set_length(self->set))) {
        self->size = -1;
        return PyErr_Format(PyExc_RuntimeError, "Set changed size during iteration");
    }
    const set_slot *slot = set_cursor_next(&self->cursor, self->set);
    if (slot) {
        self->remaining--;
        return Py_NewRef(slot->key);
    }
    Py_CLEAR(self->set);
    return NULL;
}

BUILTIN_METHOD_NOARGS(set_iterator, __length_hint__, "Estimate how many keys are left.")
{
    set_iterator *iterator = (set_iterator *)self;
    return int_from_int64(iterator->set && iterator->size == set_length(iterator->set) ? iterator->remaining : 0);
}

BUILTIN_METHOD_NOARGS(set_iterator, __reduce__, "Return what pickle needs to rebuild the iterator.")
{
    set_iterator *iterator = (set_iterator *)self;
    OWNED set_iterator *copy = holder_alloc(&PySetIter_Type, &PySetIter_Type, sizeof(set_iterator));
    if (!copy)
        return NULL;
    copy->set = Py_XNewRef(iterator->set);
    copy->size = iterator->size;
    copy->cursor = iterator->cursor;
    OWNED PyObject *rest = list_from_iterable((PyObject *)copy);
    return rest ? Py_BuildValue("N(O)", builtins_lookup(NAME(iter)), rest) : NULL;
}

PyTypeObject PySetIter_Type = {
    TYPE_HEAD("set_iterator", set_iterator),
    HOLDER_ITERATOR(set_iterator),
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_methods =
        (PyMethodDef[]){BUILTIN_ROW(set_iterator, __length_hint__), BUILTIN_ROW(set_iterator, __reduce__), {0}},
};
CORE_TYPE(PySetIter_Type);

/* The types. */

static PyMethodDef set_methods[] = {
    BUILTIN_ROW(set, add),
    BUILTIN_ROW(set, clear),
    BUILTIN_ROW(set, discard),
    BUILTIN_ROW(set, difference_update),
    BUILTIN_ROW(set, intersection_update),
    BUILTIN_ROW(set, pop),
    BUILTIN_ROW(set, remove),
    BUILTIN_ROW(set, symmetric_difference_update),
    BUILTIN_ROW(set, update),
    /* frozenset shares the rest. */
    {"__contains__", builtin_set___contains___entry, METH_O | METH_COEXIST, builtin_set___contains___doc},
    BUILTIN_ROW(set, copy),
    BUILTIN_ROW(set, difference),
    BUILTIN_ROW(set, intersection),
    BUILTIN_ROW(set, isdisjoint),
    BUILTIN_ROW(set, issubset),
    BUILTIN_ROW(set, issuperset),
    BUILTIN_ROW(set, __reduce__),
    BUILTIN_ROW(set, __sizeof__),
    BUILTIN_ROW(set, symmetric_difference),
    BUILTIN_ROW(set, union),
    CLASS_GETITEM_ROW,
    {0},
};
enum { MUTATING_METHODS = 9 };

static PySequenceMethods set_as_sequence = {.sq_length = set_length, .sq_contains = set_contains};

#define SHARED_OPERATORS .nb_subtract = set_subtract, .nb_and = set_and, .nb_xor = set_xor, .nb_or = set_or
#define SHARED_SLOTS                                                                                              \
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE | _Py_TPFLAGS_MATCH_SELF, .tp_dealloc = set_dealloc,     \
    .tp_repr = set_repr, .tp_as_sequence = &set_as_sequence, .tp_traverse = set_traverse, .tp_clear = set_clear,  \
    .tp_richcompare = set_richcompare, .tp_weaklistoffset = offsetof(set_object, weak_list), .tp_iter = set_iter, \
    .tp_free = PyObject_GC_Del

static PyNumberMethods frozenset_as_number = {SHARED_OPERATORS};
static PyNumberMethods set_as_number = {
    SHARED_OPERATORS,
    .nb_inplace_subtract = set_inplace_subtract,
    .nb_inplace_and = set_inplace_and,
    .nb_inplace_xor = set_inplace_xor,
    .nb_inplace_or = set_inplace_or,
};

PyTypeObject PySet_Type = {
    TYPE_HEAD("set", set_object),
    SHARED_SLOTS,
    .tp_doc = set_doc,
    .tp_as_number = &set_as_number,
    .tp_hash = PyObject_HashNotImplemented,
    .tp_methods = set_methods,
    .tp_init = set_init,
    .tp_new = set_new,
    .tp_vectorcall = set_vectorcall,
};
CORE_TYPE(PySet_Type);

PyTypeObject PyFrozenSet_Type = {
    TYPE_HEAD("frozenset", set_object),
    SHARED_SLOTS,
    .tp_doc = frozenset_doc,
    .tp_as_number = &frozenset_as_number,
    .tp_hash = frozenset_hash,
    .tp_methods = set_methods + MUTATING_METHODS,
    .tp_new = frozenset_new,
    .tp_vectorcall = frozenset_vectorcall,
};
CORE_TYPE(PyFrozenSet_Type);

/* The C API. */

static bool require(bool condition) { return LIKELY(condition) || (PyErr_BadInternalCall(), false); }

PyObject *PySet_New(PyObject *iterable) { return set_new_of(&PySet_Type, iterable); }
PyObject *PyFrozenSet_New(PyObject *iterable) { return set_new_of(&PyFrozenSet_Type, iterable); }
Py_ssize_t PySet_Size(PyObject *self) { return require(PyAnySet_Check(self)) ? set_length(self) : -1; }
int PySet_Clear(PyObject *self) { return require(PySet_Check(self)) ? set_clear(self) : -1; }
PyObject *PySet_Pop(PyObject *self) { return require(PySet_Check(self)) ? set_pop(self) : NULL; }
int PySet_Discard(PyObject *self, PyObject *key)
{
    return require(PySet_Check(self)) ? discard(self, key, set_hash_key(key)) : -1;
}
int _PySet_Update(PyObject *self, PyObject *iterable)
{
    return require(PySet_Check(self)) ? set_update(self, iterable) : -1;
}

int PySet_Add(PyObject *self, PyObject *key)
{
    return require(PySet_Check(self) || (PyFrozenSet_Check(self) && Py_REFCNT(self) == 1)) ? set_add(self, key) : -1;
}

int PySet_Contains(PyObject *self, PyObject *key)
{
    Py_hash_t hash = require(PyAnySet_Check(self)) ? set_hash_key(key) : -1;
    return hash == -1 ? -1 : set_has_hashed(self, key, hash);
}
