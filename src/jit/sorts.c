/* jit/sorts.c: the sorts of value, and their types. */
#include "jit/profile.h"
#include "types/array.h"
#include "types/int/int.h"
#include "types/range.h"
#include "types/str/str.h"

static bool is_like_tuple(const PyTypeObject *type)
{
    const PyMappingMethods *own = type->tp_as_mapping, *plain = PyTuple_Type.tp_as_mapping;
    return type->tp_iter == PyTuple_Type.tp_iter && own->mp_subscript == plain->mp_subscript &&
           own->mp_length == plain->mp_length;
}

sort_set profile_sort_of(PyObject *value)
{
    const PyTypeObject *type = Py_TYPE(value);
    if (type == &PyLong_Type)
        return int_digit_count(value) > 2 ? SEEN_BIG_INT : int_is_negative(value) ? SEEN_INTS : SEEN_INT;
    if (type == &PyUnicode_Type)
        return PyUnicode_IS_COMPACT_ASCII(value) ? SEEN_ASCII : SEEN_WIDE_STR;
    if (type == &PyRange_Type)
        return ((range_object *)value)->big_length ? SEEN_OTHER : SEEN_RANGE;
    if (type == array_type) {
        char code = ((array_object *)value)->typecode;
        return code == 'd' ? SEEN_DOUBLES : code == 'i' ? SEEN_INT32S : SEEN_OTHER;
    }
    sort_set sort = type->tp_flags & Py_TPFLAGS_HEAPTYPE ? 0 : sorts_of_type(type);
    return sort                                          ? sort
           : PyDict_Check(value)                         ? SEEN_DICT_SUBCLASS
           : PyTuple_Check(value) && is_like_tuple(type) ? SEEN_TUPLE_SUBCLASS
                                                         : SEEN_OTHER;
}

sort_set sorts_of_type(const PyTypeObject *type)
{
#define X(NAME, its_type)   \
    if (type == (its_type)) \
        return SEEN_##NAME;
    EXACT_SORTS(X)
#undef X
    return type == &PyLong_Type       ? SEEN_INTS | SEEN_BIG_INT
           : type == &PyUnicode_Type  ? SEEN_STR
           : type == &PyRange_Type    ? SEEN_RANGE
           : type == Py_TYPE(Py_None) ? SEEN_NONE
           : type == array_type       ? SEEN_DOUBLES | SEEN_INT32S
                                      : 0;
}

static const PyTypeObject *type_of_sort(int sort)
{
    switch (sort) {
#define X(NAME, type) \
    case SORT_##NAME: return type;
        ALL_SORTS(X)
#undef X
    default: return NULL;
    }
}

const PyTypeObject *type_of_sorts(sort_set sorts)
{
    const PyTypeObject *type = sorts ? type_of_sort(__builtin_ctzll(sorts)) : NULL;
    return type && seen_only(sorts, sorts_of_type(type)) ? type : NULL;
}
