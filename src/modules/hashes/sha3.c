/* modules/hashes/sha3.c: the _sha3 module: the sponge of FIPS 202 over Nettle's Keccak permutation.
 *
 * Nettle 3 has the permutation but not SHAKE128, so one sponge here serves all six hashes.
 */
#include "modules/define.h"
#include "modules/hashes/hasher.h"

#include <nettle/sha3.h>

typedef struct {
    struct sha3_state lanes; /* little-endian, so also the state's bytes in order */
    size_t filled;
} sponge;

static int start(hasher *self)
{
    memset(self->state, 0, sizeof(sponge));
    return library_load(&nettle_library);
}

static void absorb(hasher *self, const uint8_t *data, size_t size)
{
    sponge *state = (sponge *)self->state;
    for (size_t rate = hasher_kind(self)->block_size, count; size; data += count, size -= count) {
        count = Py_MIN(size, rate - state->filled);
        uint8_t *restrict bytes = (uint8_t *)&state->lanes + state->filled;
        for (size_t at = 0; at < count; at++)
            bytes[at] ^= data[at];
        if ((state->filled += count) == rate) {
            sha3_permute(&state->lanes);
            state->filled = 0;
        }
    }
}

/* The bits that tell the two families apart, with the first bit of the padding. */
static uint8_t suffix_of(const void *self) { return hasher_kind(self)->digest_size ? 0x06 : 0x1f; }

static void squeeze(hasher *self, uint8_t *digest, size_t size)
{
    sponge *state = (sponge *)self->state;
    size_t rate = hasher_kind(self)->block_size;
    uint8_t *bytes = (uint8_t *)&state->lanes;
    bytes[state->filled] ^= suffix_of(self);
    bytes[rate - 1] ^= 0x80;
    for (size_t done = 0; done < size; done += rate) {
        sha3_permute(&state->lanes);
        memcpy(digest + done, bytes, Py_MIN(size - done, rate));
    }
}

#define sha3_new_signature HASH_SIGNATURE
BUILTIN_NEW(sha3, "A hash of the SHA-3 family.") { return hasher_new((hash_kind *)type, args.data, args.string); }

static PyObject *get_rate_bits(PyObject *self, void *unused)
{
    return PyLong_FromLong(8 * hasher_kind(self)->block_size);
}
static PyObject *get_capacity_bits(PyObject *self, void *unused)
{
    return PyLong_FromLong(1600 - 8 * hasher_kind(self)->block_size);
}
static PyObject *get_suffix(PyObject *self, void *unused)
{
    return PyBytes_FromStringAndSize(&(char){suffix_of(self)}, 1);
}

static PyGetSetDef getset[] = {HASHER_GETSET_ROWS,
                               {"_rate_bits", get_rate_bits},
                               {"_capacity_bits", get_capacity_bits},
                               {"_suffix", get_suffix},
                               {0}};

#define SPONGE(name, digest_size, rate, methods)                                                               \
    {                                                                                                          \
        {TYPE_HEAD("_sha3." name, hasher),                                                                     \
         .tp_doc = name "(data=b'', *, usedforsecurity=True, string=None)\n--\n\nA hash of the SHA-3 family.", \
         .tp_methods = methods,                                                                                \
         .tp_getset = getset,                                                                                  \
         .tp_new = sha3_new,                                                                                   \
         .tp_vectorcall = sha3_vectorcall},                                                                    \
            name, digest_size, rate, start, absorb, squeeze                                                    \
    }

static hash_kind kinds[] = {
    SPONGE("sha3_224", 28, 144, hasher_methods),
    SPONGE("sha3_256", 32, 136, hasher_methods),
    SPONGE("sha3_384", 48, 104, hasher_methods),
    SPONGE("sha3_512", 64, 72, hasher_methods),
    SPONGE("shake_128", 0, 168, hasher_methods_for_any_length),
    SPONGE("shake_256", 0, 136, hasher_methods_for_any_length),
};

hash_kind *hash_kind_sha3(const char *name)
{
    for (size_t at = 0; at < COUNT_OF(kinds); at++) {
        if (strcasecmp(name, kinds[at].name) == 0)
            return (hash_kind *)&kinds[at];
    }
    return NULL;
}

static int sha3_exec(PyObject *module)
{
    for (size_t at = 0; at < COUNT_OF(kinds); at++) {
        if (PyModule_AddType(module, &kinds[at].type) < 0)
            return -1;
    }
    return hash_module_exec(module) < 0 ? -1 : PyModule_AddStringConstant(module, "implementation", "Nettle");
}

DEFINE_MODULE(_sha3, "The SHA-3 and SHAKE hashes.", NULL, sha3_exec);
