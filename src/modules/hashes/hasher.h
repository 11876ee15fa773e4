/* modules/hashes/hasher.h: the object behind every built-in hash, which fronts a state of plain bytes.
 *
 * Nettle and libb2 do the arithmetic. Each is loaded when a hash first needs it, so that neither start-up nor
 * importing these modules pays for it.
 */
#pragma once

#include "model/signature.h"
#include "modules/library.h"

/* From this size on, _hashlib lets other threads run. */
enum { HASH_LARGE_INPUT = 2048 };

typedef struct hasher hasher;

typedef struct {
    PyTypeObject type;
    const char *name;
    int digest_size; /* zero if the caller chooses the length of each digest */
    int block_size;
    int (*start)(hasher *self);
    void (*update)(hasher *self, const uint8_t *data, size_t size);
    void (*finish)(hasher *self, uint8_t *digest, size_t size); /* may spoil the state */
} hash_kind;

struct hasher {
    PyObject_HEAD
    int digest_size;
    uint64_t state[56];
};

ALWAYS_INLINE hash_kind *hasher_kind(const void *self) { return (hash_kind *)Py_TYPE(self); }

extern delayed_library nettle_library;

/* The kinds by name, or NULL. */
hash_kind *hash_kind_classic(const char *name);
hash_kind *hash_kind_sha3(const char *name);
hash_kind *hash_kind_blake2(const char *name);

/* Gets the buffer of an object that can be hashed. */
int hash_get_bytes(PyObject *data, Py_buffer *view);
/* Leaves in *data whichever of a constructor's two names for it was given, or NULL. */
int hash_choose_data(PyObject **data, PyObject *string);

int hasher_feed(hasher *self, PyObject *data);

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
