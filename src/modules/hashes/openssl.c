/* modules/hashes/openssl.c: the _hashlib module, with OpenSSL's hashes, keyed hashes and key derivation.
 *
 * The GIL is let go while much data is hashed, so each object has a lock of its own.
 */
#define OPENSSL_SUPPRESS_DEPRECATED /* HMAC_CTX, which unlike its successor takes an EVP_MD */

#include "modules/crypto.h"
#include "modules/define.h"
#include "modules/hashes/hasher.h"
#include "runtime/interpreters.h"
#include "types/bytes/bytes.h"
#include "types/exception/exception.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

static PyObject *unsupported_error;
static PyObject *constructors; /* maps each openssl_* function to the name of its hash */
PER_INTERPRETER(constructors, constructors);

COLD static void *raise_from_openssl(PyObject *type)
{
    unsigned long code = ERR_peek_last_error();
    const char *library = ERR_lib_error_string(code), *reason = ERR_reason_error_string(code);
    ERR_clear_error();
    return code ? PyErr_Format(type, "[%s] %s", library ?: "OpenSSL", reason ?: "unknown error")
                : PyErr_Format(type, "no reason supplied");
}

/* Algorithms. */

typedef struct {
    const char *name, *openssl_name;
    EVP_MD *fetched[2]; /* by whether it is for security */
} known_hash;

#define CONSTRUCTED_HASHES(X) \
    X(md5, "MD5")             \
    X(sha1, "SHA1")           \
    X(sha224, "SHA224")       \
    X(sha256, "SHA256")       \
    X(sha384, "SHA384")       \
    X(sha512, "SHA512")       \
    X(sha3_224, "SHA3-224")   \
    X(sha3_256, "SHA3-256")   \
    X(sha3_384, "SHA3-384") X(sha3_512, "SHA3-512") X(shake_128, "SHAKE128") X(shake_256, "SHAKE256")
#define KNOWN_ROW(name, openssl_name) {#name, openssl_name},

static known_hash known_hashes[] = {
    CONSTRUCTED_HASHES(KNOWN_ROW){"sha512_224", "SHA512-224"},
    {"sha512_256", "SHA512-256"},
    {"blake2s", "BLAKE2s256"},
    {"blake2b", "BLAKE2b512"},
};

static const char *python_name_of(const EVP_MD *algorithm)
{
    for (size_t at = 0; at < COUNT_OF(known_hashes); at++) {
        if (EVP_MD_is_a(algorithm, known_hashes[at].openssl_name))
            return known_hashes[at].name;
    }
    int number = EVP_MD_get_type(algorithm);
    return number == NID_undef ? EVP_MD_get0_name(algorithm) : OBJ_nid2ln(number);
}

static void algorithm_release(EVP_MD **algorithm) { EVP_MD_free(*algorithm); }
#define OWNED_ALGORITHM __attribute__((cleanup(algorithm_release))) EVP_MD

static EVP_MD *fetch(const char *name, bool for_security)
{
    const char *properties = for_security ? NULL : "-fips";
    for (known_hash *known = known_hashes; known < known_hashes + COUNT_OF(known_hashes); known++) {
        if (strcmp(name, known->name) != 0)
            continue;
        EVP_MD **kept = &known->fetched[for_security];
        if (!*kept)
            *kept = EVP_MD_fetch(NULL, known->openssl_name, properties);
        return *kept && EVP_MD_up_ref(*kept) ? *kept : raise_from_openssl(unsupported_error);
    }
    return EVP_MD_fetch(NULL, name, properties) ?: raise_from_openssl(unsupported_error);
}

/* `choice` is a name or one of this module's constructors. */
static EVP_MD *fetch_chosen(PyObject *choice)
{
    PyObject *name = PyUnicode_Check(choice) ? choice
                     : constructors          ? PyDict_GetItemWithError(constructors, choice)
                                             : NULL;
    if (!name)
        return error_occurred() ? NULL : (EVP_MD *)PyErr_Format(unsupported_error, "Unsupported digestmod %R", choice);
    const char *text = PyUnicode_AsUTF8(name);
    return text ? fetch(text, true) : NULL;
}

/* The objects, which have one of the two contexts. */

typedef struct {
    PyObject_HEAD
    EVP_MD_CTX *plain;
    HMAC_CTX *keyed;
    PyMutex lock;
} context;

static PyTypeObject hash_type, extendable_type, hmac_type;

static context *as_context(PyObject *self) { return (context *)self; }

