/* modules/hashes/hasher.h: the object behind every built-in hash, which fronts a state of plain bytes.
 *
 * Nettle and libb2 do the arithmetic. Each is loaded when a hash first needs it, so that neither start-up nor
 * importing these modules pays for it.
 */
#pragma once

#include "model/signature.h"

typedef struct hasher hasher;

typedef struct {
    PyTypeObject type;
    const char *name;
    int digest_size; /* zero if the caller chooses the length of each digest */
    int block_size;
    int (*start)(hasher *self); /* NULL for a hash that has a constructor of its own */
    void (*update)(hasher *self, const uint8_t *data, size_t size);
    void (*finish)(hasher *self, uint8_t *digest, size_t size); /* may spoil the state */
} hash_kind;

struct hasher {
    PyObject_HEAD
    int digest_size;
    uint64_t state[56];
};

ALWAYS_INLINE hash_kind *hasher_kind(const void *self) { return (hash_kind *)Py_TYPE(self); }

/* A symbol of a system library, or NULL with ImportError set. */
void *hash_library_symbol(const char *library, const char *name);
#define NETTLE "libnettle.so.8"

hasher *hasher_alloc(hash_kind *kind);

/* Consumes a hasher that has been started, or NULL, and feeds it whichever of `data` and `string` is not NULL. */
PyObject *hasher_feed_first(hasher *self, PyObject *data, PyObject *string);

/* Makes, starts and feeds a hasher. */
PyObject *hasher_new(hash_kind *kind, PyObject *data, PyObject *string);

/* Adds what every such module has. */
int hash_module_exec(PyObject *module);

extern PyMethodDef hasher_methods[], hasher_methods_for_any_length[];
PyObject *hasher_get_name(PyObject *self, void *unused);
PyObject *hasher_get_digest_size(PyObject *self, void *unused);
PyObject *hasher_get_block_size(PyObject *self, void *unused);

#define HASHER_GETSET_ROWS \
    {"name", hasher_get_name}, {"digest_size", hasher_get_digest_size}, { "block_size", hasher_get_block_size }

#define HASH_SIGNATURE(PARAM, MARK) \
    PARAM(object, data, b "", NULL) MARK(*) PARAM(truth, usedforsecurity, True) PARAM(object, string, None, NULL)
