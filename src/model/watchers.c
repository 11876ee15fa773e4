/* model/watchers.c: hands out and checks the ids of watchers. */
#include "model/watchers.h"

#include "types/exception/exception.h"

int watchers_add(watcher_table *table, void *callback)
{
    for (int id = table->first; id < WATCHER_COUNT; id++) {
        if (!(table->in_use >> id & 1)) {
            table->in_use |= 1 << id;
            table->callbacks[id] = callback;
            return id;
        }
    }
    return error_format(PyExc_RuntimeError, "no more %s watcher IDs available", table->subject);
}

int watchers_check(const watcher_table *table, int id)
{
    if (id < 0 || id >= WATCHER_COUNT)
        return error_format(PyExc_ValueError, "Invalid %s watcher ID %d", table->subject, id);
    return table->in_use >> id & 1 ? 0
                                   : error_format(PyExc_ValueError, "No %s watcher set for ID %d", table->subject, id);
}

int watchers_clear(watcher_table *table, int id)
{
    if (watchers_check(table, id) < 0)
        return -1;
    table->in_use &= ~(1 << id);
    return 0;
}
