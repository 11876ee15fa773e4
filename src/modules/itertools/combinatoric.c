/* modules/itertools/combinatoric.c: product, permutations and the two kinds of combinations.
 *
 * Each keeps an array of indices into tuples of items, and differs only in how it advances them.
 */
#include "modules/itertools/itertools.h"

typedef struct {
    PyObject_HEAD
    PyObject *pool;      /* the items; for a product, a tuple of them for each place */
    PyObject *result;    /* the tuple last given, or NULL before the first */
    Py_ssize_t *indices; /* and one word more, which is for the tool's own use */
    Py_ssize_t width;    /* of a result */
    Py_ssize_t index_count;
    bool ended;
} arranger;
HOLDER_SLOTS(references, arranger, pool, result)
#define arranger_traverse references_traverse

static void arranger_dealloc(PyObject *self)
{
    PyMem_Free(((arranger *)self)->indices);
    references_dealloc(self);
}

/* Consumes `pool`, which may be NULL. The indices start at zero, or as 0, 1, 2... if `ascending`. */
static PyObject *arranger_new(PyTypeObject *type, PyObject *pool, Py_ssize_t width, Py_ssize_t index_count,
                              bool ascending)
{
    OWNED PyObject *owned = pool;
    if (pool && width < 0)
        return PyErr_Format(PyExc_ValueError, "r must be non-negative");
    OWNED arranger *self = pool ? tool_alloc(type) : NULL;
    if (!self || !(self->indices = PyMem_Calloc((size_t)index_count + 1, sizeof(Py_ssize_t))))
        return self ? PyErr_NoMemory() : NULL;
    self->pool = ref_take(&owned);
    self->width = width;
    self->index_count = index_count;
    self->ended = ascending && width > Py_SIZE(pool);
    for (Py_ssize_t at = 0; ascending && !self->ended && at < index_count; at++)
        self->indices[at] = at;
    return ref_take(&self);
}

ALWAYS_INLINE PyObject *item_for(const arranger *self, Py_ssize_t at, bool pool_per_place)
{
    return PyTuple_GET_ITEM(pool_per_place ? PyTuple_GET_ITEM(self->pool, at) : self->pool, self->indices[at]);
}

NOINLINE static PyObject *fresh_result(arranger *self, bool pool_per_place)
{
    PyObject *result = tuple_alloc(self->width);
    if (!result)
        return NULL;
    for (Py_ssize_t at = 0; at < self->width; at++)
        PyTuple_SET_ITEM(result, at, Py_NewRef(item_for(self, at, pool_per_place)));
    Py_XSETREF(self->result, Py_NewRef(result));
    return result;
}

/* `advance` moves to the next arrangement, and returns the first place that changed, or -1 at the end. */
ALWAYS_INLINE PyObject *arranger_next(PyObject *iterator, Py_ssize_t advance(const arranger *), bool pool_per_place)
{
    arranger *self = (arranger *)iterator;
    const arranger state = *self;
    PyObject *result = state.result;
    Py_ssize_t changed = state.ended ? -1 : result ? advance(&state) : 0;
    if (changed < 0) {
        self->ended = true;
        return NULL;
    }
    /* A tuple that the collector has let go of is replaced, which keeps calls out of this function. */
    if (UNLIKELY(!result || Py_REFCNT(result) != 1 || !heap_owns(result) || !gc_is_tracked(result)))
        return fresh_result(self, pool_per_place);
    result->ob_refcnt = 2;
    ((PyTupleObject *)result)->ob_hash = -1;
    /* The pool holds every item, so no release here runs any code. */
    for (Py_ssize_t at = changed; at < state.width; at++) {
        PyObject *old = PyTuple_GET_ITEM(result, at);
        PyTuple_SET_ITEM(result, at, Py_NewRef(item_for(&state, at, pool_per_place)));
        if (!_Py_IsImmortal(old))
            old->ob_refcnt--;
    }
    return result;
}

/* product */

static const char product_doc[] =
    "product(*iterables, repeat=1)\n--\n\nEvery tuple with one item from each iterable, as nested loops would give.";

#define PRODUCT_OPTIONS(PARAM, MARK) MARK(*) PARAM(ssize, repeat, 1)
SIGNATURE_PARSER(product_options, PRODUCT_OPTIONS, NULL, "product")

static PyObject *product_construct(PyObject *type, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)
{
    product_options_args options;
    if (product_options_parse(&options, argv + argc, 0, kwnames) < 0)
        return NULL;
    if (options.repeat < 0)
        return PyErr_Format(PyExc_ValueError, "repeat argument cannot be negative");
    Py_ssize_t width;
    if (__builtin_mul_overflow(argc, options.repeat, &width) || width > PY_SSIZE_T_MAX / (Py_ssize_t)sizeof(Py_ssize_t))
        return PyErr_Format(PyExc_OverflowError, "repeat argument too large");
    OWNED PyObject *pools = PyTuple_New(width);
    bool any_empty = false;
    for (Py_ssize_t at = 0; pools && at < width; at++) {
        PyObject *pool = at < argc ? tuple_from_iterable(argv[at]) : Py_NewRef(PyTuple_GET_ITEM(pools, at - argc));
        if (!(PyTuple_GET_ITEM(pools, at) = pool))
            return NULL;
        any_empty |= !Py_SIZE(pool);
    }
    arranger *self = (arranger *)arranger_new((PyTypeObject *)type, ref_take(&pools), width, width, false);
    if (self)
        self->ended = any_empty;
    return (PyObject *)self;
}
BUILTIN_NEW_RAW(product, product_construct)

