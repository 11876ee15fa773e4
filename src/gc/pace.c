/* gc/pace.c: decides when to collect, and which generations.
 *
 * Collections are paced by growth of the heap, not by counts of allocations. A program that makes no cycles
 * earns longer pauses between collections; one that does is collected sooner. Every pause is a fraction of the
 * heap, so the total cost stays linear in what is allocated.
 *
 * While collections find next to nothing, and while modules are imported, most batches of young objects are promoted
 * unexamined. The samples that are examined notice when garbage appears, and a later collection finds what was missed.
 */
#include "gc/cycles.h"

#include <time.h>

enum {
    BYTES_PER_THRESHOLD_UNIT = 128, /* the default of 2000 allows 256 KB of growth */
    MOST_PATIENCE = 3,              /* doublings of that allowance */
    MOST_UNEXAMINED = 3 << 3,       /* allowances in a row */
    SMALLEST_FULL_GROWTH = 4 << 20,
};

gc_state collector = {
    .enabled = true,
    .generations = {{.threshold = 2000}, {.threshold = 10}, {.threshold = 10}},
};

static int patience;
static int unexamined; /* allowances since the last collection */
static bool young_garbage_seen, old_garbage_seen;
static ptrdiff_t size_after_full;

static void request_collection(void) { poll_request(POLL_COLLECT); }

void gc_set_pace(void)
{
    ptrdiff_t base = (ptrdiff_t)collector.generations[0].threshold * BYTES_PER_THRESHOLD_UNIT;
    heap.on_growth = request_collection;
    heap.allowance = collector.enabled && base > 0 ? (base << patience) + heap.in_use / 256 : PTRDIFF_MAX;
}

static void run_callbacks(const char *phase, int generation, Py_ssize_t collected)
{
    for (Py_ssize_t i = 0; collector.callbacks && i < PyList_GET_SIZE(collector.callbacks); i++) {
        OWNED PyObject *callback = Py_NewRef(PyList_GET_ITEM(collector.callbacks, i));
        OWNED PyObject *name = PyUnicode_FromString(phase);
        OWNED PyObject *info = PyDict_New();
        OWNED PyObject *count = PyLong_FromSsize_t(collected);
        OWNED PyObject *result = NULL;
        if (name && info && count && PyDict_SetItem(info, NAME(generation), PyLong_FromLong(generation)) == 0 &&
            PyDict_SetItem(info, NAME(collected), count) == 0 &&
            PyDict_SetItem(info, NAME(uncollectable), PyLong_FromLong(0)) == 0)
            result = PyObject_CallFunctionObjArgs(callback, name, info, NULL);
        if (!result)
            PyErr_FormatUnraisable("Exception ignored while calling GC callback %R", callback);
    }
}

static gc_outcome collect(int generation)
{
    if (collector.collecting)
        return (gc_outcome){0};
    collector.collecting = true;
    PyObject *raised = PyErr_GetRaisedException();
    run_callbacks("start", generation, 0);
    if (collector.debug & GC_DEBUG_STATS)
        fprintf(stderr,
                "gc: collecting generation %d...\ngc: objects in each generation: %zd %zd %zd\ngc: objects in "
                "permanent generation: %zd\n",
                generation, gc_count(MARK_YOUNG), gc_count(MARK_MIDDLE), gc_count(MARK_OLD), gc_count(MARK_FROZEN));
    clock_t started = collector.debug & GC_DEBUG_STATS ? clock() : 0;

    gc_outcome outcome = gc_free_cycles(MARK_YOUNG + generation, Py_MIN(MARK_MIDDLE + generation, MARK_OLD));

    for (int younger = 0; younger <= generation; younger++)
        collector.generations[younger].count = 0;
    if (generation + 1 < GC_GENERATIONS)
        collector.generations[generation + 1].count++;
    else
        size_after_full = heap.in_use;
    collector.generations[generation].collections++;
    collector.generations[generation].collected += outcome.collected;
    unexamined = 0;
    heap.low_water = heap.in_use;
    poll_clear(POLL_COLLECT);

    if (collector.debug & GC_DEBUG_STATS)
        fprintf(stderr, "gc: done, %zd unreachable, 0 uncollectable, %.4fs elapsed\n", outcome.collected,
                (double)(clock() - started) / CLOCKS_PER_SEC);
    run_callbacks("stop", generation, outcome.collected);
    PyErr_SetRaisedException(raised);
    collector.collecting = false;
    return outcome;
}

Py_ssize_t gc_collect(int generation)
{
    Py_ssize_t collected = collect(generation).collected;
    patience = 0;
    gc_set_pace();
    return collected;
}

static int generation_due(void)
{
    size_after_full = Py_MIN(size_after_full, heap.low_water);
    ptrdiff_t growth = old_garbage_seen ? size_after_full / 2 : size_after_full * 2;
    if (collector.imports && !young_garbage_seen)
        growth += 3 * SMALLEST_FULL_GROWTH;
    if (heap.in_use - size_after_full > growth + SMALLEST_FULL_GROWTH)
        return 2;
    return !patience && collector.generations[1].count > collector.generations[1].threshold;
}

static bool pass_over_young(void)
{
    if (young_garbage_seen || (patience < MOST_PATIENCE && !collector.imports) || unexamined >= MOST_UNEXAMINED)
        return false;
    /* One large block may have used up many allowances. */
    unexamined += (int)Py_MIN((heap.in_use - heap.low_water) / heap.allowance, MOST_UNEXAMINED) << patience;
    gc_move_generations(MARK_YOUNG, MARK_YOUNG, MARK_MIDDLE);
    heap_forget_young();
    heap.low_water = heap.in_use;
    return true;
}

void gc_collect_due(void)
{
    poll_clear(POLL_COLLECT);
    if (!collector.enabled || collector.collecting)
        return;
    int generation = generation_due();
    if (generation == 0 && pass_over_young())
        return;
    gc_outcome outcome = collect(generation);
    bool fruitful = outcome.collected > outcome.examined / 16 ||
                    outcome.bytes_freed > (generation == 2 ? heap.in_use : heap.allowance) / 4;
    if (generation == 2) {
        old_garbage_seen = fruitful;
    } else {
        young_garbage_seen = fruitful;
        patience = fruitful ? 0 : Py_MIN(patience + 1, MOST_PATIENCE);
    }
    gc_set_pace();
}

Py_ssize_t PyGC_Collect(void) { return collector.enabled ? gc_collect(GC_GENERATIONS - 1) : 0; }

static int set_enabled(bool enabled)
{
    bool before = collector.enabled;
    collector.enabled = enabled;
    gc_set_pace();
    return before;
}

int PyGC_Enable(void) { return set_enabled(true); }
int PyGC_Disable(void) { return set_enabled(false); }
int PyGC_IsEnabled(void) { return collector.enabled; }

void PyUnstable_GC_VisitObjects(gcvisitobjects_t callback, void *context)
{
    object_vector objects = {0};
    gc_gather(MARK_YOUNG, MARK_FROZEN, &objects);
    VECTOR_EACH(each, &objects)
        Py_INCREF(*each);
    bool was_enabled = set_enabled(false), go_on = true;
    VECTOR_EACH(each, &objects) {
        go_on = go_on && callback(*each, context);
        Py_DECREF(*each);
    }
    set_enabled(was_enabled);
    vector_free(&objects);
}
