/* gc/cycles.c: finds unreachable cycles by trial deletion, finalizes them and breaks them.
 *
 * Each candidate counts the references that it gets from other candidates. One that has more than those is held
 * from outside, and so is all that it reaches; the rest is garbage. All but a young collection first set aside what the
 * modules and the running calls reach, which takes one pass instead of two.
 *
 * Invariants:
 *  - That count is kept in the upper half of the object's count word, which is zero at all other times. No code but
 *    tp_traverse runs meanwhile.
 *  - Any subset of the tracked objects is a valid set of candidates, so running out of memory only finds less.
 */
#include "gc/cycles.h"

#include "model/type.h"
#include "state/upcalls.h"
#include "types/dict/dict.h"
#include "types/weakref.h"

static uint32_t *inner_count(PyObject *object) { return (uint32_t *)object + 1; }

static uint8_t with_generation(uint8_t mark, int generation) { return (mark & ~MARK_GENERATION) | generation; }

static void set_generation(PyObject *object, int generation)
{
    heap_set_mark(object, with_generation(heap_mark(object), generation));
}

/* For any object. One in the pages is not even read. */
ALWAYS_INLINE bool is_candidate(PyObject *object)
{
    if (LIKELY(heap_owns(object)))
        return (*heap_mark_of(object) & MARK_GENERATION) == MARK_CANDIDATE;
    return !_Py_IsImmortal(object) && PyType_IS_GC(Py_TYPE(object)) &&
           (heap_foreign_mark(object) & MARK_GENERATION) == MARK_CANDIDATE;
}

typedef struct {
    object_vector *objects;
    bool complete;
} gathering;

static void gather_one(void *object, uint8_t *mark, void *context)
{
    gathering *state = context;
    if (Py_REFCNT(object) && !vector_push(state->objects, object))
        state->complete = false;
}

bool gc_gather(int youngest, int oldest, object_vector *objects)
{
    gathering state = {objects, true};
    heap_each_marked(youngest, oldest, gather_one, &state);
    return state.complete;
}

static void count_one(void *object, uint8_t *mark, void *count) { ++*(Py_ssize_t *)count; }

Py_ssize_t gc_count(int mark)
{
    Py_ssize_t count = 0;
    heap_each_marked(mark, mark, count_one, &count);
    return count;
}

static void move_one(void *object, uint8_t *mark, void *generation)
{
    *mark = with_generation(*mark, *(int *)generation);
}

void gc_move_generations(int youngest, int oldest, int generation)
{
    heap_each_marked(youngest, oldest, move_one, &generation);
}

static void nominate(void *object, uint8_t *mark, void *candidates)
{
    if (vector_push((object_vector *)candidates, object))
        *mark = with_generation(*mark, MARK_CANDIDATE);
}

/* Traversing. The commonest types are walked inline, with no call for each reference. */

ALWAYS_INLINE void visit_span(PyObject **first, PyObject **end, visitproc visit, void *context)
{
    for (; first < end; first++) {
        if (*first)
            visit(*first, context);
    }
}

/* The collector's visitors never stop a traversal. */
ALWAYS_INLINE void traverse(PyObject *object, visitproc visit, void *context)
{
    PyTypeObject *type = Py_TYPE(object);
    PyObject **first, **end;
    if (type == &PyTuple_Type || type == &PyList_Type) {
        first = type == &PyTuple_Type ? _PyTuple_ITEMS(object) : ((PyListObject *)object)->ob_item;
        end = first ? first + Py_SIZE(object) : NULL;
    } else if (type == &PyDict_Type && ((PyDictObject *)object)->ma_table) {
        dict_table *table = ((PyDictObject *)object)->ma_table;
        size_t stride = table->kind == DICT_KEYS_ANY ? 1 : 2;
        first = &table->entries[table->first].value - (stride == 1);
        for (end = &table->entries[table->end].key; first < end; first += stride) {
            if (LIKELY(*first))
                visit(*first, context);
        }
        return;
    } else if (type == &PyFunction_Type) {
        PyFunctionObject *function = (PyFunctionObject *)object;
        visit_span(&function->func_globals, &function->func_weakreflist, visit, context);
        first = &function->func_weakreflist + 1;
        end = &function->func_typeparams + 1;
    } else if ((type->_tp_traits & TYPE_IS_PLAIN) && (type->tp_flags & Py_TPFLAGS_MANAGED_DICT) &&
               instance_shape(object)) {
        visit((PyObject *)type, context);
        first = (PyObject **)(object + 1);
        end = instance_slots(object) + instance_shape(object)->count;
    } else {
        type->tp_traverse(object, visit, context);
        return;
    }
    visit_span(first, end, visit, context);
}

