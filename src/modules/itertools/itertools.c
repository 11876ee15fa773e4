/* modules/itertools/itertools.c: the itertools module, with the tools that pass items straight on.
 *
 * Taking an item can run code that comes back into the same tool, so a source that may be dropped is held meanwhile.
 */
#include "modules/itertools/itertools.h"

#include "modules/define.h"
#include "types/exception/exception.h"
#include "types/sequence.h"

/* The state of any tool in this file. Each says what it keeps where. */
typedef struct {
    PyObject_HEAD
    PyObject *source, *other, *kept;
    Py_ssize_t position, next, stop, step;
} tool;
HOLDER_SLOTS(tool, tool, source, kept)

ALWAYS_INLINE tool *as_tool(PyObject *self) { return (tool *)self; }

/* A tool whose `source` iterates over `iterable`, unless that is NULL. */
static PyObject *tool_new(PyTypeObject *type, PyObject *iterable, PyObject *other, PyObject *kept)
{
    OWNED PyObject *source = iterable ? PyObject_GetIter(iterable) : NULL;
    tool *self = iterable && !source ? NULL : tool_alloc(type);
    if (self) {
        self->source = ref_take(&source);
        self->other = Py_XNewRef(other);
        self->kept = Py_XNewRef(kept);
    }
    return (PyObject *)self;
}

/* Steps an iterator that may be dropped meanwhile, or has been. */
ALWAYS_INLINE PyObject *step_holding(PyObject *iterator)
{
    PyObject *item = iterator ? iterator_try_inline(iterator) : NULL;
    if (item || !iterator || stack_check(" while iterating") < 0)
        return item;
    OWNED PyObject *held = Py_NewRef(iterator);
    return iterator_step(held);
}

static PyObject *unless_none(PyObject *object) { return object == Py_None ? NULL : object; }

/* accumulate: `other` is the function and `kept` the total, which is still to be given out if `position` is set. */

#define accumulate_new_signature(PARAM, MARK) \
    PARAM(object, iterable) PARAM(object, func, None) MARK(*) PARAM(object, initial, None)
BUILTIN_NEW(accumulate, "Running totals, or the running results of func.")
{
    PyObject *self = tool_new(type, args.iterable, unless_none(args.func), unless_none(args.initial));
    if (self)
        as_tool(self)->position = args.initial != Py_None;
    return self;
}

static PyObject *accumulate_next(PyObject *iterator)
{
    tool *self = as_tool(iterator);
    if (self->position) {
        self->position = 0;
        return Py_NewRef(self->kept);
    }
    OWNED PyObject *item = iterator_step_inner(self->source);
    OWNED PyObject *before = Py_XNewRef(self->kept);
    if (item && before)
        Py_SETREF(item, self->other ? call_vector(self->other, (PyObject *[]){before, item}, 2, NULL)
                                    : PyNumber_Add(before, item));
    if (item)
        Py_XSETREF(self->kept, Py_NewRef(item));
    return ref_take(&item);
}

/* batched: `step` is the size of a batch, and `stop` is set if a short one is an error. */

#define batched_new_signature(PARAM, MARK) PARAM(object, iterable) PARAM(ssize, n) MARK(*) PARAM(truth, strict, False)
BUILTIN_NEW(batched, "Tuples of n items each; the last may be shorter unless strict.\n\n>>> list(batched(range(5), "
                     "2))\n[(0, 1), (2, 3), (4,)]")
{
    PyObject *self = args.n < 1 ? PyErr_Format(PyExc_ValueError, "n must be at least one")
                                : tool_new(type, args.iterable, NULL, NULL);
    if (self) {
        as_tool(self)->step = args.n;
        as_tool(self)->stop = args.strict;
    }
    return self;
}

static PyObject *batched_next(PyObject *iterator)
{
    tool *self = as_tool(iterator);
    enum { FIRST_ROOM = 1024 }; /* a batch may be far shorter than is allowed */
    OWNED PyObject *source = Py_XNewRef(self->source);
    OWNED PyObject *batch =
        source && stack_check(" while iterating") == 0 ? PyTuple_New(Py_MIN(self->step, FIRST_ROOM)) : NULL;
    if (!batch)
        return NULL;
    Py_ssize_t count = 0;
    int status = 1;
    for (PyObject *item; count < self->step && (status = iterator_next_inline(source, &item)) > 0;) {
        PyTuple_SET_ITEM(batch, count++, item);
        if (UNLIKELY(count == Py_SIZE(batch) && count < self->step) &&
            _PyTuple_Resize(&batch, Py_MIN(self->step, 2 * count)) < 0)
            return NULL;
    }
    if (status == 0 && count && self->stop)
        status = error_format(PyExc_ValueError, "batched(): incomplete batch");
    if (status >= 0 && count)
        return status || _PyTuple_Resize(&batch, count) == 0 ? ref_take(&batch) : NULL;
    Py_CLEAR(self->source);
    return NULL;
}

