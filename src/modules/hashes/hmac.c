/* modules/hashes/hmac.c: the _hmac module, which is RFC 2104 over the built-in hashes. hmac uses it without OpenSSL. */
#include "modules/define.h"
#include "modules/hashes/hasher.h"
#include "types/bytes/bytes.h"

enum { LARGEST_BLOCK = 144, LARGEST_DIGEST = 64 };

static PyObject *unknown_hash_error;

/* The two hashers are only states here, not objects. Each has been fed its padded key. */
typedef struct {
    hasher inner, outer;
} keyed_state;

typedef struct {
    PyObject_HEAD
    keyed_state state;
} hmac_object;

static PyTypeObject hmac_type;

static keyed_state *state_of(PyObject *self) { return &((hmac_object *)self)->state; }

static hash_kind *kind_named(const char *name)
{
    hash_kind *kind = hash_kind_classic(name) ?: hash_kind_sha3(name) ?: hash_kind_blake2(name);
    return kind && kind->digest_size ? kind : NULL;
}

static hash_kind *find_kind(PyObject *name)
{
    const char *text = PyUnicode_Check(name) ? PyUnicode_AsUTF8(name) : "";
    return !text ? NULL : kind_named(text) ?: (hash_kind *)PyErr_Format(unknown_hash_error, "unsupported hash type: %R", name);
}

static int start_state(hasher *state, hash_kind *kind)
{
    *state = (hasher){.ob_base.ob_type = &kind->type, .digest_size = kind->digest_size};
    return kind->start(state);
}

/* `message` may be NULL. */
static int start_keyed(keyed_state *self, hash_kind *kind, PyObject *key, PyObject *message)
{
    Py_buffer view __attribute__((cleanup(PyBuffer_Release))) = {0};
    if (!kind || hash_get_bytes(key, &view) < 0 || start_state(&self->inner, kind) < 0)
        return -1;
    self->outer = self->inner;
    uint8_t block[LARGEST_BLOCK] = {0};
    if (view.len > kind->block_size) {
        hasher shortener = self->inner;
        kind->update(&shortener, view.buf, view.len);
        kind->finish(&shortener, block, kind->digest_size);
    } else if (view.len) {
        memcpy(block, view.buf, view.len);
    }
    for (int outer = 0; outer < 2; outer++) {
        for (int at = 0; at < kind->block_size; at++)
            block[at] ^= outer ? 0x36 ^ 0x5c : 0x36;
        kind->update(outer ? &self->outer : &self->inner, block, kind->block_size);
    }
    explicit_bzero(block, sizeof block);
    return message ? hasher_feed(&self->inner, message) : 0;
}

static PyObject *digest_of(keyed_state state, bool as_hex)
{
    hash_kind *kind = hasher_kind(&state.inner);
    uint8_t digest[LARGEST_DIGEST];
    kind->finish(&state.inner, digest, kind->digest_size);
    kind->update(&state.outer, digest, kind->digest_size);
    kind->finish(&state.outer, digest, kind->digest_size);
    return as_hex ? bytes_to_hex(digest, kind->digest_size, NULL, 0)
                  : PyBytes_FromStringAndSize((char *)digest, kind->digest_size);
}

#define HMAC_update_signature(PARAM, MARK) MARK(/) PARAM(object, msg)
BUILTIN_METHOD(HMAC, update, "Feed in more of the message.")
{
    return hasher_feed(&state_of(self)->inner, args.msg) < 0 ? NULL : Py_None;
}
BUILTIN_METHOD_NOARGS(HMAC, digest, "Return the code for the message so far.")
{
    return digest_of(*state_of(self), false);
}
BUILTIN_METHOD_NOARGS(HMAC, hexdigest, "Return the code for the message so far, in hexadecimal.")
{
    return digest_of(*state_of(self), true);
}

BUILTIN_METHOD_NOARGS(HMAC, copy, "Return an independent object in the same state.")
{
    PyObject *copy = object_alloc(&hmac_type, sizeof(hmac_object));
    if (copy)
        *state_of(copy) = *state_of(self);
    return copy;
}

