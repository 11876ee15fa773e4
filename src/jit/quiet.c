/* jit/quiet.c: lookups that are known to run no Python code. */
#include "jit/quiet.h"

#include "model/protocol/verdicts.h"
#include "model/quiet.h"
#include "model/type.h"
#include "types/dict/table.h"
#include "types/list/list.h"
#include "types/sequence.h"
#include "types/set/table.h"
#include "types/tuple.h"
#include "vm/generators/generator.h"

enum { DEEPEST_KEY = 4, LONGEST_SEARCHED = 1 << 16 }; /* longer searches must be able to poll */

void quiet_mark_types(void)
{
    PyTypeObject *types[] = {&PyLong_Type,
                             &PyFloat_Type,
                             &PyUnicode_Type,
                             &PyBytes_Type,
                             &PyTuple_Type,
                             &PyList_Type,
                             &PySet_Type,
                             &PyFrozenSet_Type,
                             &PyCell_Type,
                             &PyMethod_Type,
                             &PySlice_Type,
                             &PyRange_Type,
                             &PyRangeIter_Type,
                             &PyListIter_Type,
                             &PyListRevIter_Type,
                             &PyTupleIter_Type,
                             &str_ascii_iterator_type,
                             &PyEnum_Type,
                             &PyZip_Type,
                             &PyMap_Type,
                             &PyFilter_Type,
                             &PyReversed_Type,
                             &PyComplex_Type,
                             &PyDictIterKey_Type,
                             &PyDictIterValue_Type,
                             &PyDictIterItem_Type,
                             &PyDictKeys_Type,
                             &PyDictValues_Type,
                             &PyDictItems_Type,
                             &PySetIter_Type,
                             &PyCFunction_Type,
                             &PyByteArray_Type,
                             &PyBytesIter_Type,
                             &PyUnicodeIter_Type,
                             &PyFunction_Type,
                             &PySuper_Type};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        types[i]->_tp_traits |= TYPE_DIES_QUIETLY;
    PyGen_Type._tp_traits |= TYPE_DIES_QUIETLY_IF_ASKED;
    PyCoro_Type._tp_traits |= TYPE_DIES_QUIETLY_IF_ASKED;
    object_goes_quietly = generator_goes_quietly;
}

static bool hashes_quietly(PyObject *key, int depth)
{
    const PyTypeObject *type = Py_TYPE(key);
    if (type->tp_hash != tuple_hash)
        return type == &PyLong_Type || type == &PyUnicode_Type || type->tp_hash == PyBaseObject_Type.tp_hash ||
               type == &PyFloat_Type || type == &PyBytes_Type || type == &PyBool_Type || key == Py_None ||
               type == &PyComplex_Type;
    for (Py_ssize_t i = 0; (size_t)((PyTupleObject *)key)->ob_hash + 1 <= 1 && i < PyTuple_GET_SIZE(key); i++) {
        PyObject *item = PyTuple_GET_ITEM(key, i);
        if (!PyLong_CheckExact(item) && !PyUnicode_CheckExact(item) &&
            (depth == DEEPEST_KEY || !hashes_quietly(item, depth + 1)))
            return false;
    }
    return true;
}

ALWAYS_INLINE Py_hash_t quiet_hash(PyObject *key)
{
    if (PyUnicode_CheckExact(key) || PyLong_CheckExact(key))
        return dict_hash(key);
    Py_hash_t hash = PyTuple_CheckExact(key) ? tuple_plain_hash(key) : -1;
    return hash != -1 || !hashes_quietly(key, 0) ? hash : PyObject_Hash(key);
}

Py_hash_t quiet_hash_of(PyObject *key) { return quiet_hash(key); }

ALWAYS_INLINE Py_ssize_t quiet_find(PyDictObject *dict, PyObject *key, Py_hash_t hash)
{
    compares_quietly = true;
    Py_ssize_t position = hash == -1 ? DICT_FAILED : dict_find(dict, key, hash);
    compares_quietly = false;
    return position;
}

ALWAYS_INLINE PyObject **find_value(PyDictObject *dict, PyObject *key, Py_hash_t hash)
{
    Py_ssize_t position = quiet_find(dict, key, hash);
    return position >= 0             ? dict_value_cell(dict, position)
           : position == DICT_ABSENT ? NULL
                                     : (PyObject **)QUIET_REFUSAL;
}

PyObject **quiet_dict_find(PyDictObject *dict, PyObject *key) { return find_value(dict, key, quiet_hash(key)); }

/* An int that lasts as long as `room`, which has space for three digits. */
typedef union {
    PyLongObject number;
    char bytes[sizeof(PyLongObject) + 2 * sizeof(digit)];
} int_room;