static const EVP_MD *algorithm_of(PyObject *self)
{
    return as_context(self)->keyed ? HMAC_CTX_get_md(as_context(self)->keyed)
                                   : EVP_MD_CTX_get0_md(as_context(self)->plain);
}

static PyObject *context_alloc(PyTypeObject *type, bool keyed)
{
    OWNED context *self = (context *)PyType_GenericAlloc(type, 0);
    if (self && (keyed ? !(self->keyed = HMAC_CTX_new()) : !(self->plain = EVP_MD_CTX_new())))
        return PyErr_NoMemory();
    return ref_take(&self);
}

static void context_dealloc(PyObject *self)
{
    EVP_MD_CTX_free(as_context(self)->plain);
    HMAC_CTX_free(as_context(self)->keyed);
    Py_TYPE(self)->tp_free(self);
}

static int feed(PyObject *object, PyObject *data)
{
    context *self = as_context(object);
    Py_buffer view __attribute__((cleanup(PyBuffer_Release))) = {0};
    if (hash_get_bytes(data, &view) < 0)
        return -1;
    PyMutex_Lock(&self->lock);
    PyThreadState *waiting = view.len >= HASH_LARGE_INPUT ? PyEval_SaveThread() : NULL;
    bool fed =
        self->keyed ? HMAC_Update(self->keyed, view.buf, view.len) : EVP_DigestUpdate(self->plain, view.buf, view.len);
    PyMutex_Unlock(&self->lock);
    if (waiting)
        PyEval_RestoreThread(waiting);
    return fed ? 0 : (raise_from_openssl(PyExc_ValueError), -1);
}

static PyObject *copy_of(PyObject *object)
{
    context *self = as_context(object);
    OWNED context *copy = as_context(context_alloc(Py_TYPE(self), self->keyed));
    if (!copy)
        return NULL;
    PyMutex_Lock(&self->lock);
    bool copied = self->keyed ? HMAC_CTX_copy(copy->keyed, self->keyed) : EVP_MD_CTX_copy_ex(copy->plain, self->plain);
    PyMutex_Unlock(&self->lock);
    return copied ? ref_take(&copy) : raise_from_openssl(PyExc_ValueError);
}

/* `length` is -1 for the algorithm's own. */
static PyObject *digest_of(PyObject *self, Py_ssize_t length, bool as_hex)
{
    OWNED context *copy = as_context(copy_of(self));
    OWNED PyObject *digest =
        copy ? PyBytes_FromStringAndSize(NULL, length < 0 ? Py_MAX(EVP_MD_get_size(algorithm_of(self)), 0) : length)
             : NULL;
    if (!digest)
        return NULL;
    unsigned char *out = (unsigned char *)PyBytes_AS_STRING(digest);
    if (Py_SIZE(digest) && !(copy->keyed  ? HMAC_Final(copy->keyed, out, NULL)
                             : length < 0 ? EVP_DigestFinal_ex(copy->plain, out, NULL)
                                          : EVP_DigestFinalXOF(copy->plain, out, length)))
        return raise_from_openssl(PyExc_ValueError);
    return as_hex ? bytes_to_hex(out, Py_SIZE(digest), NULL, 0) : ref_take(&digest);
}

static PyObject *digest_of_length(PyObject *self, Py_ssize_t length, bool as_hex)
{
    return length < 0 ? PyErr_Format(PyExc_ValueError, "negative digest length") : digest_of(self, length, as_hex);
}

BUILTIN_METHOD_O(HASH, update, obj, "Feed in more bytes.") { return feed(self, obj) < 0 ? NULL : Py_None; }
BUILTIN_METHOD_NOARGS(HASH, copy, "Return an independent object in the same state.") { return copy_of(self); }
BUILTIN_METHOD_NOARGS(HASH, digest, "Return the hash of the bytes so far.") { return digest_of(self, -1, false); }
BUILTIN_METHOD_NOARGS(HASH, hexdigest, "Return the hash of the bytes so far, in hexadecimal.")
{
    return digest_of(self, -1, true);
}
#define HASHXOF_digest_signature(PARAM, MARK) MARK(/) PARAM(ssize, length)
BUILTIN_METHOD(HASHXOF, digest, "Return so many bytes of the hash.")
{
    return digest_of_length(self, args.length, false);
}
#define HASHXOF_hexdigest_signature HASHXOF_digest_signature
BUILTIN_METHOD(HASHXOF, hexdigest, "Return so many bytes of the hash, in hexadecimal.")
{
    return digest_of_length(self, args.length, true);
}
#define HMAC_update_signature(PARAM, MARK) MARK(/) PARAM(object, msg)
BUILTIN_METHOD(HMAC, update, "Feed in more of the message.") { return feed(self, args.msg) < 0 ? NULL : Py_None; }

