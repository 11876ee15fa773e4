/* modules/tracemalloc.c: the _tracemalloc module, which notes where each block of the heap was allocated.
 *
 * Its tables are on malloc, so it never observes itself. A traceback is stored once, and lives until the traces are
 * cleared.
 */
#include "base/word_map.h"
#include "modules/define.h"
#include "types/exception/exception.h"
#include "vm/frames/frame.h"
#include "vm/vm.h"

enum { MOST_FRAMES = UINT16_MAX };

typedef struct {
    PyObject *filename;
    intptr_t line;
} place;

typedef struct traceback {
    struct traceback *next; /* with the same hash */
    PyObject *shown;        /* borrowed, while a list of traces is being made */
    int count, total;       /* of the frames kept, and of all that there were */
    place places[];         /* the innermost first */
} traceback;

static struct {
    bool tracing, paused;
    int limit;
    traceback *scratch;
    word_map blocks;     /* (address + 1, domain) -> traceback and size */
    word_map tracebacks; /* (1, hash) -> chain */
    size_t current, peak, traceback_bytes;
} traces = {.limit = 1};

static size_t traceback_size(int count) { return sizeof(traceback) + count * sizeof(place); }

static void note_frames(traceback *self)
{
    self->count = self->total = 0;
    for (vm_frame *frame = thread_current->base.current_frame; frame && self->total < MOST_FRAMES;
         frame = frame->previous) {
        int line = self->count < traces.limit ? frame_line(frame) : 0;
        /* A frame that is still making its cells has not begun, so that work is its caller's. */
        if (line < 0 && !self->total)
            continue;
        if (self->count < traces.limit)
            self->places[self->count++] = (place){frame_code(frame)->co_filename, Py_MAX(line, 0)};
        self->total++;
    }
}

static traceback *current_traceback(void)
{
    traceback *made = traces.scratch;
    note_frames(made);
    if (!made->count)
        made->places[made->count++] = (place){STRING("<unknown>"), 0}, made->total = 1;
    size_t hash = made->total, size = traceback_size(made->count);
    for (int i = 0; i < made->count; i++)
        hash = (hash * 1000003 + (uintptr_t)made->places[i].filename) * 1000003 + made->places[i].line;
    word_entry *chain = word_map_add(&traces.tracebacks, 1, hash);
    for (traceback *known = chain ? chain->pointer : NULL; known; known = known->next)
        if (known->total == made->total && known->count == made->count &&
            !memcmp(known->places, made->places, made->count * sizeof(place)))
            return known;
    traceback *kept = chain ? malloc(size) : NULL;
    if (!kept)
        return NULL;
    memcpy(kept, made, size);
    for (int i = 0; i < kept->count; i++)
        Py_INCREF(kept->places[i].filename);
    kept->next = chain->pointer;
    traces.traceback_bytes += size;
    return chain->pointer = kept;
}

static void forget_block(unsigned domain, uintptr_t address)
{
    word_entry *entry = word_map_find(&traces.blocks, address + 1, domain);
    if (entry) {
        traces.current -= entry->number;
        word_map_remove(&traces.blocks, entry);
    }
}

static int note_block(unsigned domain, uintptr_t address, size_t size)
{
    traces.paused = true;
    traceback *where = current_traceback();
    traces.paused = false;
    word_entry *entry = where && address + 1 ? word_map_add(&traces.blocks, address + 1, domain) : NULL;
    if (!entry)
        return -1;
    traces.current += size - entry->number;
    traces.peak = Py_MAX(traces.peak, traces.current);
    entry->pointer = where;
    entry->number = size;
    return 0;
}

static void observe(uintptr_t freed, void *allocated, size_t size)
{
    if (freed)
        forget_block(0, freed);
    if (allocated && !traces.paused)
        note_block(0, (uintptr_t)allocated, size);
}

/* These two may be called without the GIL. */

int PyTraceMalloc_Track(unsigned domain, uintptr_t block, size_t size)
{
    if (!traces.tracing)
        return -2;
    PyGILState_STATE state = PyGILState_Ensure();
    int status = traces.tracing ? note_block(domain, block, size) : -2;
    PyGILState_Release(state);
    return status;
}

int PyTraceMalloc_Untrack(unsigned domain, uintptr_t block)
{
    if (!traces.tracing)
        return -2;
    PyGILState_STATE state = PyGILState_Ensure();
    forget_block(domain, block);
    PyGILState_Release(state);
    return 0;
}

/* Starting and stopping */

static void clear_traces(void)
{
    word_map tracebacks = traces.tracebacks;
    traces.tracebacks = (word_map){0};
    word_map_free(&traces.blocks);
    traces.current = traces.peak = traces.traceback_bytes = 0;
    WORD_MAP_EACH(chain, &tracebacks) {
        for (traceback *each = chain->pointer, *next; each; each = next) {
            for (int i = 0; i < each->count; i++)
                Py_DECREF(each->places[i].filename);
            next = each->next;
            free(each);
        }
    }
    word_map_free(&tracebacks);
}

