/* modules/bisect.c: the _bisect module, binary search in sorted sequences. */
#include "model/call.h"
#include "modules/define.h"
#include "types/exception/exception.h"
#include "types/sequence.h"

#define SEARCH_SIGNATURE(PARAM, MARK) \
    MARK(/)                           \
    PARAM(object, a)                  \
    PARAM(object, x) PARAM(ssize, lo, 0) PARAM(ssize_or_none, hi, None, -1) MARK(*) PARAM(object, key, None)

/* Where `value` belongs: after any equal items if `to_right`. Returns -1 on failure. */
ALWAYS_INLINE Py_ssize_t search(PyObject *sequence, PyObject *value, Py_ssize_t low, Py_ssize_t high, PyObject *key,
                                bool to_right)
{
    if (low < 0)
        return error_format(PyExc_ValueError, "lo must be non-negative");
    bool is_list = PyList_CheckExact(sequence);
    if (high == -1 && (high = is_list ? Py_SIZE(sequence) : PySequence_Size(sequence)) < 0)
        return -1;
    while (low < high) {
        Py_ssize_t middle = ((size_t)low + high) / 2;
        OWNED PyObject *item = is_list && middle < Py_SIZE(sequence) ? Py_NewRef(PyList_GET_ITEM(sequence, middle))
                                                                     : PySequence_GetItem(sequence, middle);
        if (item && key != Py_None)
            Py_SETREF(item, PyObject_CallOneArg(key, item));
        int less = !item ? -1 : to_right ? items_less(value, item) : items_less(item, value);
        if (less < 0)
            return -1;
        high = less == to_right ? middle : high;
        low = less == to_right ? low : middle + 1;
    }
    return low;
}

static PyObject *locate(PyObject *sequence, PyObject *value, Py_ssize_t low, Py_ssize_t high, PyObject *key,
                        bool to_right)
{
    Py_ssize_t at =
        to_right ? search(sequence, value, low, high, key, true) : search(sequence, value, low, high, key, false);
    return at < 0 ? NULL : int_from_int64(at);
}

static PyObject *insert(PyObject *sequence, PyObject *value, Py_ssize_t low, Py_ssize_t high, PyObject *key,
                        bool to_right)
{
    OWNED PyObject *rank = key == Py_None ? Py_NewRef(value) : PyObject_CallOneArg(key, value);
    OWNED PyObject *index = rank ? locate(sequence, rank, low, high, key, to_right) : NULL;
    if (index && PyList_CheckExact(sequence))
        return PyList_Insert(sequence, PyLong_AsSsize_t(index), value) < 0 ? NULL : Py_None;
    OWNED PyObject *result =
        index ? PyObject_VectorcallMethod(NAME(insert), (PyObject *[]){sequence, index, value}, 3, NULL) : NULL;
    return result ? Py_None : NULL;
}

#define SEARCH_FUNCTION(name, operation, to_right, doc)                                           \
    SIGNATURE_FULL(builtin__bisect_##name, SEARCH_SIGNATURE, "_bisect", #name, "$module", 0, doc) \
    {                                                                                             \
        return operation(args.a, args.x, args.lo, args.hi, args.key, to_right);                   \
    }

SEARCH_FUNCTION(bisect_left, locate, false, "Return where x belongs in sorted a, before any equal items.")
SEARCH_FUNCTION(bisect_right, locate, true, "Return where x belongs in sorted a, after any equal items.")
SEARCH_FUNCTION(insort_left, insert, false, "Insert x into sorted a, before any equal items.")
SEARCH_FUNCTION(insort_right, insert, true, "Insert x into sorted a, after any equal items.")

static PyMethodDef functions[] = {
    BUILTIN_ROW(_bisect, bisect_left),
    BUILTIN_ROW(_bisect, bisect_right),
    BUILTIN_ROW(_bisect, insort_left),
    BUILTIN_ROW(_bisect, insort_right),
    {0},
};

DEFINE_MODULE(_bisect, "Binary search in sorted sequences.", functions, NULL);