static PyObject *get_name(PyObject *self, void *unused)
{
    return PyUnicode_FromFormat(as_context(self)->keyed ? "hmac-%s" : "%s", python_name_of(algorithm_of(self)));
}
static PyObject *get_block_size(PyObject *self, void *unused)
{
    return PyLong_FromLong(EVP_MD_get_block_size(algorithm_of(self)));
}
static PyObject *get_digest_size(PyObject *self, void *unused)
{
    return PyLong_FromLong(Py_IS_TYPE(self, &extendable_type) ? 0 : EVP_MD_get_size(algorithm_of(self)));
}

static PyObject *context_repr(PyObject *self)
{
    return PyUnicode_FromFormat("<%s %s object @ %p>", python_name_of(algorithm_of(self)),
                                as_context(self)->keyed ? "HMAC" : Py_TYPE(self)->tp_name, self);
}

static PyGetSetDef getset[] = {
    {"name", get_name}, {"digest_size", get_digest_size}, {"block_size", get_block_size}, {0}};

#define CONTEXT_SLOTS(name, doc, ...)                                                                            \
    TYPE_HEAD("_hashlib." name, context), .tp_doc = doc, .tp_dealloc = context_dealloc, .tp_repr = context_repr, \
                                          .tp_getset = getset, .tp_methods = (PyMethodDef[])                     \
    {                                                                                                            \
        __VA_ARGS__, { 0 }                                                                                       \
    }
#define SHARED_ROWS BUILTIN_ROW(HASH, copy), BUILTIN_ROW(HASH, digest), BUILTIN_ROW(HASH, hexdigest)

static PyTypeObject hash_type = {CONTEXT_SLOTS("HASH", "A hash of some bytes.", SHARED_ROWS, BUILTIN_ROW(HASH, update)),
                                 .tp_flags = Py_TPFLAGS_BASETYPE};
static PyTypeObject hmac_type = {
    CONTEXT_SLOTS("HMAC", "A keyed hash of a message.", SHARED_ROWS, BUILTIN_ROW(HMAC, update))};
static PyTypeObject extendable_type = {
    CONTEXT_SLOTS("HASHXOF", "A hash of any length.", BUILTIN_ROW(HASHXOF, digest), BUILTIN_ROW(HASHXOF, hexdigest)),
    .tp_flags = Py_TPFLAGS_BASETYPE,
    .tp_base = &hash_type,
};

/* Constructors. */

static PyObject *hash_new(const char *name, PyObject *data, PyObject *string, bool for_security)
{
    OWNED_ALGORITHM *algorithm = hash_choose_data(&data, string) < 0 ? NULL : fetch(name, for_security);
    OWNED PyObject *self =
        algorithm ? context_alloc(EVP_MD_get_flags(algorithm) & EVP_MD_FLAG_XOF ? &extendable_type : &hash_type, false)
                  : NULL;
    if (self && !EVP_DigestInit_ex(as_context(self)->plain, algorithm, NULL))
        return raise_from_openssl(PyExc_ValueError);
    return self && (!data || feed(self, data) == 0) ? ref_take(&self) : NULL;
}

#define NEW_DOC "Start a hash, and feed it the data."
#define _hashlib_new_signature(PARAM, MARK) MARK(/) PARAM(utf8, name) HASH_SIGNATURE(PARAM, MARK)
BUILTIN_FUNCTION(_hashlib, new, NEW_DOC) { return hash_new(args.name, args.data, args.string, args.usedforsecurity); }