ALWAYS_INLINE PyObject *int_in(int_room *room, int64_t value)
{
    if (int_value_is_small(value))
        return int_small(value);
    room->number.ob_base = (PyObject){.ob_refcnt_full = _Py_IMMORTAL_INITIAL_REFCNT, .ob_type = &PyLong_Type};
    uintptr_t tag = value < 0 ? INT_TAG_NEGATIVE : 0;
    digit *next = (digit *)(room->bytes + offsetof(PyLongObject, long_value.ob_digit));
    for (uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value; rest;
         rest >>= PyLong_SHIFT, tag += INT_TAG_DIGIT)
        *next++ = rest & PyLong_MASK;
    room->number.long_value.lv_tag = tag;
    return (PyObject *)room;
}

PyObject **quiet_dict_find_int(PyDictObject *dict, int64_t key)
{
    int_room room;
    PyObject *boxed = int_in(&room, key);
    return find_value(dict, boxed, dict_hash(boxed));
}

PyObject *quiet_dict_set(PyDictObject *dict, PyObject *key, PyObject *value)
{
    /* A dict with a stamp may be the globals of the calling code, which takes them to be unchanged. */
    Py_hash_t hash = !dict->ma_watch && !dict->ma_layout ? quiet_hash(key) : -1;
    Py_ssize_t position = quiet_find(dict, key, hash);
    if (position < 0)
        return position == DICT_ABSENT && dict_append(dict, key, hash, Py_NewRef(value)) == 0 ? NULL : QUIET_REFUSAL;
    PyObject **cell = dict_value_cell(dict, position), *old = *cell;
    *cell = Py_NewRef(value);
    return old;
}

static PyObject *answer(int truth) { return truth < 0 ? QUIET_REFUSAL : truth ? Py_True : NULL; }

static int search(PyObject *sequence, PyObject *item)
{
    int found = Py_SIZE(sequence) > LONGEST_SEARCHED ? -1 : 0;
    PyObject **items = PySequence_Fast_ITEMS(sequence);
    for (Py_ssize_t i = 0, count = Py_SIZE(sequence); !found && i < count; i++)
        found = items_equal(items[i], item);
    return found;
}

PyObject *quiet_set_has(PyObject *set, PyObject *key)
{
    Py_hash_t hash = quiet_hash(key);
    compares_quietly = true;
    int found = hash == -1 ? -1 : set_has_hashed(set, key, hash);
    compares_quietly = false;
    return answer(found);
}

PyObject *quiet_set_has_int(PyObject *set, int64_t key)
{
    int_room room;
    return quiet_set_has(set, int_in(&room, key));
}

PyObject *quiet_contains(PyObject *sequence, PyObject *item)
{
    int found = -1;
    compares_quietly = true;
    if (PyTuple_CheckExact(sequence) || PyList_CheckExact(sequence))
        found = search(sequence, item);
    else if (PyUnicode_CheckExact(sequence) && PyUnicode_CheckExact(item) &&
             PyUnicode_GET_LENGTH(sequence) <= LONGEST_SEARCHED)
        found = PyUnicode_Contains(sequence, item);
    compares_quietly = false;
    return answer(found);
}

PyObject *quiet_compare_tuples(PyObject *left, PyObject *right, int operation)
{
    compares_quietly = true;
    OWNED PyObject *result = sequence_compare(left, right, operation);
    compares_quietly = false;
    return answer(result && PyBool_Check(result) ? result == Py_True : -1);
}

PyObject *quiet_is_instance(PyTypeObject *type, PyObject *wanted)
{
    PyObject instance = {.ob_type = type}; /* which is all that a verdict goes by */
    int found = verdict_recall(&instance, wanted);
    if (found == VERDICT_UNKNOWN)
        found = verdict_find(&instance, wanted);
    return answer(found == VERDICT_UNKNOWN ? -1 : found);
}

PyObject *quiet_catches(PyTypeObject *type, PyObject *pattern)
{
    if (!PyTuple_CheckExact(pattern))
        return answer(PyExceptionClass_Check(pattern) ? type_is_subtype(type, (PyTypeObject *)pattern) : -1);
    int found = 0;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(pattern) && found >= 0; i++) {
        PyObject *one = PyTuple_GET_ITEM(pattern, i);
        found = PyExceptionClass_Check(one) ? found || type_is_subtype(type, (PyTypeObject *)one) : -1;
    }
    return answer(found);
}