/* chain: `source` gives the iterables, and `other` runs through the current one. A list or a tuple needs no iterator:
 * it is `kept`, and read at `position`. */

static const char chain_doc[] = "chain(*iterables)\n--\n\nThe items of each iterable in turn.";

static PyObject *chain_construct(PyObject *type, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)
{
    if (kwnames && Py_SIZE(kwnames) && ((PyTypeObject *)type)->tp_init == PyBaseObject_Type.tp_init)
        return PyErr_Format(PyExc_TypeError, "chain() takes no keyword arguments");
    OWNED PyObject *iterables = tuple_from_array(argv, argc);
    return iterables ? tool_new((PyTypeObject *)type, iterables, NULL, NULL) : NULL;
}
BUILTIN_NEW_RAW(chain, chain_construct)

BUILTIN_CLASSMETHOD_O(chain, from_iterable, iterable, "Chain the iterables that one iterable gives.")
{
    return tool_new((PyTypeObject *)self, iterable, NULL, NULL);
}

ALWAYS_INLINE PyObject *chain_read_kept(tool *self)
{
    return self->kept && self->position < Py_SIZE(self->kept)
               ? Py_NewRef(PySequence_Fast_ITEMS(self->kept)[self->position++])
               : NULL;
}

NOINLINE static PyObject *chain_step(tool *self)
{
    for (;;) {
        PyObject *item = chain_read_kept(self) ?: step_holding(self->other);
        if (LIKELY(item) || iterator_ended() < 0 || poll_signals() < 0)
            return item;
        Py_CLEAR(self->other);
        Py_CLEAR(self->kept);
        OWNED PyObject *iterable = step_holding(self->source);
        if (iterable && (PyList_CheckExact(iterable) || PyTuple_CheckExact(iterable))) {
            self->position = 0;
            Py_XSETREF(self->kept, ref_take(&iterable));
            continue;
        }
        PyObject *inner = iterable ? PyObject_GetIter(iterable) : NULL;
        if (!inner) {
            Py_CLEAR(self->source);
            return NULL;
        }
        Py_XSETREF(self->other, inner);
    }
}

static PyObject *chain_next(PyObject *iterator)
{
    tool *self = as_tool(iterator);
    return (self->other ? iterator_try_inline(self->other) : chain_read_kept(self)) ?: chain_step(self);
}

/* compress: `other` runs through the selectors. */

#define compress_new_signature(PARAM, MARK) PARAM(object, data) PARAM(object, selectors)
BUILTIN_NEW(compress, "The items whose selectors are true.")
{
    OWNED PyObject *self = tool_new(type, args.data, NULL, NULL);
    return self && (as_tool(self)->other = PyObject_GetIter(args.selectors)) ? ref_take(&self) : NULL;
}

static PyObject *compress_next(PyObject *self)
{
    while (poll_signals() == 0) {
        OWNED PyObject *item = iterator_step_inner(as_tool(self)->source);
        OWNED PyObject *selector = item ? iterator_step_inner(as_tool(self)->other) : NULL;
        int truth = selector ? object_truth(selector) : -1;
        if (truth)
            return truth < 0 ? NULL : ref_take(&item);
    }
    return NULL;
}

/* count: `other` is the step. The next value is `kept`, or `position` while that is NULL. */

#define count_new_signature(PARAM, MARK) PARAM(object, start, 0, int_small(0)) PARAM(object, step, 1, int_small(1))
BUILTIN_NEW(count, "Evenly spaced numbers, without end.")
{
    if (!PyNumber_Check(args.start) || !PyNumber_Check(args.step))
        return PyErr_Format(PyExc_TypeError, "a number is required");
    int64_t start, step;
    bool in_words = PyLong_Check(args.start) && PyLong_Check(args.step) && int_to_int64(args.start, &start) &&
                    int_to_int64(args.step, &step) &&
                    (step == 1 || (PyLong_CheckExact(args.start) && PyLong_CheckExact(args.step)));
    PyObject *self = tool_new(type, NULL, args.step, in_words ? NULL : args.start);
    if (self && in_words) {
        as_tool(self)->position = start;
        as_tool(self)->step = step;
    }
    return self;
}