#define CONSTRUCTOR_SIGNATURE(PARAM, MARK) MARK(/) HASH_SIGNATURE(PARAM, MARK)
#define DEFINE_CONSTRUCTOR(name, openssl_name)                                                                         \
    SIGNATURE_FULL(builtin__hashlib_openssl_##name, CONSTRUCTOR_SIGNATURE, "_hashlib", "openssl_" #name, "$module", 0, \
                   NEW_DOC)                                                                                            \
    {                                                                                                                  \
        return hash_new(#name, args.data, args.string, args.usedforsecurity);                                          \
    }
CONSTRUCTED_HASHES(DEFINE_CONSTRUCTOR)

static bool fits_int(const Py_buffer *buffer, const char *name)
{
    return buffer->len <= INT_MAX || PyErr_Format(PyExc_OverflowError, "%s is too long.", name);
}

/* `message` may be NULL. */
static PyObject *hmac_new(const Py_buffer *key, PyObject *message, PyObject *choice)
{
    OWNED_ALGORITHM *algorithm = fits_int(key, "key") ? fetch_chosen(choice) : NULL;
    OWNED PyObject *self = algorithm ? context_alloc(&hmac_type, true) : NULL;
    if (self && !HMAC_Init_ex(as_context(self)->keyed, key->buf ?: "", (int)key->len, algorithm, NULL))
        return raise_from_openssl(PyExc_ValueError);
    return self && (!message || feed(self, message) == 0) ? ref_take(&self) : NULL;
}

#define _hashlib_hmac_new_signature(PARAM, MARK) \
    MARK(/) PARAM(buffer, key) PARAM(object, msg, b "", NULL) PARAM(object, digestmod, None, NULL)
BUILTIN_FUNCTION(_hashlib, hmac_new, "Start a keyed hash, and feed it the message.")
{
    return args.digestmod ? hmac_new(&args.key, args.msg == Py_None ? NULL : args.msg, args.digestmod)
                          : PyErr_Format(PyExc_TypeError, "Missing required parameter 'digestmod'.");
}

#define _hashlib_hmac_digest_signature(PARAM, MARK) MARK(/) PARAM(buffer, key) PARAM(object, msg) PARAM(object, digest)
BUILTIN_FUNCTION(_hashlib, hmac_digest, "Return the keyed hash of a whole message.")
{
    OWNED PyObject *keyed = hmac_new(&args.key, args.msg, args.digest);
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size;
    return !keyed                                                ? NULL
           : HMAC_Final(as_context(keyed)->keyed, digest, &size) ? PyBytes_FromStringAndSize((char *)digest, size)
                                                                 : raise_from_openssl(PyExc_ValueError);
}

/* Key derivation. */

#define _hashlib_pbkdf2_hmac_signature(PARAM, MARK) \
    MARK(/)                                         \
    PARAM(utf8, hash_name)                          \
    PARAM(buffer, password) PARAM(buffer, salt) PARAM(long, iterations) PARAM(object, dklen, None)
BUILTIN_FUNCTION(_hashlib, pbkdf2_hmac, "Derive a key from a password by PBKDF2.")
{
    OWNED_ALGORITHM *algorithm = fetch(args.hash_name, true);
    if (!algorithm || !fits_int(&args.password, "password") || !fits_int(&args.salt, "salt"))
        return NULL;
    long length = args.dklen == Py_None ? EVP_MD_get_size(algorithm) : PyLong_AsLong(args.dklen);
    if (error_occurred())
        return NULL;
    if (args.iterations < 1 || length < 1)
        return PyErr_Format(PyExc_ValueError, "%s must be greater than 0.",
                            args.iterations < 1 ? "iteration value" : "key length");
    if (args.iterations > INT_MAX || length > INT_MAX)
        return PyErr_Format(PyExc_OverflowError, "%s is too great.",
                            args.iterations > INT_MAX ? "iteration value" : "key length");
    OWNED PyObject *key = PyBytes_FromStringAndSize(NULL, length);
    if (!key)
        return NULL;
    PyThreadState *waiting = PyEval_SaveThread();
    bool derived =
        PKCS5_PBKDF2_HMAC(args.password.buf, (int)args.password.len, args.salt.buf, (int)args.salt.len,
                          (int)args.iterations, algorithm, (int)length, (unsigned char *)PyBytes_AS_STRING(key));
    PyEval_RestoreThread(waiting);
    return derived ? ref_take(&key) : raise_from_openssl(PyExc_ValueError);
}

ARG_KIND(cost, uint64_t)
static int arg_convert_cost(PyObject *value, uint64_t *out, arg_place place) { return PyLong_AsUInt64(value, out); }

#define _hashlib_scrypt_signature(PARAM, MARK) \
    MARK(/)                                    \
    PARAM(buffer, password)                    \
    MARK(*)                                    \
    PARAM(buffer, salt) PARAM(cost, n) PARAM(cost, r) PARAM(cost, p) PARAM(long, maxmem, 0) PARAM(long, dklen, 64)
BUILTIN_FUNCTION(_hashlib, scrypt, "Derive a key from a password by scrypt.")
{
    if (!fits_int(&args.password, "password") || !fits_int(&args.salt, "salt"))
        return NULL;
    if (args.n < 2 || args.n & (args.n - 1))
        return PyErr_Format(PyExc_ValueError, "n must be a power of 2.");
    if (args.maxmem < 0 || args.maxmem > INT_MAX)
        return PyErr_Format(PyExc_ValueError, "maxmem must be positive and smaller than %d", INT_MAX);
    if (args.dklen <= 0 || args.dklen > INT_MAX)
        return PyErr_Format(PyExc_ValueError, "dklen must be greater than 0 and smaller than %d", INT_MAX);
    if (!EVP_PBE_scrypt(NULL, 0, NULL, 0, args.n, args.r, args.p, args.maxmem, NULL, 0))
        return ERR_clear_error(), PyErr_Format(PyExc_ValueError, "Invalid parameter combination for n, r, p, maxmem.");
    OWNED PyObject *key = PyBytes_FromStringAndSize(NULL, args.dklen);
    if (!key)
        return NULL;
    PyThreadState *waiting = PyEval_SaveThread();
    bool derived = EVP_PBE_scrypt(args.password.buf, args.password.len, args.salt.buf, args.salt.len, args.n, args.r,
                                  args.p, args.maxmem, (unsigned char *)PyBytes_AS_STRING(key), args.dklen);
    PyEval_RestoreThread(waiting);
    return derived ? ref_take(&key) : raise_from_openssl(PyExc_ValueError);
}

BUILTIN_FUNCTION_NOARGS(_hashlib, get_fips_mode, "Return 1 if OpenSSL is in FIPS mode, and 0 if not.")
{
    return PyLong_FromLong(EVP_default_properties_is_fips_enabled(NULL));
}

static PyObject *compare;
PER_INTERPRETER(compare, compare);

#define _hashlib_compare_digest_signature(PARAM, MARK) PARAM(object, a) PARAM(object, b) MARK(/)
BUILTIN_FUNCTION(_hashlib, compare_digest,
                 "Say whether two digests are equal, in a time that does not show where they differ.")
{
    if (!compare && !(compare = PyImport_ImportModuleAttrString("_operator", "_compare_digest")))
        return NULL;
    return PyObject_CallFunctionObjArgs(compare, args.a, args.b, NULL);
}

/* The module. */

static void add_name(EVP_MD *algorithm, void *names)
{
    OWNED PyObject *name = EVP_MD_get_type(algorithm) == NID_undef || error_occurred()
                               ? NULL
                               : PyUnicode_FromString(python_name_of(algorithm));
    if (name)
        PySet_Add(names, name);
}

#define CONSTRUCTOR_ROW(name, openssl_name) BUILTIN_ROW(_hashlib, openssl_##name),
static PyMethodDef functions[] = {
    CONSTRUCTED_HASHES(CONSTRUCTOR_ROW) BUILTIN_ROW(_hashlib, new),
    BUILTIN_ROW(_hashlib, hmac_new),
    BUILTIN_ROW(_hashlib, hmac_digest),
    BUILTIN_ROW(_hashlib, pbkdf2_hmac),
    BUILTIN_ROW(_hashlib, scrypt),
    BUILTIN_ROW(_hashlib, get_fips_mode),
    BUILTIN_ROW(_hashlib, compare_digest),
    {0},
};

static int hashlib_exec(PyObject *module)
{
    if (library_load(&crypto_library) < 0 || (!constructors && !(constructors = PyDict_New())) ||
        (!unsupported_error &&
         !(unsupported_error = PyErr_NewException("_hashlib.UnsupportedDigestmodError", PyExc_ValueError, NULL))))
        return -1;
    for (size_t at = 0; strncmp(functions[at].ml_name, "openssl_", strlen("openssl_")) == 0; at++) {
        OWNED PyObject *function = PyObject_GetAttrString(module, functions[at].ml_name);
        OWNED PyObject *name = function ? PyUnicode_FromString(known_hashes[at].name) : NULL;
        if (!name || PyDict_SetItem(constructors, function, name) < 0)
            return -1;
    }
    OWNED PyObject *names = PyFrozenSet_New(NULL);
    if (names)
        EVP_MD_do_all_provided(NULL, add_name, names);
    bool failed = error_occurred() || PyModule_AddObjectRef(module, "openssl_md_meth_names", names) < 0 ||
                  PyModule_Add(module, "_constructors", PyDictProxy_New(constructors)) < 0 ||
                  PyModule_AddObjectRef(module, "UnsupportedDigestmodError", unsupported_error) < 0 ||
                  PyModule_AddType(module, &hash_type) < 0 || PyModule_AddType(module, &extendable_type) < 0 ||
                  PyModule_AddType(module, &hmac_type) < 0;
    return failed ? -1 : hash_module_exec(module);
}

DEFINE_MODULE(_hashlib, "The hashes of OpenSSL.", functions, hashlib_exec);