static hash_kind *kind_of(PyObject *self) { return hasher_kind(&state_of(self)->inner); }
static PyObject *get_name(PyObject *self, void *unused) { return PyUnicode_FromFormat("hmac-%s", kind_of(self)->name); }
static PyObject *get_digest_size(PyObject *self, void *unused) { return PyLong_FromLong(kind_of(self)->digest_size); }
static PyObject *get_block_size(PyObject *self, void *unused) { return PyLong_FromLong(kind_of(self)->block_size); }
static PyObject *hmac_repr(PyObject *self)
{
    return PyUnicode_FromFormat("<%s HMAC object @ %p>", kind_of(self)->name, self);
}

static PyTypeObject hmac_type = {
    TYPE_HEAD("_hmac.HMAC", hmac_object),
    .tp_doc = "A keyed hash of a message.",
    .tp_repr = hmac_repr,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(HMAC, copy),
                                  BUILTIN_ROW(HMAC, update),
                                  BUILTIN_ROW(HMAC, digest),
                                  BUILTIN_ROW(HMAC, hexdigest),
                                  {0}},
    .tp_getset =
        (PyGetSetDef[]){{"name", get_name}, {"digest_size", get_digest_size}, {"block_size", get_block_size}, {0}},
};

#define _hmac_new_signature(PARAM, MARK) \
    MARK(/) PARAM(object, key) PARAM(object, msg, None) PARAM(object, digestmod, None, NULL)
BUILTIN_FUNCTION(_hmac, new, "Start a keyed hash, and feed it the message.")
{
    if (!args.digestmod)
        return PyErr_Format(PyExc_TypeError, "new() missing 1 required argument 'digestmod'");
    OWNED PyObject *result = object_alloc(&hmac_type, sizeof(hmac_object));
    return result && start_keyed(state_of(result), find_kind(args.digestmod), args.key,
                                 args.msg == Py_None ? NULL : args.msg) == 0
               ? ref_take(&result)
               : NULL;
}

static PyObject *compute(hash_kind *kind, PyObject *key, PyObject *message)
{
    keyed_state state;
    return start_keyed(&state, kind, key, message) < 0 ? NULL : digest_of(state, false);
}

#define COMPUTE_DOC "Return the code for a whole message."
#define _hmac_compute_digest_signature(PARAM, MARK) MARK(/) PARAM(object, key) PARAM(object, msg) PARAM(object, digest)
BUILTIN_FUNCTION(_hmac, compute_digest, COMPUTE_DOC) { return compute(find_kind(args.digest), args.key, args.msg); }

/* X(the function's ending, the hash) */
#define FIXED_HASHES(X)   \
    X(md5, md5)           \
    X(sha1, sha1)         \
    X(sha224, sha224)     \
    X(sha256, sha256)     \
    X(sha384, sha384)     \
    X(sha512, sha512)     \
    X(sha3_224, sha3_224) \
    X(sha3_256, sha3_256) X(sha3_384, sha3_384) X(sha3_512, sha3_512) X(blake2s_32, blake2s) X(blake2b_32, blake2b)
#define KEY_AND_MESSAGE(PARAM, MARK) PARAM(object, key) PARAM(object, msg) MARK(/)
#define DEFINE_FIXED(ending, hash)                                                                             \
    SIGNATURE_FULL(builtin__hmac_compute_##ending, KEY_AND_MESSAGE, "_hmac", "compute_" #ending, "$module", 0, \
                   COMPUTE_DOC)                                                                                \
    {                                                                                                          \
        return compute(kind_named(#hash), args.key, args.msg);                                                 \
    }
FIXED_HASHES(DEFINE_FIXED)

#define FIXED_ROW(ending, hash) BUILTIN_ROW(_hmac, compute_##ending),
static PyMethodDef functions[] = {
    FIXED_HASHES(FIXED_ROW) BUILTIN_ROW(_hmac, new), BUILTIN_ROW(_hmac, compute_digest), {0}};

static int hmac_exec(PyObject *module)
{
    if (!unknown_hash_error &&
        !(unknown_hash_error = PyErr_NewException("_hmac.UnknownHashError", PyExc_ValueError, NULL)))
        return -1;
    return PyModule_AddObjectRef(module, "UnknownHashError", unknown_hash_error) < 0 ||
                   PyModule_AddType(module, &hmac_type) < 0
               ? -1
               : hash_module_exec(module);
}

DEFINE_MODULE(_hmac, "Keyed hashes on the built-in hash functions.", functions, hmac_exec);