static PyObject *count_value(tool *self) { return self->kept ? Py_NewRef(self->kept) : int_from_int64(self->position); }

static PyObject *count_next(PyObject *iterator)
{
    tool *self = as_tool(iterator);
    Py_ssize_t following, position = self->position;
    if (LIKELY(!self->kept && !__builtin_add_overflow(self->position, self->step, &following))) {
        self->position = following;
        return int_from_int64(position);
    }
    OWNED PyObject *value = count_value(self);
    PyObject *sum = value ? PyNumber_Add(value, self->other) : NULL;
    if (sum)
        Py_XSETREF(self->kept, sum);
    return sum ? ref_take(&value) : NULL;
}

static PyObject *count_repr(PyObject *self)
{
    OWNED PyObject *value = count_value(as_tool(self));
    PyObject *step = as_tool(self)->other;
    bool by_one = PyLong_Check(step) && int_compare(step, int_small(1)) == 0;
    return value ? PyUnicode_FromFormat(by_one ? "%s(%R)" : "%s(%R, %R)", _PyType_Name(Py_TYPE(self)), value, step)
                 : NULL;
}

/* cycle: `kept` lists the items seen, and `position` goes round it once the source has ended. */

#define ONE_ITERABLE(PARAM, MARK) PARAM(object, iterable) MARK(/)
#define cycle_new_signature ONE_ITERABLE
BUILTIN_NEW(cycle, "The items, over and over.")
{
    OWNED PyObject *seen = PyList_New(0);
    return seen ? tool_new(type, args.iterable, NULL, seen) : NULL;
}

static PyObject *cycle_next(PyObject *iterator)
{
    tool *self = as_tool(iterator);
    if (self->source) {
        OWNED PyObject *item = step_holding(self->source);
        if (item || iterator_ended() < 0)
            return item && PyList_Append(self->kept, item) == 0 ? ref_take(&item) : NULL;
        Py_CLEAR(self->source);
    }
    if (self->position >= Py_SIZE(self->kept))
        self->position = 0;
    return Py_SIZE(self->kept) ? Py_NewRef(PyList_GET_ITEM(self->kept, self->position++)) : NULL;
}

/* dropwhile, takewhile and filterfalse */

HOLDER_SLOTS(filter, filter_object, function, iterator)

#define dropwhile_new_signature(PARAM, MARK) PARAM(object, predicate) PARAM(object, iterable) MARK(/)
BUILTIN_NEW(dropwhile, "The items from the first that the predicate refuses.")
{
    return filter_object_new(type, args.predicate, args.iterable);
}

static PyObject *dropwhile_next(PyObject *iterator)
{
    filter_object *self = (filter_object *)iterator;
    while (poll_signals() == 0) {
        OWNED PyObject *item = iterator_step_inner(self->iterator);
        int drop = !item ? -1 : self->passed ? 0 : predicate_holds(self->function, item);
        self->passed |= drop == 0;
        if (drop <= 0)
            return drop < 0 ? NULL : ref_take(&item);
    }
    return NULL;
}

#define takewhile_new_signature dropwhile_new_signature
BUILTIN_NEW(takewhile, "The items before the first that the predicate refuses.")
{
    return filter_object_new(type, args.predicate, args.iterable);
}

static PyObject *takewhile_next(PyObject *iterator)
{
    filter_object *self = (filter_object *)iterator;
    OWNED PyObject *item = self->passed ? NULL : iterator_step_inner(self->iterator);
    int take = item ? predicate_holds(self->function, item) : -1;
    self->passed |= take == 0;
    return take > 0 ? ref_take(&item) : NULL;
}

#define filterfalse_new_signature(PARAM, MARK) PARAM(object, function) PARAM(object, iterable) MARK(/)
BUILTIN_NEW(filterfalse, "The items that the function refuses, or the false ones if it is None.")
{
    return filter_object_new(type, args.function, args.iterable);
}
static PyObject *filterfalse_next(PyObject *self) { return filter_object_next(self, false); }

/* islice: `position` counts the items taken, `next` is the index of the next one wanted, and `stop` is -1 for none. */

static const char islice_doc[] =
    "islice(iterable, stop) or islice(iterable, start, stop[, step]): the items that a slice would pick.";

/* A count from 0 up, `fallback` for None, or -2 for anything else. */
static Py_ssize_t islice_bound(PyObject *given, Py_ssize_t fallback)
{
    if (!given || given == Py_None)
        return fallback;
    Py_ssize_t value = PyNumber_AsSsize_t(given, PyExc_OverflowError);
    return value >= 0 ? value : (PyErr_Clear(), -2);
}

