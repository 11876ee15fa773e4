/* base/word_map.c: linear probing in a table that is at most half full. */
#include "base/word_map.h"

#include <stdlib.h>

enum { LARGE = 4096 }; /* below this a map grows fourfold, and never shrinks */

NOINLINE static bool resize(word_map *map, size_t capacity)
{
    word_map resized = {calloc(capacity, sizeof(word_entry)), map->count, capacity};
    if (!resized.entries)
        return false;
    WORD_MAP_EACH(entry, map)
        *word_map_slot(&resized, entry->key, entry->subkey) = *entry;
    free(map->entries);
    *map = resized;
    return true;
}

word_entry *word_map_add(word_map *map, uintptr_t key, uintptr_t subkey)
{
    size_t capacity = map->capacity;
    if (2 * map->count >= capacity && !resize(map, !capacity ? 32 : (capacity < LARGE ? 4 : 2) * capacity))
        return NULL;
    word_entry *entry = word_map_slot(map, key, subkey);
    if (!entry->key) {
        *entry = (word_entry){key, subkey};
        map->count++;
    }
    return entry;
}

/* Later entries move back into the gap, so that lookups need no tombstones. */
void word_map_remove(word_map *map, word_entry *entry)
{
    size_t mask = map->capacity - 1, gap = entry - map->entries;
    for (size_t at = (gap + 1) & mask; (entry = &map->entries[at])->key; at = (at + 1) & mask) {
        if (((at - word_map_home(map, entry->key, entry->subkey)) & mask) >= ((at - gap) & mask)) {
            map->entries[gap] = *entry;
            gap = at;
        }
    }
    map->entries[gap].key = 0;
    if (--map->count < map->capacity / 16 && map->capacity > LARGE)
        resize(map, map->capacity / 2);
}

void word_map_free(word_map *map)
{
    free(map->entries);
    *map = (word_map){0};
}
