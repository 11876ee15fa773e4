/* modules/collections/module.c: _collections, with the counting loop behind Counter. */
#include "model/type.h"
#include "modules/collections/collections.h"
#include "types/dict/table.h"
#include "types/int/int.h"
#include "types/iterator/iterator.h"
#include "types/tuple_field.h"

static int count_in_dict(PyObject *mapping, PyObject *key)
{
    PyDictObject *dict = (PyDictObject *)mapping;
    Py_hash_t hash = dict_hash(key);
    Py_ssize_t position = hash == -1 ? DICT_FAILED : dict_find(dict, key, hash);
    if (position < 0)
        return position == DICT_FAILED ? -1 : dict_append(dict, key, hash, int_small(1));
    OWNED PyObject *old = Py_NewRef(*dict_value_cell(dict, position));
    bool is_simple = int_is_exact_compact(old); /* so adding runs no code that could move the entry */
    PyObject *count = is_simple ? int_from_int64(int_compact_value(old) + 1) : PyNumber_Add(old, int_small(1));
    if (!count || !is_simple)
        return count ? dict_store(dict, key, hash, count) : -1;
    dict_replace_at(dict, position, count);
    return 0;
}

static int count_in_mapping(PyObject *mapping, PyObject *key)
{
    OWNED PyObject *old = PyObject_VectorcallMethod(NAME(get), (PyObject *[]){mapping, key, int_small(0)}, 3, NULL);
    OWNED PyObject *count = old ? PyNumber_Add(old, int_small(1)) : NULL;
    return count ? PyObject_SetItem(mapping, key, count) : -1;
}

static bool inherits_from_dict(PyObject *mapping, PyObject *method)
{
    return type_lookup(Py_TYPE(mapping), method) == type_lookup(&PyDict_Type, method);
}

#define _collections__count_elements_signature(PARAM, MARK) PARAM(object, mapping) PARAM(object, iterable) MARK(/)
BUILTIN_FUNCTION(_collections, _count_elements, "Add one to the mapping's count for each item.")
{
    bool is_plain = PyDict_Check(args.mapping) && inherits_from_dict(args.mapping, NAME(get)) &&
                    inherits_from_dict(args.mapping, NAME(__setitem__));
    OWNED PyObject *iterator = PyObject_GetIter(args.iterable);
    while (iterator) {
        OWNED PyObject *key = NULL;
        int more = iterator_next(iterator, &key);
        if (more == 0)
            return Py_None;
        if (more < 0 || (is_plain ? count_in_dict(args.mapping, key) : count_in_mapping(args.mapping, key)) < 0)
            break;
    }
    return NULL;
}

static PyMethodDef functions[] = {BUILTIN_ROW(_collections, _count_elements), {0}};

static int populate(PyObject *module)
{
    PyTypeObject *const types[] = {&deque_type,       &deque_iterator_type, &deque_reverse_iterator_type,
                                   &defaultdict_type, &tuple_field_type,    &PyODict_Type};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (PyModule_AddType(module, types[i]) < 0)
            return -1;
    }
    return 0;
}

DEFINE_MODULE(_collections, "The containers of the collections package.", functions, populate);
