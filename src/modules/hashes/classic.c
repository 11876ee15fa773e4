/* modules/hashes/classic.c: the modules _md5, _sha1 and _sha2, on Nettle's descriptors for those hashes. */
#include "modules/define.h"
#include "modules/hashes/hasher.h"
#include "types/exception/exception.h"

#include <dlfcn.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>

_Static_assert(sizeof(struct sha512_ctx) <= sizeof(((hasher *)0)->state), "the largest state fits");

#define nettle_functions(X) X(nettle_sha3_permute)
DELAYED_LIBRARY(nettle, "libnettle.so.8");

typedef struct {
    hash_kind base;
    const char *symbol;
    const struct nettle_hash *descriptor; /* NULL until first use */
} classic_kind;

static int start(hasher *self)
{
    classic_kind *kind = (classic_kind *)hasher_kind(self);
    if (library_load(&nettle_library) < 0)
        return -1;
    if (!kind->descriptor && !(kind->descriptor = dlsym(nettle_library.handle, kind->symbol)))
        return error_format(PyExc_ImportError, "%s", dlerror());
    kind->descriptor->init(self->state);
    return 0;
}

static void update(hasher *self, const uint8_t *data, size_t size)
{
    ((classic_kind *)hasher_kind(self))->descriptor->update(self->state, size, data);
}
static void finish(hasher *self, uint8_t *digest, size_t size)
{
    ((classic_kind *)hasher_kind(self))->descriptor->digest(self->state, size, digest);
}

static PyGetSetDef getset[] = {HASHER_GETSET_ROWS, {0}};

#define FUNCTION_SIGNATURE(PARAM, MARK) MARK(/) HASH_SIGNATURE(PARAM, MARK)
#define CLASSIC_HASH(module, name, type_name, digest_size, block_size)                                  \
    static classic_kind name##_kind = {                                                                 \
        {{TYPE_HEAD(#module "." type_name, hasher), .tp_methods = hasher_methods, .tp_getset = getset}, \
         #name,                                                                                         \
         digest_size,                                                                                   \
         block_size,                                                                                    \
         start,                                                                                         \
         update,                                                                                        \
         finish},                                                                                       \
        "nettle_" #name};                                                                               \
    SIGNATURE_FULL(builtin_##module##_##name, FUNCTION_SIGNATURE, #module, #name, "$module", 0,         \
                   "Start a hash, and feed it the data.")                                               \
    {                                                                                                   \
        return hasher_new(&name##_kind.base, args.data, args.string);                                   \
    }

CLASSIC_HASH(_md5, md5, "md5", 16, 64)
CLASSIC_HASH(_sha1, sha1, "sha1", 20, 64)
CLASSIC_HASH(_sha2, sha224, "SHA224Type", 28, 64)
CLASSIC_HASH(_sha2, sha256, "SHA256Type", 32, 64)
CLASSIC_HASH(_sha2, sha384, "SHA384Type", 48, 128)
CLASSIC_HASH(_sha2, sha512, "SHA512Type", 64, 128)

hash_kind *hash_kind_classic(const char *name)
{
    classic_kind *const kinds[] = {&md5_kind, &sha1_kind, &sha224_kind, &sha256_kind, &sha384_kind, &sha512_kind};
    for (size_t at = 0; at < COUNT_OF(kinds); at++) {
        if (strcasecmp(name, kinds[at]->base.name) == 0)
            return &kinds[at]->base;
    }
    return NULL;
}

static int add_type(PyObject *module, const char *name, classic_kind *kind)
{
    return PyType_Ready(&kind->base.type) < 0 || hash_module_exec(module) < 0
               ? -1
               : PyModule_AddObjectRef(module, name, (PyObject *)kind);
}

static int md5_exec(PyObject *module) { return add_type(module, "MD5Type", &md5_kind); }
static int sha1_exec(PyObject *module) { return add_type(module, "SHA1Type", &sha1_kind); }

static int sha2_exec(PyObject *module)
{
    bool failed = add_type(module, "SHA224Type", &sha224_kind) < 0 ||
                  add_type(module, "SHA256Type", &sha256_kind) < 0 || add_type(module, "SHA384Type", &sha384_kind) < 0;
    return failed ? -1 : add_type(module, "SHA512Type", &sha512_kind);
}

static PyMethodDef md5_functions[] = {BUILTIN_ROW(_md5, md5), {0}};
static PyMethodDef sha1_functions[] = {BUILTIN_ROW(_sha1, sha1), {0}};
static PyMethodDef sha2_functions[] = {BUILTIN_ROW(_sha2, sha224),
                                       BUILTIN_ROW(_sha2, sha256),
                                       BUILTIN_ROW(_sha2, sha384),
                                       BUILTIN_ROW(_sha2, sha512),
                                       {0}};

DEFINE_MODULE(_md5, "The MD5 hash.", md5_functions, md5_exec);
DEFINE_MODULE(_sha1, "The SHA-1 hash.", sha1_functions, sha1_exec);
DEFINE_MODULE(_sha2, "The SHA-2 hashes.", sha2_functions, sha2_exec);
