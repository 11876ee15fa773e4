/* modules/gc.c: the gc module. */
#include "gc/cycles.h"
#include "modules/define.h"
#include "runtime/interpreters.h"
#include "types/list/list.h"

BUILTIN_FUNCTION_NOARGS(gc, enable, "Collect cycles automatically.")
{
    PyGC_Enable();
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(gc, disable, "Collect cycles only when asked.")
{
    PyGC_Disable();
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(gc, isenabled, "Whether cycles are collected automatically.")
{
    return bool_from(collector.enabled);
}

#define gc_collect_signature(PARAM, MARK) MARK(/) PARAM(int, generation, 2)
BUILTIN_FUNCTION(gc, collect,
                 "Collect a generation and the younger ones, and return how many objects were unreachable.")
{
    if (args.generation < 0 || args.generation >= GC_GENERATIONS)
        return PyErr_Format(PyExc_ValueError, "invalid generation");
    return PyLong_FromSsize_t(gc_collect(args.generation));
}

#define gc_set_debug_signature(PARAM, MARK) PARAM(int, flags) MARK(/)
BUILTIN_FUNCTION(gc, set_debug, "Set the DEBUG_ flags.")
{
    collector.debug = args.flags;
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(gc, get_debug, "The DEBUG_ flags in force.") { return PyLong_FromLong(collector.debug); }

#define gc_set_threshold_signature(PARAM, MARK)                                   \
    PARAM(int, threshold0)                                                        \
    PARAM(int, threshold1, <unrepresentable>, collector.generations[1].threshold) \
    PARAM(int, threshold2, <unrepresentable>, collector.generations[2].threshold) \
    MARK(/)
BUILTIN_FUNCTION(gc, set_threshold, "Set how often collections run; a threshold0 of zero stops them.")
{
    collector.generations[0].threshold = args.threshold0;
    collector.generations[1].threshold = args.threshold1;
    collector.generations[2].threshold = args.threshold2;
    gc_set_pace();
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(gc, get_threshold, "The three thresholds.")
{
    const gc_generation *all = collector.generations;
    return Py_BuildValue("iii", all[0].threshold, all[1].threshold, all[2].threshold);
}

BUILTIN_FUNCTION_NOARGS(gc, get_count, "The number of young objects, and of collections since each older generation's.")
{
    return Py_BuildValue("nii", gc_count(MARK_YOUNG), collector.generations[1].count, collector.generations[2].count);
}

typedef struct {
    PyObject *const *items;
    Py_ssize_t count;
} object_span;

static int is_among(PyObject *object, void *context)
{
    const object_span *wanted = context;
    for (Py_ssize_t i = 0; i < wanted->count; i++) {
        if (wanted->items[i] == object)
            return 1;
    }
    return 0;
}

/* A list of the objects in a range of marks; with `referents`, only of those that refer to one of them. */
static PyObject *list_tracked(int youngest, int oldest, object_span *referents)
{
    object_vector objects = {0};
    bool complete = gc_gather(youngest, oldest, &objects);
    size_t kept = 0;
    VECTOR_EACH(each, &objects) {
        if (!referents || Py_TYPE(*each)->tp_traverse(*each, is_among, referents))
            objects.items[kept++] = *each;
    }
    PyObject *list = complete ? list_from_array(objects.items, (Py_ssize_t)kept) : PyErr_NoMemory();
    vector_free(&objects);
    return list;
}

static int audit_objects(const char *event, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)
{
    if (kwnames && PyTuple_GET_SIZE(kwnames)) {
        PyErr_Format(PyExc_TypeError, "%s() takes no keyword arguments", event);
        return -1;
    }
    OWNED PyObject *objects = tuple_from_array(argv, argc);
    return objects ? PySys_Audit(event, "(O)", objects) : -1;
}

BUILTIN_FUNCTION_RAW(gc, get_referrers, "/, *objs", "The tracked objects that refer directly to any of objs.")
{
    if (audit_objects("gc.get_referrers", argv, argc, kwnames) < 0)
        return NULL;
    return list_tracked(MARK_YOUNG, MARK_OLD, &(object_span){argv, argc});
}

static int append_to(PyObject *object, void *list) { return PyList_Append(list, object); }

BUILTIN_FUNCTION_RAW(gc, get_referents, "/, *objs", "The objects that any of objs refers to directly.")
{
    if (audit_objects("gc.get_referents", argv, argc, kwnames) < 0)
        return NULL;
    OWNED PyObject *list = PyList_New(0);
    for (Py_ssize_t i = 0; list && i < argc; i++) {
        traverseproc traverse = Py_TYPE(argv[i])->tp_traverse;
        if (PyObject_IS_GC(argv[i]) && traverse && traverse(argv[i], append_to, list))
            return NULL;
    }
    return ref_take(&list);
}

#define gc_get_objects_signature(PARAM, MARK) MARK(/) PARAM(ssize_or_none, generation, None, -1)
BUILTIN_FUNCTION(gc, get_objects, "The tracked objects, of one generation or of all.")
{
    if (PySys_Audit("gc.get_objects", "n", args.generation) < 0)
        return NULL;
    if (args.generation == -1)
        return list_tracked(MARK_YOUNG, MARK_OLD, NULL);
    if (args.generation >= GC_GENERATIONS)
        return PyErr_Format(PyExc_ValueError,
                            "generation parameter must be less than the number of available generations (%i)",
                            GC_GENERATIONS);
    if (args.generation < 0)
        return PyErr_Format(PyExc_ValueError, "generation parameter cannot be negative");
    int mark = MARK_YOUNG + (int)args.generation;
    return list_tracked(mark, mark, NULL);
}

BUILTIN_FUNCTION_NOARGS(gc, get_stats, "A dict of totals for each generation.")
{
    OWNED PyObject *list = PyList_New(0);
    for (int i = 0; list && i < GC_GENERATIONS; i++) {
        const gc_generation *each = &collector.generations[i];
        PyObject *totals = Py_BuildValue("{snsnsi}", "collections", each->collections, "collected", each->collected,
                                         "uncollectable", 0);
        if (!totals || list_append_steal(list, totals) < 0)
            return NULL;
    }
    return ref_take(&list);
}

BUILTIN_FUNCTION_O(gc, is_tracked, obj, "Whether the collector looks at obj.")
{
    return bool_from(PyObject_GC_IsTracked(obj));
}

BUILTIN_FUNCTION_O(gc, is_finalized, obj, "Whether the finalizer of obj has run.")
{
    return bool_from(PyObject_GC_IsFinalized(obj));
}

BUILTIN_FUNCTION_NOARGS(gc, freeze, "Leave all tracked objects out of future collections.")
{
    gc_move_generations(MARK_YOUNG, MARK_OLD, MARK_FROZEN);
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(gc, unfreeze, "Put the frozen objects into the oldest generation.")
{
    gc_move_generations(MARK_FROZEN, MARK_FROZEN, MARK_OLD);
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(gc, get_freeze_count, "The number of frozen objects.")
{
    return PyLong_FromSsize_t(gc_count(MARK_FROZEN));
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(gc, enable),
    BUILTIN_ROW(gc, disable),
    BUILTIN_ROW(gc, isenabled),
    BUILTIN_ROW(gc, collect),
    BUILTIN_ROW(gc, set_debug),
    BUILTIN_ROW(gc, get_debug),
    BUILTIN_ROW(gc, set_threshold),
    BUILTIN_ROW(gc, get_threshold),
    BUILTIN_ROW(gc, get_count),
    BUILTIN_ROW(gc, get_referrers),
    BUILTIN_ROW(gc, get_referents),
    BUILTIN_ROW(gc, get_objects),
    BUILTIN_ROW(gc, get_stats),
    BUILTIN_ROW(gc, is_tracked),
    BUILTIN_ROW(gc, is_finalized),
    BUILTIN_ROW(gc, freeze),
    BUILTIN_ROW(gc, unfreeze),
    BUILTIN_ROW(gc, get_freeze_count),
    {0},
};

static int publish_list(PyObject *module, const char *name, PyObject **list)
{
    if (!*list)
        *list = PyList_New(0);
    return *list ? PyModule_AddObjectRef(module, name, *list) : -1;
}

PER_INTERPRETER(gc_garbage, collector.garbage);
PER_INTERPRETER(gc_callbacks, collector.callbacks);

static int populate(PyObject *module)
{
    enum { LEAK = GC_DEBUG_COLLECTABLE | GC_DEBUG_UNCOLLECTABLE | GC_DEBUG_SAVEALL };
    bool failed = publish_list(module, "garbage", &collector.garbage) < 0 ||
                  publish_list(module, "callbacks", &collector.callbacks) < 0 ||
                  PyModule_AddIntConstant(module, "DEBUG_STATS", GC_DEBUG_STATS) < 0 ||
                  PyModule_AddIntConstant(module, "DEBUG_COLLECTABLE", GC_DEBUG_COLLECTABLE) < 0 ||
                  PyModule_AddIntConstant(module, "DEBUG_UNCOLLECTABLE", GC_DEBUG_UNCOLLECTABLE) < 0 ||
                  PyModule_AddIntConstant(module, "DEBUG_SAVEALL", GC_DEBUG_SAVEALL) < 0 ||
                  PyModule_AddIntConstant(module, "DEBUG_LEAK", LEAK) < 0;
    return failed ? -1 : 0;
}

DEFINE_MODULE(gc, "Control and inspect the collector of reference cycles.", functions, populate);
