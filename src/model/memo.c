/* model/memo.c: the storage of an object memo. */
#include "model/memo.h"

int memo_resize(object_memo *self, size_t size)
{
    object_memo larger = {heap_alloc_zeroed(size * sizeof(memo_entry)), size, self->used};
    if (!larger.entries)
        return PyErr_NoMemory(), -1;
    for (size_t i = 0; i < self->size; i++) {
        if (self->entries[i].object)
            *memo_slot(&larger, self->entries[i].object) = self->entries[i];
    }
    heap_free(self->entries);
    *self = larger;
    return 0;
}

void memo_clear(object_memo *self)
{
    object_memo old = *self;
    *self = (object_memo){0};
    /* Which entries are in use cannot be predicted, so they are first gathered without a branch. */
    for (size_t i = 0, gathered = 0; i < old.size; i++) {
        PyObject *object = old.entries[i].object;
        old.entries[gathered].object = object;
        gathered += object != NULL;
    }
    for (size_t i = 0; i < old.used; i++)
        Py_DECREF(old.entries[i].object);
    heap_free(old.entries);
}
