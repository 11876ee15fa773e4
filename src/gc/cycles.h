/* gc/cycles.h: one pass of the collector, apart from the policy of when to run it. */
#pragma once

#include "base/vector.h"
#include "gc/gc.h"

typedef VECTOR(PyObject *) object_vector;

typedef struct {
    Py_ssize_t examined, collected, bytes_freed;
} gc_outcome;

/* Frees the cycles among objects whose mark is at most `oldest`. Survivors get the mark `promoted`. */
gc_outcome gc_free_cycles(int oldest, int promoted);

/* The objects in a range of marks (borrowed). Returns false if memory ran out, with some of them gathered. */
bool gc_gather(int youngest, int oldest, object_vector *objects);

Py_ssize_t gc_count(int mark);

/* Changes every mark in a range to `generation`. */
void gc_move_generations(int youngest, int oldest, int generation);
