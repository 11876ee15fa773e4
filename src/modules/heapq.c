/* modules/heapq.c: the _heapq module, binary heaps in lists.
 *
 * Items move only by swapping, so the list is whole whenever a comparison runs. An item sinks all the way to a leaf
 * and then climbs back, which takes fewer comparisons, and leaves equal items where heapq's Python code does.
 */
#include "modules/define.h"
#include "types/exception/exception.h"
#include "types/list/list.h"
#include "types/sequence.h"

/* Whether `a` belongs strictly nearer the top than `b`. `is_max` is a constant in every caller. */
ALWAYS_INLINE int outranks(PyObject *a, PyObject *b, bool is_max)
{
    return is_max ? items_less(b, a) : items_less(a, b);
}

ALWAYS_INLINE int outranks_at(PyObject *heap, Py_ssize_t a, Py_ssize_t b, bool is_max)
{
    Py_ssize_t size = Py_SIZE(heap);
    int verdict = outranks(PyList_GET_ITEM(heap, a), PyList_GET_ITEM(heap, b), is_max);
    return LIKELY(verdict < 0 || size == Py_SIZE(heap))
               ? verdict
               : error_format(PyExc_RuntimeError, "list changed size during iteration");
}

ALWAYS_INLINE void swap(PyObject *heap, Py_ssize_t a, Py_ssize_t b)
{
    PyObject *item = PyList_GET_ITEM(heap, a);
    PyList_GET_ITEM(heap, a) = PyList_GET_ITEM(heap, b);
    PyList_GET_ITEM(heap, b) = item;
}

ALWAYS_INLINE int climb(PyObject *heap, Py_ssize_t at, Py_ssize_t top, bool is_max)
{
    for (Py_ssize_t parent; at > top; at = parent) {
        parent = (at - 1) >> 1;
        int rises = outranks_at(heap, at, parent, is_max);
        if (rises <= 0)
            return rises;
        swap(heap, at, parent);
    }
    return 0;
}

ALWAYS_INLINE int sink(PyObject *heap, Py_ssize_t top, bool is_max)
{
    Py_ssize_t at = top, size = Py_SIZE(heap);
    for (Py_ssize_t child; (child = 2 * at + 1) < size; at = child) {
        int left_wins = child + 1 < size ? outranks_at(heap, child, child + 1, is_max) : 1;
        if (UNLIKELY(left_wins < 0))
            return -1;
        child += !left_wins;
        swap(heap, at, child);
    }
    return climb(heap, at, top, is_max);
}

static int sink_min(PyObject *heap, Py_ssize_t top) { return sink(heap, top, false); }
static int sink_max(PyObject *heap, Py_ssize_t top) { return sink(heap, top, true); }

static PyObject *refuse_empty(void) { return PyErr_Format(PyExc_IndexError, "index out of range"); }

ALWAYS_INLINE PyObject *push(PyObject *heap, PyObject *item, bool is_max)
{
    return list_append_steal(heap, Py_NewRef(item)) < 0 || climb(heap, Py_SIZE(heap) - 1, 0, is_max) < 0 ? NULL
                                                                                                         : Py_None;
}

ALWAYS_INLINE PyObject *replace(PyObject *heap, PyObject *item, bool is_max)
{
    if (!Py_SIZE(heap))
        return refuse_empty();
    OWNED PyObject *top = PyList_GET_ITEM(heap, 0);
    PyList_GET_ITEM(heap, 0) = Py_NewRef(item);
    return (is_max ? sink_max : sink_min)(heap, 0) < 0 ? NULL : ref_take(&top);
}

ALWAYS_INLINE PyObject *pop(PyObject *heap, bool is_max)
{
    OWNED PyObject *last = Py_SIZE(heap) ? list_pop(heap, -1) : refuse_empty();
    return Py_SIZE(heap) ? replace(heap, last, is_max) : ref_take(&last);
}

ALWAYS_INLINE PyObject *push_and_pop(PyObject *heap, PyObject *item, bool is_max)
{
    int top_leaves = Py_SIZE(heap) ? outranks(PyList_GET_ITEM(heap, 0), item, is_max) : 0;
    return top_leaves < 0 ? NULL : top_leaves ? replace(heap, item, is_max) : Py_NewRef(item);
}

ALWAYS_INLINE PyObject *arrange(PyObject *heap, bool is_max)
{
    for (Py_ssize_t at = Py_SIZE(heap) / 2 - 1; at >= 0; at--) {
        if ((is_max ? sink_max : sink_min)(heap, at) < 0)
            return NULL;
    }
    Py_RETURN_NONE;
}

#define HEAP(PARAM, MARK) PARAM(list, heap) MARK(/)
#define HEAP_AND_ITEM(PARAM, MARK) PARAM(list, heap) PARAM(object, item) MARK(/)

/* Defines the function for a min-heap and its twin for a max-heap. */
#define HEAP_FUNCTIONS(name, parameters, doc, operation, ...)                                          \
    SIGNATURE_FULL(builtin__heapq_##name, parameters, "_heapq", #name, "$module", 0, doc)              \
    {                                                                                                  \
        return operation(__VA_ARGS__, false);                                                          \
    }                                                                                                  \
    SIGNATURE_FULL(builtin__heapq_##name##_max, parameters, "_heapq", #name "_max", "$module", 0, doc) \
    {                                                                                                  \
        return operation(__VA_ARGS__, true);                                                           \
    }

HEAP_FUNCTIONS(heappush, HEAP_AND_ITEM, "Add the item to the heap.", push, args.heap, args.item)
HEAP_FUNCTIONS(heappop, HEAP, "Remove the top item and return it.", pop, args.heap)
HEAP_FUNCTIONS(heapreplace, HEAP_AND_ITEM, "Pop the top item, then push this one.", replace, args.heap, args.item)
HEAP_FUNCTIONS(heappushpop, HEAP_AND_ITEM, "Push the item, then pop the top one.", push_and_pop, args.heap, args.item)
HEAP_FUNCTIONS(heapify, HEAP, "Rearrange the list into a heap.", arrange, args.heap)

#define HEAP_ROWS(name) BUILTIN_ROW(_heapq, name), BUILTIN_ROW(_heapq, name##_max)
static PyMethodDef functions[] = {HEAP_ROWS(heappush),    HEAP_ROWS(heappop), HEAP_ROWS(heapreplace),
                                  HEAP_ROWS(heappushpop), HEAP_ROWS(heapify), {0}};

DEFINE_MODULE(_heapq, "Binary heaps in lists.", functions, NULL);