uintptr_t quiet_may_have_own(PyObject *object, PyObject *name)
{
    if (instance_shape(object))
        return shape_find(instance_shape(object), name) >= 0;
    PyDictObject *dict = (PyDictObject *)*instance_word(object);
    return dict && (!dict_has_only_str_keys(dict) || dict_find_str(dict, name) >= 0);
}

PyObject *quiet_make_room(PyObject *list)
{
    if (list_append_grow((PyListObject *)list, Py_None) < 0)
        return QUIET_REFUSAL;
    Py_SET_SIZE(list, Py_SIZE(list) - 1);
    return NULL;
}

PyObject *quiet_set_add(PyObject *set, PyObject *key)
{
    Py_hash_t hash = quiet_hash(key);
    compares_quietly = true;
    int status = hash == -1 ? -1 : set_add_hashed(set, key, hash);
    compares_quietly = false;
    return answer(status);
}

PyObject *quiet_slice(PyObject *sequence, Py_ssize_t start, Py_ssize_t stop)
{
    Py_ssize_t count = PySlice_AdjustIndices(Py_SIZE(sequence), &start, &stop, 1);
    if (PyTuple_CheckExact(sequence))
        return PyTuple_GetSlice(sequence, start, start + count);
    if (PyBytes_CheckExact(sequence))
        return count == Py_SIZE(sequence) ? Py_NewRef(sequence)
                                          : PyBytes_FromStringAndSize(PyBytes_AS_STRING(sequence) + start, count);
    return count ? str_slice(sequence, start, stop) : str_empty();
}

PyObject *quiet_list_span(PyObject *list, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t step)
{
    Py_ssize_t count = PySlice_AdjustIndices(Py_SIZE(list), &start, &stop, step);
    PyListObject *span = list_with_capacity(count);
    if (span) {
        refs_copy_span(span->ob_item, ((PyListObject *)list)->ob_item, (subscript_span){start, step, count});
        Py_SET_SIZE(span, count);
    }
    return (PyObject *)span;
}

PyObject *quiet_list_of(PyObject *sequence, Py_ssize_t start, Py_ssize_t stop)
{
    PyListObject *list = list_with_capacity(stop - start);
    if (list && stop > start) {
        refs_copy(list->ob_item, PySequence_Fast_ITEMS(sequence) + start, stop - start);
        Py_SET_SIZE(list, stop - start);
    }
    return (PyObject *)list;
}

PyObject *quiet_append_text(PyObject *text, PyObject *more) { return str_append(&text, more) < 0 ? NULL : text; }

uint64_t quiet_word_quotient(uint64_t dividend, uint64_t divisor) { return dividend / divisor; }

uint64_t quiet_long_remainder(uint64_t low, uint64_t middle, int64_t top, uint64_t divisor)
{
    /* Below zero, the complement is divided, whose remainder counts down from the top. */
    uint64_t sign = top >> 63, rest = middle ^ sign;
    if ((uint64_t)top != sign || rest >= divisor)
        rest = ((unsigned __int128)(top ^ sign) << 64 | rest) % divisor;
    rest = ((unsigned __int128)rest << 64 | (low ^ sign)) % divisor;
    return sign ? divisor - 1 - rest : rest;
}

PyObject *quiet_if_unnoticed(PyObject *object)
{
    return !object || Py_REFCNT(object) > 1 || PyUnicode_CheckExact(object) || PyBytes_CheckExact(object) ||
                   PyLong_CheckExact(object) || PyFloat_CheckExact(object)
               ? Py_True
               : NULL;
}

PyObject *quiet_if_throwable(PyObject *object)
{
    const PyTypeObject *type = Py_TYPE(object);
    return PyExceptionInstance_Check(object) && Py_REFCNT(object) == 1 && !type->tp_finalize && !type->tp_del &&
                   !((PyBaseExceptionObject *)object)->traceback && is_built_in(type->tp_dealloc)
               ? object
               : NULL;
}

PyObject *quiet_make_exception(PyObject *class)
{
    PyTypeObject *type = (PyTypeObject *)class, *root = (PyTypeObject *)PyExc_BaseException;
    if (!PyType_CheckExact(class) || type->tp_new != root->tp_new || type->tp_init != root->tp_init ||
        !PyExceptionClass_Check(class) || type->tp_finalize || type->tp_del || !is_built_in(type->tp_dealloc) ||
        type->tp_alloc != PyType_GenericAlloc)
        return NULL;
    return type->tp_new(type, NULL, NULL);
}

PyObject *quiet_take_raised(void)
{
    PyObject *raised = thread_current->base.current_exception;
    return raised && quiet_if_throwable(raised) ? PyErr_GetRaisedException() : NULL;
}