static void set_tracing(bool on)
{
    traces.tracing = on;
    heap_observe(on ? observe : NULL);
    vm_keep_positions_exact(on);
}

#define tracemalloc_start_signature(PARAM, MARK) PARAM(int, nframe, 1) MARK(/)
BUILTIN_FUNCTION(tracemalloc, start, "Start noting allocations, each with up to nframe frames.")
{
    if (args.nframe < 1 || args.nframe > MOST_FRAMES)
        return PyErr_Format(PyExc_ValueError, "the number of frames must be in range [1; %d]", MOST_FRAMES);
    if (traces.tracing)
        return Py_None;
    if (!(traces.scratch = calloc(1, traceback_size(args.nframe))))
        return PyErr_NoMemory();
    traces.limit = args.nframe;
    set_tracing(true);
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(tracemalloc, stop, "Stop noting allocations, and forget those noted.")
{
    if (traces.tracing) {
        set_tracing(false);
        free(traces.scratch);
        clear_traces();
    }
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(tracemalloc, clear_traces, "Forget the allocations noted so far.")
{
    return clear_traces(), Py_None;
}
BUILTIN_FUNCTION_NOARGS(tracemalloc, reset_peak, "Make the peak the present size.")
{
    return traces.peak = traces.current, Py_None;
}

/* Results */

BUILTIN_FUNCTION_NOARGS(tracemalloc, is_tracing, "Return whether allocations are being noted.")
{
    return bool_from(traces.tracing);
}
BUILTIN_FUNCTION_NOARGS(tracemalloc, get_traceback_limit, "Return the most frames kept for an allocation.")
{
    return PyLong_FromLong(traces.limit);
}

BUILTIN_FUNCTION_NOARGS(tracemalloc, get_traced_memory, "Return the bytes in noted blocks, now and at their peak.")
{
    return Py_BuildValue("nn", traces.current, traces.peak);
}

BUILTIN_FUNCTION_NOARGS(tracemalloc, get_tracemalloc_memory, "Return the bytes that the notes themselves take.")
{
    return PyLong_FromSize_t((traces.blocks.capacity + traces.tracebacks.capacity) * sizeof(word_entry) +
                             traces.traceback_bytes);
}

/* Making results runs no Python code, and with `paused` set it adds no block to the table. */
static PyObject *show_traceback(const traceback *self)
{
    OWNED PyObject *frames = PyTuple_New(self->count);
    for (int i = 0; frames && i < self->count; i++) {
        PyObject *frame = Py_BuildValue("On", self->places[i].filename, self->places[i].line);
        if (!frame)
            return NULL;
        PyTuple_SET_ITEM(frames, i, frame);
    }
    return ref_take(&frames);
}

static PyObject *show_traces(const word_entry *blocks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((traceback *)blocks[i].pointer)->shown = NULL;
    OWNED PyObject *list = PyList_New(count);
    for (size_t i = 0; list && i < count; i++) {
        traceback *where = blocks[i].pointer;
        PyObject *trace =
            Py_BuildValue("nnNi", blocks[i].subkey, blocks[i].number,
                          where->shown = where->shown ? Py_NewRef(where->shown) : show_traceback(where), where->total);
        if (!trace)
            return NULL;
        PyList_SET_ITEM(list, i, trace);
    }
    return ref_take(&list);
}

BUILTIN_FUNCTION_NOARGS(tracemalloc, _get_traces,
                        "Return (domain, size, frames, number of frames) for each noted block.")
{
    /* A copy, since blocks can be freed meanwhile. */
    word_entry *blocks = malloc((traces.blocks.count + 1) * sizeof *blocks), *end = blocks;
    if (!blocks)
        return PyErr_NoMemory();
    WORD_MAP_EACH(entry, &traces.blocks)
        *end++ = *entry;
    traces.paused = true;
    PyObject *list = show_traces(blocks, end - blocks);
    traces.paused = false;
    free(blocks);
    return list;
}

BUILTIN_FUNCTION_O(tracemalloc, _get_object_traceback, obj,
                   "Return the frames in which an object was allocated, or None.")
{
    word_entry *entry = word_map_find(&traces.blocks, (uintptr_t)obj - type_preheader_size(Py_TYPE(obj)) + 1, 0);
    return entry ? show_traceback(entry->pointer) : Py_None;
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(tracemalloc, start),
    BUILTIN_ROW(tracemalloc, stop),
    BUILTIN_ROW(tracemalloc, clear_traces),
    BUILTIN_ROW(tracemalloc, reset_peak),
    BUILTIN_ROW(tracemalloc, is_tracing),
    BUILTIN_ROW(tracemalloc, get_traceback_limit),
    BUILTIN_ROW(tracemalloc, get_traced_memory),
    BUILTIN_ROW(tracemalloc, get_tracemalloc_memory),
    BUILTIN_ROW(tracemalloc, _get_traces),
    BUILTIN_ROW(tracemalloc, _get_object_traceback),
    {0},
};

DEFINE_MODULE(_tracemalloc, "Note where memory is allocated.", functions, NULL);