static Py_ssize_t product_advance(const arranger *self)
{
    Py_ssize_t at = self->width - 1, *indices = self->indices;
    for (PyObject *pools = self->pool; at >= 0 && ++indices[at] == Py_SIZE(PyTuple_GET_ITEM(pools, at)); at--)
        indices[at] = 0;
    return at;
}

static PyObject *product_next(PyObject *self) { return arranger_next(self, product_advance, true); }

/* combinations, in which each index is at least `gap` more than the one before */

ALWAYS_INLINE Py_ssize_t combination_advance(const arranger *self, int gap)
{
    Py_ssize_t at = self->width - 1;
    if (LIKELY(at >= 0 && self->indices[at] < Py_SIZE(self->pool) - 1))
        return self->indices[at]++, at;
    for (Py_ssize_t highest = Py_SIZE(self->pool) - 1; at >= 0 && self->indices[at] == highest; highest -= gap)
        at--;
    if (at < 0)
        return -1;
    for (Py_ssize_t place = at, index = self->indices[at] + 1; place < self->width; place++, index += gap)
        self->indices[place] = index;
    return at;
}

static Py_ssize_t advance_distinct(const arranger *self) { return combination_advance(self, 1); }
static Py_ssize_t advance_repeating(const arranger *self) { return combination_advance(self, 0); }
static PyObject *combinations_next(PyObject *self) { return arranger_next(self, advance_distinct, false); }
static PyObject *combinations_with_replacement_next(PyObject *self)
{
    return arranger_next(self, advance_repeating, false);
}

#define combinations_new_signature(PARAM, MARK) PARAM(object, iterable) PARAM(ssize, r)
BUILTIN_NEW(combinations, "Every way to pick r of the items, in their order.")
{
    return arranger_new(type, tuple_from_iterable(args.iterable), args.r, args.r, true);
}

#define combinations_with_replacement_new_signature combinations_new_signature
BUILTIN_NEW(combinations_with_replacement, "Every way to pick r of the items, in their order, with repeats.")
{
    arranger *self = (arranger *)arranger_new(type, tuple_from_iterable(args.iterable), args.r, args.r, false);
    if (self)
        self->ended = args.r && !Py_SIZE(self->pool);
    return (PyObject *)self;
}

/* permutations: the indices past `width` are those not in use, in ascending order. The word after them all says where
 * the last was taken from, since the next is nearly always its neighbour. */

#define permutations_new_signature(PARAM, MARK) PARAM(object, iterable) PARAM(object, r, None)
BUILTIN_NEW(permutations, "Every way to line up r of the items, or all of them.")
{
    OWNED PyObject *pool = tuple_from_iterable(args.iterable);
    if (!pool || (args.r != Py_None && !PyLong_Check(args.r)))
        return pool ? PyErr_Format(PyExc_TypeError, "Expected int as r") : NULL;
    Py_ssize_t size = Py_SIZE(pool), width = args.r == Py_None ? size : PyLong_AsSsize_t(args.r);
    return width == -1 && error_occurred() ? NULL : arranger_new(type, ref_take(&pool), width, size, true);
}

static Py_ssize_t permutation_advance(const arranger *self)
{
    Py_ssize_t *indices = self->indices, size = self->index_count;
    for (Py_ssize_t at = self->width - 1; at >= 0; at--) {
        /* The indices after `at` ascend. Take the least that is larger, or else join them at the end. */
        Py_ssize_t current = indices[at], other = at + 1;
        if (current < indices[size - 1]) {
            Py_ssize_t high = size - 1, guess = indices[size] + 1;
            if (guess > other && guess <= high && indices[guess - 1] < current && indices[guess] > current)
                other = high = guess;
            while (other < high) {
                Py_ssize_t middle = (other + high) / 2;
                if (indices[middle] < current)
                    other = middle + 1;
                else
                    high = middle;
            }
            indices[at] = indices[other];
            indices[other] = current;
            indices[size] = other;
            return at;
        }
        for (Py_ssize_t carried = current, place = size - 1; place >= at; place--) {
            Py_ssize_t displaced = indices[place];
            indices[place] = carried;
            carried = displaced;
        }
    }
    return -1;
}

static PyObject *permutations_next(PyObject *self) { return arranger_next(self, permutation_advance, false); }

BUILTIN_METHOD_NOARGS(arranger, __sizeof__, "Return the size in memory, in bytes.")
{
    return int_from_int64(Py_TYPE(self)->tp_basicsize + ((arranger *)self)->index_count * sizeof(Py_ssize_t));
}

static PyMethodDef methods[] = {BUILTIN_ROW(arranger, __sizeof__), {0}};

#define ARRANGER_TYPE(name) (&(PyTypeObject){TOOL_SLOTS(name, arranger, arranger), .tp_methods = methods})
PyTypeObject *const itertools_combinatoric_types[] = {
    ARRANGER_TYPE(combinations),
    ARRANGER_TYPE(combinations_with_replacement),
    ARRANGER_TYPE(permutations),
    ARRANGER_TYPE(product),
    NULL,
};
