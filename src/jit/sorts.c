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

static sort_set sort_of_long_int(PyObject *value)
{
    enum { BASE_DIGIT = 1 << (64 - 2 * PyLong_SHIFT) };
    const digit *digits = int_digits(value);
    if (int_tag(value) != 3 * (uintptr_t)INT_TAG_DIGIT || digits[2] > BASE_DIGIT)
        return SEEN_BIG_INT;
    return digits[2] < BASE_DIGIT ? SEEN_WORD : digits[0] || digits[1] ? SEEN_BIG_INT : SEEN_WORD_BASE;
}

sort_set profile_sort_of(PyObject *value)
{
    const PyTypeObject *type = Py_TYPE(value);
    if (type == &PyLong_Type)
        return int_digit_count(value) > 2 ? sort_of_long_int(value) : int_is_negative(value) ? SEEN_INTS : SEEN_INT;
    if (type == &PyUnicode_Type)
        return PyUnicode_IS_COMPACT_ASCII(value) ? SEEN_ASCII : SEEN_WIDE_STR;
    if (type == &PyRange_Type)
        return ((range_object *)value)->big_length ? SEEN_OTHER : SEEN_RANGE;
    if (type == array_type) {
        static const char codes[] = ARRAY_SORT_CODES;
        const char *found = strchr(codes, ((array_object *)value)->typecode);
        return found ? SEEN_DOUBLES << (found - codes) : SEEN_OTHER;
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
    return type == &PyLong_Type       ? SEEN_ANY_INT
           : type == &PyUnicode_Type  ? SEEN_STR
           : type == &PyRange_Type    ? SEEN_RANGE
           : type == Py_TYPE(Py_None) ? SEEN_NONE
           : type == array_type       ? SEEN_ARRAYS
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
