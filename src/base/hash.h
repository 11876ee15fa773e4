/* base/hash.h: the keyed hash behind str, bytes and Py_HashBuffer (SipHash-1-3). */
#pragma once

#include "base/compiler.h"

/* Start-up calls one of these two before anything is hashed, str_init() included. */

/* Takes the key from the system. Returns false, with errno set, if it has no randomness to give. */
bool hash_seed_randomly(void);
/* Derives the key from the value of PYTHONHASHSEED, so that hashes equal CPython's. Zero gives the zero key. */
void hash_seed(uint32_t seed);

/* Zero for no bytes, and never -1. */
intptr_t hash_bytes(const void *data, size_t size);

/* SipHash-1-3 under a key of the caller's, as hash-based bytecode caches use it. */
uint64_t hash_with_key(uint64_t key0, uint64_t key1, const void *data, size_t size);
