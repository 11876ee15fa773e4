/* base/word_map.h: a hash table from two words to two words, on malloc. A zeroed map is empty. Sets no exception. */
#pragma once

#include "base/compiler.h"

typedef struct {
    uintptr_t key, subkey; /* the key of an entry in use is not zero */
    void *pointer;
    size_t number;
} word_entry;

typedef struct {
    word_entry *entries;
    size_t count, capacity;
} word_map;

ALWAYS_INLINE size_t word_map_home(const word_map *map, uintptr_t key, uintptr_t subkey)
{
    return ((key + 31 * subkey) * 0x9E3779B97F4A7C15u >> 32) & (map->capacity - 1);
}

/* Where the key is or would go, in a map that has entries. */
ALWAYS_INLINE word_entry *word_map_slot(const word_map *map, uintptr_t key, uintptr_t subkey)
{
    size_t at = word_map_home(map, key, subkey);
    while (map->entries[at].key && (map->entries[at].key != key || map->entries[at].subkey != subkey))
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

/* An entry stays where it is until the next addition or removal. */
ALWAYS_INLINE word_entry *word_map_find(const word_map *map, uintptr_t key, uintptr_t subkey)
{
    word_entry *entry = map->count ? word_map_slot(map, key, subkey) : NULL;
    return entry && entry->key ? entry : NULL;
}

/* Returns the entry for a key, with zeroed values if it is new; or NULL when memory runs out. */
word_entry *word_map_add(word_map *map, uintptr_t key, uintptr_t subkey);

void word_map_remove(word_map *map, word_entry *entry);
void word_map_free(word_map *map);

#define WORD_MAP_EACH(entry, map)                                                                        \
    for (word_entry *entry = (map)->entries; entry && entry < (map)->entries + (map)->capacity; entry++) \
        if (entry->key)