ALWAYS_INLINE int count_reference(PyObject *object, void *unused)
{
    static uint32_t elsewhere; /* whether an object is a candidate is too hard to predict to branch on */
    ++*(is_candidate(object) ? inner_count(object) : &elsewhere);
    return 0;
}

typedef struct {
    PyObject **bottom, **top; /* of a stack with room for every candidate */
    int promoted;
} search;

ALWAYS_INLINE int reach(PyObject *object, void *context)
{
    if (is_candidate(object)) {
        search *state = context;
        set_generation(object, state->promoted);
        __builtin_prefetch(object);
        *state->top++ = object;
    }
    return 0;
}

/* A finished tuple of objects that can never be in a cycle need not be looked at again. */
static bool is_atomic_tuple(PyObject *object)
{
    if (!PyTuple_CheckExact(object))
        return false;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(object); i++) {
        PyObject *item = PyTuple_GET_ITEM(object, i);
        if (!item ||
            (PyType_IS_GC(Py_TYPE(item)) && PyObject_IS_GC(item) && (!PyTuple_CheckExact(item) || gc_is_tracked(item))))
            return false;
    }
    return true;
}

/* An object with the old kind of finalizer is never garbage. */
static bool is_held_from_outside(PyObject *object, uint32_t own_references)
{
    return object->ob_refcnt != *inner_count(object) + own_references || Py_TYPE(object)->tp_del;
}

/* Promotes all that the objects on the stack reach. */
static void spread(search *outer, bool is_counted)
{
    search state = *outer;
    while (state.top > state.bottom) {
        PyObject *object = *--state.top;
        if (is_counted)
            *inner_count(object) = 0;
        if (!is_counted && is_atomic_tuple(object))
            gc_untrack(object);
        else
            traverse(object, reach, &state);
    }
    outer->top = state.bottom;
}

static void promote_from_roots(search *state)
{
    if (runtime_modules())
        reach(runtime_modules(), state);
    vm_visit_variables(reach, state);
    spread(state, false);
}

/* Promotes the candidates that are reachable, and leaves only the others in the vector, still marked as candidates.
 * The collector itself holds `own_references` to each, which it gives up for those that it promotes. */
static void keep_unreachable(object_vector *candidates, int promoted, uint32_t own_references, bool from_roots)
{
    enum { LOOKAHEAD = 8 };
    PyObject **stack = malloc((candidates->count + 1) * sizeof(PyObject *));
    search state = {stack, stack, promoted};
    if (from_roots && stack) {
        promote_from_roots(&state);
        size_t kept = 0;
        VECTOR_EACH(each, candidates) {
            candidates->items[kept] = *each;
            kept += is_candidate(*each);
        }
        candidates->count = kept;
    }
    VECTOR_EACH(each, candidates) {
        PyObject *object = *each;
        __builtin_prefetch(each[each + LOOKAHEAD < each_end ? LOOKAHEAD : 0]);
        if (UNLIKELY(!stack || !object->ob_refcnt || _Py_IsImmortal(object))) {
            if (is_candidate(object))
                *inner_count(object) = 0;
            set_generation(object, promoted);
        } else if (is_atomic_tuple(object)) {
            *inner_count(object) = 0;
            gc_untrack(object);
        } else {
            traverse(object, count_reference, NULL);
        }
    }
    VECTOR_EACH(each, candidates) {
        if (is_candidate(*each) && is_held_from_outside(*each, own_references)) {
            reach(*each, &state);
            spread(&state, true);
        }
    }
    free(stack);
    size_t kept = 0;
    VECTOR_EACH(each, candidates) {
        if (is_candidate(*each)) {
            *inner_count(*each) = 0;
            candidates->items[kept++] = *each;
        } else if (own_references) {
            Py_SET_REFCNT(*each, Py_REFCNT(*each) - own_references);
        }
    }
    candidates->count = kept;
}

/* Clears the weak references to garbage and from it. Those that are alive and have a callback go into `callbacks`.
 * While `callbacks` is given, finalizers are still to run, and classes must stay known to their bases. */
