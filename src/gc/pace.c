/* gc/pace.c: decides when to collect, and which generations.
 *
 * Collections are paced by growth of the heap, not by counts of allocations. Every pause is a fraction of the heap, so
 * the total cost stays linear in what is allocated, and so does the garbage that waits.
 *
 * Young collections run only while they find garbage. Otherwise objects wait for a middle collection, which has a
 * better chance and examines each of them only once. What imports make goes straight to the old generation, but for a
 * sample, and so does every other batch of a large heap that has had no garbage.
 */
#include "gc/cycles.h"

#include <time.h>

enum {
    BYTES_PER_THRESHOLD_UNIT = 128, /* the default of 2000 allows 256 KB of growth */
    MOST_PATIENCE = 3,              /* doublings of that allowance, after which young collections stop */
    IMPORT_SAMPLE_PERIOD = 24,      /* in allowances */
    SMALLEST_MIDDLE_GROWTH = 2 << 20,
    SMALLEST_FULL_GROWTH = 4 << 20,
    LARGE_HEAP = 32 << 20,
};

gc_state collector = {
    .enabled = true,
    .generations = {{.threshold = 2000}, {.threshold = 10}, {.threshold = 10}},
};

static int patience;
static int imported_batches, fruitless_middles; /* in a row */
static bool young_garbage_seen, old_garbage_seen;
static ptrdiff_t size_after_middle, size_after_full;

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
    if (generation > 0)
        size_after_middle = heap.in_use;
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
    size_after_middle = Py_MIN(size_after_middle, heap.low_water);
    size_after_full = Py_MIN(size_after_full, heap.low_water);
    ptrdiff_t growth = old_garbage_seen ? size_after_full / 3 : size_after_full * 2;
    if (collector.imports && !young_garbage_seen)
        growth += 3 * SMALLEST_FULL_GROWTH;
    if (heap.in_use - size_after_full > growth + SMALLEST_FULL_GROWTH)
        return 2;
    return heap.in_use - size_after_middle >
               Py_MAX(size_after_middle / (fruitless_middles ? 5 : 10), SMALLEST_MIDDLE_GROWTH) ||
           (!patience && collector.generations[1].count > collector.generations[1].threshold);
}

static void promote_unexamined(int oldest, int generation)
{
    gc_move_generations(MARK_YOUNG, oldest, generation);
    heap_forget_young();
    heap.low_water = heap.in_use;
    if (generation == MARK_OLD)
        size_after_middle = heap.in_use;
}

/* Returns true if the collection that is due is not worth its time, and has been dealt with. */
static bool pass_over(int generation)
{
    if (young_garbage_seen || generation == 2)
        return false;
    /* One large block may use up many allowances, and hang from a cycle. */
    bool is_leap = heap.in_use - heap.low_water > 2 * heap.allowance + SMALLEST_MIDDLE_GROWTH;
    if (generation == 0 && collector.imports && !is_leap &&
        (imported_batches += 1 << patience) < IMPORT_SAMPLE_PERIOD) {
        promote_unexamined(MARK_YOUNG, MARK_OLD);
    } else if (generation == 0 && !collector.imports && patience == MOST_PATIENCE) {
        promote_unexamined(MARK_YOUNG, MARK_MIDDLE);
    } else if (generation == 1 && fruitless_middles >= 2 && heap.in_use > LARGE_HEAP && !is_leap) {
        fruitless_middles = 1;
        promote_unexamined(MARK_MIDDLE, MARK_OLD);
    } else {
        imported_batches = 0;
        return false;
    }
    return true;
}

void gc_collect_due(void)
{
    poll_clear(POLL_COLLECT);
    if (!collector.enabled || collector.collecting)
        return;
    int generation = generation_due();
    if (pass_over(generation))
        return;
    ptrdiff_t span = heap.in_use - (generation == 2 ? 0 : generation == 1 ? size_after_middle : heap.low_water);
    gc_outcome outcome = collect(generation);
    bool fruitful = outcome.collected > outcome.examined / 16 || outcome.bytes_freed > span / 4;
    if (generation == 0) {
        young_garbage_seen = fruitful;
        patience = fruitful ? 0 : Py_MIN(patience + 1, MOST_PATIENCE);
    } else {
        /* Garbage that took a middle collection to find has kin that it was too early for. */
        old_garbage_seen = fruitful || (generation == 1 && old_garbage_seen);
        fruitless_middles = fruitful ? 0 : fruitless_middles + 1;
        patience -= fruitful && patience == MOST_PATIENCE;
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