#define islice_new_signature(PARAM, MARK) \
    PARAM(object, iterable) PARAM(object, first) PARAM(object, stop, ABSENT) PARAM(object, step, ABSENT) MARK(/)
#define islice_doc islice_unused_doc
BUILTIN_NEW(islice, "")
{
    Py_ssize_t start = islice_bound(args.stop ? args.first : NULL, 0),
               stop = islice_bound(args.stop ? args.stop : args.first, -1);
    if (stop < -1 || start < 0)
        return PyErr_Format(PyExc_ValueError, "%s for islice() must be None or an integer: 0 <= x <= sys.maxsize.",
                            stop < -1 ? "Stop argument" : "Indices");
    Py_ssize_t step = islice_bound(args.step, 1);
    PyObject *self = step < 1 ? PyErr_Format(PyExc_ValueError, "Step for islice() must be a positive integer or None.")
                              : tool_new(type, args.iterable, NULL, NULL);
    if (self) {
        as_tool(self)->next = start;
        as_tool(self)->stop = stop;
        as_tool(self)->step = step;
    }
    return self;
}
#undef islice_doc

static PyObject *islice_next(PyObject *iterator)
{
    tool *self = as_tool(iterator);
    while (self->position < self->next || (size_t)self->position < (size_t)self->stop) {
        if (poll_signals() < 0)
            return NULL;
        PyObject *item = step_holding(self->source);
        if (!item)
            break;
        if (self->position++ >= self->next) {
            self->next =
                (Py_ssize_t)Py_MIN((size_t)self->next + self->step, Py_MIN((size_t)self->stop, (size_t)PY_SSIZE_T_MAX));
            return item;
        }
        Py_DECREF(item);
    }
    Py_CLEAR(self->source);
    return NULL;
}

/* pairwise: `other` is the item before, and `kept` the pair last given. */

#define pairwise_new_signature ONE_ITERABLE
BUILTIN_NEW(pairwise, "Each item paired with the next.") { return tool_new(type, args.iterable, NULL, NULL); }

static PyObject *pairwise_next(PyObject *iterator)
{
    tool *self = as_tool(iterator);
    if (!self->other) {
        PyObject *first = step_holding(self->source);
        Py_XSETREF(self->other, first);
    }
    OWNED PyObject *before = Py_XNewRef(self->other);
    PyObject *item = before ? step_holding(self->source) : NULL;
    if (!item) {
        Py_CLEAR(self->source);
        Py_CLEAR(self->other);
        return NULL;
    }
    Py_XSETREF(self->other, Py_NewRef(item));
    return iterator_result_tuple(&self->kept, (PyObject *[]){ref_take(&before), item}, 2);
}

/* repeat: `kept` is the object, and `stop` counts the repeats left, or is -1. */

#define repeat_new_signature(PARAM, MARK) PARAM(object, object) PARAM(object, times, ABSENT)
BUILTIN_NEW(repeat, "The object so many times, or without end.")
{
    Py_ssize_t times = -1;
    if (args.times && arg_convert_ssize(args.times, &times, (arg_place){0}) < 0)
        return NULL;
    PyObject *self = tool_new(type, NULL, NULL, args.object);
    if (self)
        as_tool(self)->stop = args.times ? Py_MAX(times, 0) : -1;
    return self;
}

static PyObject *repeat_next(PyObject *self)
{
    if (as_tool(self)->stop == 0)
        return NULL;
    as_tool(self)->stop -= as_tool(self)->stop > 0;
    return Py_NewRef(as_tool(self)->kept);
}

static PyObject *repeat_repr(PyObject *self)
{
    return PyUnicode_FromFormat(as_tool(self)->stop < 0 ? "%s(%R)" : "%s(%R, %zd)", _PyType_Name(Py_TYPE(self)),
                                as_tool(self)->kept, as_tool(self)->stop);
}

BUILTIN_METHOD_NOARGS(repeat, __length_hint__, "Count the repeats that are left.")
{
    return as_tool(self)->stop < 0 ? PyErr_Format(PyExc_TypeError, "len() of unsized object")
                                   : int_from_int64(as_tool(self)->stop);
}

/* starmap: `other` is the function. */

#define starmap_new_signature filterfalse_new_signature
BUILTIN_NEW(starmap, "The results of calling the function with each item as its arguments.")
{
    return tool_new(type, args.iterable, args.function, NULL);
}

