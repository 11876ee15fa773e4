/* model/tracking.c: the public functions that put objects under the collector's eye and take them out. */
#include "model/object.h"

void PyObject_GC_Track(void *object)
{
    uint8_t mark = heap_mark(object);
    if (mark & MARK_GENERATION)
        return;
    heap_set_mark(object, (mark & MARK_FINALIZED) | MARK_YOUNG | ((uintptr_t)object & MARK_UPPER_HALF));
    heap_note_young(object);
}

void PyObject_GC_UnTrack(void *object) { gc_untrack(object); }

void PyObject_GC_Del(void *object)
{
    heap_set_mark(object, MARK_UNTRACKED);
    heap_free((char *)object - type_preheader_size(Py_TYPE(object)));
}

int PyObject_GC_IsTracked(PyObject *object) { return PyObject_IS_GC(object) && gc_is_tracked(object); }

int PyObject_GC_IsFinalized(PyObject *object) { return PyObject_IS_GC(object) && (heap_mark(object) & MARK_FINALIZED); }
