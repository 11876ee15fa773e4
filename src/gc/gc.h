/* gc/gc.h: the cycle collector, as the runtime and the gc module see it. */
#pragma once

#include "model/object.h"

enum { GC_GENERATIONS = 3 };

enum {
    GC_DEBUG_STATS = 1,
    GC_DEBUG_COLLECTABLE = 2,
    GC_DEBUG_UNCOLLECTABLE = 4,
    GC_DEBUG_SAVEALL = 32,
};

typedef struct {
    Py_ssize_t collections, collected;
    int threshold, count;
} gc_generation;

typedef struct {
    bool enabled, collecting;
    int debug;
    int imports; /* under way */
    gc_generation generations[GC_GENERATIONS];
    PyObject *garbage, *callbacks; /* lists, or NULL until needed */
} gc_state;
extern gc_state collector;

/* Collects `generation` and the younger ones, even when disabled. Returns the number of unreachable objects. */
Py_ssize_t gc_collect(int generation);

/* Serves POLL_COLLECT: runs whichever collection is due. */
void gc_collect_due(void);

/* Tells the heap how much growth to allow before the next collection. Call it at start-up and after changing a
 * threshold. */
void gc_set_pace(void);
