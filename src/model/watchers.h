/* model/watchers.h: the small tables in which C extensions register callbacks, to be told of changes to some objects.
 */
#pragma once

#include "model/object.h"

enum { WATCHER_COUNT = 8 };

typedef struct {
    const char *subject; /* "dict", for messages */
    int first;           /* the ids below this are reserved */
    uint8_t in_use;      /* a bit for each id */
    void *callbacks[WATCHER_COUNT];
} watcher_table;

/* Gives the new id. */
int watchers_add(watcher_table *table, void *callback);
int watchers_check(const watcher_table *table, int id);
int watchers_clear(watcher_table *table, int id);

/* Loops over the ids that are registered and have a bit in `wanted`. */
#define EACH_WATCHER(id, table, wanted)                        \
    for (int id = 0; ((table)->in_use & (wanted)) >> id; id++) \
        if (((table)->in_use & (wanted)) >> id & 1)
