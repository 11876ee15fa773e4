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

/* An entry stays where it is until the next addition or removal. */
word_entry *word_map_find(const word_map *map, uintptr_t key, uintptr_t subkey);

/* Returns the entry for a key, with zeroed values if it is new; or NULL when memory runs out. */
word_entry *word_map_add(word_map *map, uintptr_t key, uintptr_t subkey);

void word_map_remove(word_map *map, word_entry *entry);
void word_map_free(word_map *map);

#define WORD_MAP_EACH(entry, map)                                                                        \
    for (word_entry *entry = (map)->entries; entry && entry < (map)->entries + (map)->capacity; entry++) \
        if (entry->key)
