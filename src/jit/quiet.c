/* jit/quiet.c: lookups that are known to run no Python code. */
#include "jit/quiet.h"

#include "model/quiet.h"
#include "model/type.h"
#include "types/dict/table.h"
#include "types/list/list.h"
#include "types/sequence.h"
#include "types/set/set.h"

enum { DEEPEST_KEY = 4, LONGEST_SEARCHED = 1 << 16 }; /* longer searches must be able to poll */

static bool hashes_quietly(PyObject *key, int depth)
{
    const PyTypeObject *type = Py_TYPE(key);
    if (type != &PyTuple_Type)
        return type == &PyLong_Type || type == &PyUnicode_Type || type->tp_hash == PyBaseObject_Type.tp_hash ||
               type == &PyFloat_Type || type == &PyBytes_Type || type == &PyBool_Type || key == Py_None;
    for (Py_ssize_t i = 0; ((PyTupleObject *)key)->ob_hash == -1 && i < PyTuple_GET_SIZE(key); i++) {
        if (depth == DEEPEST_KEY || !hashes_quietly(PyTuple_GET_ITEM(key, i), depth + 1))
            return false;
    }
    return true;
}

ALWAYS_INLINE Py_hash_t quiet_hash(PyObject *key)
{
    return PyUnicode_CheckExact(key) || PyLong_CheckExact(key) || hashes_quietly(key, 0) ? dict_hash(key) : -1;
}

ALWAYS_INLINE Py_ssize_t quiet_find(PyObject *dict, PyObject *key, Py_hash_t hash)
{
    compares_quietly = true;
    Py_ssize_t position = hash == -1 ? DICT_FAILED : dict_find((PyDictObject *)dict, key, hash);
    compares_quietly = false;
    return position;
}

bool quiet_is_dict(PyObject *object)
{
    const PyMappingMethods *own = Py_TYPE(object)->tp_as_mapping, *plain = PyDict_Type.tp_as_mapping;
    return PyDict_CheckExact(object) || (PyDict_Check(object) && own->mp_subscript == plain->mp_subscript &&
                                         own->mp_ass_subscript == plain->mp_ass_subscript);
}

PyObject *quiet_dict_get(PyObject *dict, PyObject *key)
{
    Py_ssize_t position = quiet_is_dict(dict) ? quiet_find(dict, key, quiet_hash(key)) : DICT_FAILED;
    return position >= 0             ? *dict_value_cell((PyDictObject *)dict, position)
           : position == DICT_ABSENT ? NULL
                                     : QUIET_REFUSAL;
}

PyObject *quiet_dict_set(PyObject *object, PyObject *key, PyObject *value)
{
    /* A dict with a stamp may be the globals of the calling code, which takes them to be unchanged. */
    PyDictObject *dict = (PyDictObject *)object;
    Py_hash_t hash = quiet_is_dict(object) && !dict->ma_watch && !dict->ma_layout ? quiet_hash(key) : -1;
    Py_ssize_t position = quiet_find(object, key, hash);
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
    for (Py_ssize_t i = 0; !found && i < Py_SIZE(sequence); i++)
        found = items_equal(PySequence_Fast_ITEMS(sequence)[i], item);
    return found;
}

PyObject *quiet_contains(PyObject *container, PyObject *item)
{
    if (PyDict_CheckExact(container)) {
        Py_ssize_t position = quiet_find(container, item, quiet_hash(item));
        return answer(position == DICT_FAILED ? -1 : position >= 0);
    }
    int found = -1;
    compares_quietly = true;
    if (PyAnySet_CheckExact(container))
        found = hashes_quietly(item, 0) ? set_contains(container, item) : -1;
    else if (PyTuple_CheckExact(container) || PyList_CheckExact(container))
        found = search(container, item);
    else if (PyUnicode_CheckExact(container) && PyUnicode_CheckExact(item) &&
             PyUnicode_GET_LENGTH(container) <= LONGEST_SEARCHED)
        found = PyUnicode_Contains(container, item);
    compares_quietly = false;
    return answer(found);
}

static int is_instance(PyObject *object, PyObject *wanted)
{
    PyTypeObject *type = Py_TYPE(object);
    if (type == (PyTypeObject *)wanted)
        return true;
    if (!PyType_CheckExact(wanted))
        return -1;
    if (type_is_subtype(type, (PyTypeObject *)wanted))
        return true;
    /* Otherwise it depends on what the object says that its class is. */
    bool is_honest = (type->tp_getattro == PyObject_GenericGetAttr || type->tp_getattro == dispatch_getattr_hook) &&
                     type_lookup(type, NAME(__class__)) == type_lookup(&PyBaseObject_Type, NAME(__class__));
    return is_honest ? false : -1;
}

PyObject *quiet_is_instance(PyObject *object, PyObject *types)
{
    if (!PyTuple_CheckExact(types))
        return answer(is_instance(object, types));
    int found = 0;
    for (Py_ssize_t i = 0; !found && i < PyTuple_GET_SIZE(types); i++)
        found = is_instance(object, PyTuple_GET_ITEM(types, i));
    return answer(found);
}

uintptr_t quiet_may_have_own(PyObject *object, PyObject *name)
{
    if (instance_shape(object))
        return shape_find(instance_shape(object), name) >= 0;
    PyDictObject *dict = (PyDictObject *)*instance_word(object);
    return dict && (!dict_has_only_str_keys(dict) || dict_find_str(dict, name) >= 0);
}

PyObject *quiet_append(PyObject *list, PyObject *item) { return answer(list_append_steal(list, Py_NewRef(item))); }

PyObject *quiet_set_add(PyObject *set, PyObject *key)
{
    compares_quietly = true;
    int status = PySet_CheckExact(set) && hashes_quietly(key, 0) ? set_add(set, key) : -1;
    compares_quietly = false;
    return answer(status);
}

PyObject *quiet_slice(PyObject *sequence, Py_ssize_t start, Py_ssize_t stop)
{
    Py_ssize_t count = PySlice_AdjustIndices(Py_SIZE(sequence), &start, &stop, 1);
    if (PyTuple_CheckExact(sequence))
        return PyTuple_GetSlice(sequence, start, start + count);
    return count ? str_slice(sequence, start, stop) : str_empty();
}