static PyObject *starmap_next(PyObject *self)
{
    OWNED PyObject *item = iterator_step_inner(as_tool(self)->source);
    OWNED PyObject *arguments = item ? tuple_from_iterable(item) : NULL;
    return arguments ? call_vector(as_tool(self)->other, _PyTuple_ITEMS(arguments), Py_SIZE(arguments), NULL) : NULL;
}

/* zip_longest: `source` is a tuple of iterators, with None for those that have ended, and `position` counts the rest.
 * `other` is the filler, and `kept` the row last given. */

static const char zip_longest_doc[] =
    "zip_longest(*iterables, fillvalue=None)\n--\n\nLike zip, but fills in for the iterables that end early.";

static PyObject *zip_longest_construct(PyObject *type, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)
{
    Py_ssize_t keywords = kwnames ? Py_SIZE(kwnames) : 0;
    if (keywords > 1 || (keywords && !str_equals_ascii(PyTuple_GET_ITEM(kwnames, 0), "fillvalue")))
        return PyErr_Format(PyExc_TypeError, "zip_longest() got an unexpected keyword argument");
    OWNED PyObject *self = tool_new((PyTypeObject *)type, NULL, keywords ? argv[argc] : Py_None, NULL);
    if (!self || !(as_tool(self)->source = iterators_of(argv, argc)))
        return NULL;
    as_tool(self)->position = argc;
    return ref_take(&self);
}
BUILTIN_NEW_RAW(zip_longest, zip_longest_construct)

ALWAYS_INLINE PyObject *zip_longest_row(tool *self, PyObject **row, Py_ssize_t count)
{
#pragma GCC unroll 2
    for (Py_ssize_t at = 0; at < count; at++) {
        PyObject **source = &PyTuple_GET_ITEM(self->source, at);
        if (*source != Py_None && (row[at] = step_holding(*source)))
            continue;
        if (*source != Py_None) {
            self->position = iterator_ended() < 0 ? 0 : self->position - 1;
            Py_SETREF(*source, Py_None);
        }
        if (self->position <= 0 || error_occurred())
            return refs_release(row, at), NULL;
        row[at] = Py_NewRef(self->other);
    }
    return iterator_result_tuple(&self->kept, row, count);
}

static PyObject *zip_longest_next(PyObject *iterator)
{
    tool *self = as_tool(iterator);
    Py_ssize_t count = self->position > 0 ? Py_SIZE(self->source) : 0;
    if (LIKELY(count == 2))
        return zip_longest_row(self, (PyObject *[2]){0}, 2);
    SCRATCH_REFS(row, count);
    return count && row.items ? zip_longest_row(self, row.items, count) : NULL;
}

/* The module. */

static PyTypeObject types[] = {
    {TOOL_SLOTS(accumulate, tool, tool)},
    {TOOL_SLOTS(batched, tool, tool)},
    {TOOL_SLOTS(chain, tool, tool),
     .tp_methods = (PyMethodDef[]){BUILTIN_ROW(chain, from_iterable), CLASS_GETITEM_ROW, {0}}},
    {TOOL_SLOTS(compress, tool, tool)},
    {TOOL_SLOTS(count, tool, tool), .tp_repr = count_repr},
    {TOOL_SLOTS(cycle, tool, tool)},
    {TOOL_SLOTS(dropwhile, filter_object, filter)},
    {TOOL_SLOTS(filterfalse, filter_object, filter)},
    {TOOL_SLOTS(islice, tool, tool)},
    {TOOL_SLOTS(pairwise, tool, tool)},
    {TOOL_SLOTS(repeat, tool, tool), .tp_repr = repeat_repr,
     .tp_methods = (PyMethodDef[]){BUILTIN_ROW(repeat, __length_hint__), {0}}},
    {TOOL_SLOTS(starmap, tool, tool)},
    {TOOL_SLOTS(takewhile, filter_object, filter)},
    {TOOL_SLOTS(zip_longest, tool, tool)},
};

static int add_types(PyObject *module, PyTypeObject *const *list)
{
    while (*list && PyModule_AddType(module, *list) == 0)
        list++;
    return *list ? -1 : 0;
}

static int itertools_exec(PyObject *module)
{
    for (size_t at = 0; at < COUNT_OF(types); at++) {
        if (PyModule_AddType(module, &types[at]) < 0)
            return -1;
    }
    return add_types(module, itertools_combinatoric_types) < 0 ? -1 : add_types(module, itertools_buffering_types);
}

DEFINE_MODULE(itertools, "Building blocks for iterators.", itertools_functions, itertools_exec);