static void detach_weak_references(const object_vector *garbage, object_vector *callbacks)
{
    VECTOR_EACH(each, garbage) {
        if (PyWeakref_Check(*each) && (!callbacks || ((PyWeakReference *)*each)->wr_callback))
            weakref_detach((PyWeakReference *)*each);
        if (!callbacks && PyType_Check(*each))
            ((PyTypeObject *)*each)->_tp_traits |= TYPE_IS_GARBAGE;
        PyWeakReference **list = weakref_list_of(*each);
        for (PyWeakReference *reference = list ? *list : NULL, *next; reference; reference = next) {
            next = reference->wr_next;
            if (callbacks && !reference->wr_callback && PyType_Check(*each))
                continue;
            weakref_detach(reference);
            if (callbacks && reference->wr_callback && Py_REFCNT(reference) && !is_candidate((PyObject *)reference) &&
                vector_push(callbacks, (PyObject *)reference))
                Py_INCREF(reference);
        }
    }
}

/* The order of the heap is arbitrary, and a file or connection closed before an object that writes to it would lose
 * data. So finalizers run in turns. */
static int finalizing_turn(PyTypeObject *type)
{
    enum { AFTER_STREAMS = 5 };
    for (PyTypeObject *base = type; base; base = base->tp_base) {
        if (base->_tp_traits & TYPE_CLOSES_LAST)
            return AFTER_STREAMS;
    }
    return io_closing_turn(type);
}

/* Runs weak reference callbacks and finalizers, and says whether there were any. */
static bool finalize(const object_vector *garbage, int promoted)
{
    object_vector callbacks = {0};
    detach_weak_references(garbage, &callbacks);
    VECTOR_EACH(each, garbage) {
        Py_INCREF(*each);
        set_generation(*each, promoted);
    }
    bool any = callbacks.count;
    VECTOR_EACH(each, &callbacks) {
        weakref_run_callback((PyWeakReference *)*each);
        Py_DECREF(*each);
    }
    vector_free(&callbacks);
    for (int turn = 0, last = 0; turn <= last; turn++) {
        VECTOR_EACH(each, garbage) {
            if (!Py_TYPE(*each)->tp_finalize || heap_mark(*each) & MARK_FINALIZED)
                continue;
            int due = finalizing_turn(Py_TYPE(*each));
            if (due <= turn)
                PyObject_CallFinalizer(*each);
            last = Py_MAX(last, due);
            any = true;
        }
    }
    return any;
}

/* Drops from `garbage` what the finalizers have made reachable again. */
static void spare_resurrected(object_vector *garbage, int promoted)
{
    /* A finalizer may have left ours as the last reference to something that has left the collector's care. */
    for (size_t i = 0; i < garbage->count;) {
        PyObject *object = garbage->items[i];
        if (gc_is_tracked(object) && !is_atomic_tuple(object)) {
            i++;
            continue;
        }
        garbage->items[i] = vector_pop(garbage);
        Py_DECREF(object);
    }
    VECTOR_EACH(each, garbage)
        set_generation(*each, MARK_CANDIDATE);
    keep_unreachable(garbage, promoted, 1, false);
    VECTOR_EACH(each, garbage)
        set_generation(*each, promoted);
}

static void destroy(PyObject *object)
{
    PyTypeObject *type = Py_TYPE(object);
    if (collector.debug & GC_DEBUG_COLLECTABLE)
        fprintf(stderr, "gc: collectable <%s %p>\n", type->tp_name, (void *)object);
    if (collector.debug & GC_DEBUG_SAVEALL) {
        if (collector.garbage && PyList_Append(collector.garbage, object) < 0)
            PyErr_Clear();
    } else if (type->tp_clear && Py_REFCNT(object) > 1) {
        type->tp_clear(object);
        if (error_occurred())
            PyErr_FormatUnraisable("Exception ignored in tp_clear of %.50s", Py_TYPE(object)->tp_name);
    }
    Py_DECREF(object);
}

gc_outcome gc_free_cycles(int oldest, int promoted)
{
    object_vector objects = {0};
    heap_each_marked(MARK_YOUNG, oldest, nominate, &objects);
    heap_forget_young();
    gc_outcome outcome = {.examined = (Py_ssize_t)objects.count};
    if (!objects.count)
        return outcome;
    keep_unreachable(&objects, promoted, 0, oldest >= MARK_MIDDLE);
    if (finalize(&objects, promoted))
        spare_resurrected(&objects, promoted);
    detach_weak_references(&objects, NULL);
    outcome.collected = (Py_ssize_t)objects.count;
    ptrdiff_t size = heap.in_use;
    VECTOR_EACH(each, &objects)
        destroy(*each);
    outcome.bytes_freed = size - heap.in_use;
    vector_free(&objects);
    return outcome;
}
