/* modules/hashes/blake2.c: the _blake2 module, on libb2. */
#include "modules/define.h"
#include "modules/hashes/hasher.h"
#include "types/exception/exception.h"

#include <blake2.h>

_Static_assert(sizeof(blake2b_state) <= sizeof(((hasher *)0)->state), "the larger state fits");

#define b2_functions(X) \
    X(blake2b_init_param) X(blake2b_update) X(blake2b_final) X(blake2s_init_param) X(blake2s_update) X(blake2s_final)
DELAYED_LIBRARY(b2, "libb2.so.1");

typedef struct {
    hash_kind base;      /* its digest size is also the largest key and inner hash */
    int salt_size;       /* also that of the personalisation */
    int offset_size;     /* of the node offset in the parameter block */
    size_t last_node_at; /* in the state */
    int (*init)(void *state, const void *parameters);
    int (*update)(void *state, const uint8_t *data, size_t size);
    int (*final)(void *state, uint8_t *digest, size_t size);
} blake2_kind;

static void update(hasher *self, const uint8_t *data, size_t size)
{
    ((blake2_kind *)hasher_kind(self))->update(self->state, data, size);
}
static void finish(hasher *self, uint8_t *digest, size_t size)
{
    ((blake2_kind *)hasher_kind(self))->final(self->state, digest, size);
}

/* With the default parameters. */
static int start(hasher *self)
{
    uint8_t parameters[BLAKE2B_OUTBYTES] = {(uint8_t)self->digest_size, 0, 1, 1};
    return library_load(&b2_library) < 0 ? -1 : ((blake2_kind *)hasher_kind(self))->init(self->state, parameters);
}

#define blake2_new_signature(PARAM, MARK) \
    PARAM(object, data, b "", NULL)       \
    MARK(*)                               \
    PARAM(object, digest_size, ABSENT)    \
    PARAM(buffer, key, b "", 0)           \
    PARAM(buffer, salt, b "", 0)          \
    PARAM(buffer, person, b "", 0)        \
    PARAM(int, fanout, 1)                 \
    PARAM(int, depth, 1)                  \
    PARAM(object, leaf_size, 0, NULL)     \
    PARAM(object, node_offset, 0, NULL)   \
    PARAM(int, node_depth, 0)             \
    PARAM(int, inner_size, 0)             \
    PARAM(truth, last_node, False) PARAM(truth, usedforsecurity, True) PARAM(object, string, None, NULL)
BUILTIN_PARSER(blake2, new)

static int write_number(uint8_t *out, int size, PyObject *given, const char *name)
{
    uint64_t value = 0;
    if (given && PyLong_AsUInt64(given, &value) < 0)
        return -1;
    memcpy(out, &value, size);
    return size < 8 && value >> 8 * size ? error_format(PyExc_OverflowError, "%s is too large", name) : 0;
}

static int write_bytes(uint8_t *out, int size, const Py_buffer *given, const char *name)
{
    if (given->len > size)
        return error_format(PyExc_ValueError, "maximum %s length is %d bytes", name, size);
    if (given->len)
        memcpy(out, given->buf, given->len);
    return 0;
}

static int write_byte(uint8_t *out, int value, int least, int most, const char *name)
{
    *out = (uint8_t)value;
    return value < least || value > most
               ? error_format(PyExc_ValueError, "%s must be between %d and %d", name, least, most)
               : 0;
}

/* Fills in a zeroed parameter block, which is as long as the largest digest. */
static int write_parameters(uint8_t *block, const blake2_kind *kind, const blake2_new_args *args, int digest_size)
{
    int largest = kind->base.digest_size, salt = kind->salt_size;
    if (digest_size < 1 || digest_size > largest)
        return error_format(PyExc_ValueError, "digest_size for B%s must be between 1 and %d bytes, here it is %d",
                            kind->base.name + 1, largest, digest_size);
    block[0] = (uint8_t)digest_size;
    block[1] = (uint8_t)args->key.len;
    uint8_t *after_offset = block + 8 + kind->offset_size;
    bool failed = write_bytes(block + largest - 2 * salt, salt, &args->salt, "salt") < 0 ||
                  write_bytes(block + largest - salt, salt, &args->person, "person") < 0 ||
                  write_byte(block + 2, args->fanout, 0, 255, "fanout") < 0 ||
                  write_byte(block + 3, args->depth, 1, 255, "depth") < 0 ||
                  write_number(block + 4, 4, args->leaf_size, "leaf_size") < 0 ||
                  write_number(block + 8, kind->offset_size, args->node_offset, "node_offset") < 0 ||
                  write_byte(after_offset, args->node_depth, 0, 255, "node_depth") < 0 ||
                  write_byte(after_offset + 1, args->inner_size, 0, largest, "inner_size") < 0;
    return failed ? -1 : 0;
}

static PyObject *construct(PyObject *type, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)
{
    blake2_kind *kind = (blake2_kind *)type;
    blake2_new_args args __attribute__((cleanup(blake2_new_release)));
    uint8_t parameters[BLAKE2B_OUTBYTES] = {0}, key_block[BLAKE2B_BLOCKBYTES] = {0};
    int digest_size = kind->base.digest_size;
    if (blake2_new_parse(&args, argv, argc, kwnames) < 0 ||
        (args.digest_size && arg_convert_int(args.digest_size, &digest_size, (arg_place){0}) < 0) ||
        write_parameters(parameters, kind, &args, digest_size) < 0 ||
        write_bytes(key_block, kind->base.digest_size, &args.key, "key") < 0)
        return NULL;
    hasher *self = library_load(&b2_library) == 0 ? hasher_alloc(&kind->base) : NULL;
    if (self) {
        self->digest_size = digest_size;
        kind->init(self->state, parameters);
        ((uint8_t *)self->state)[kind->last_node_at] = args.last_node;
        if (args.key.len)
            update(self, key_block, kind->base.block_size);
    }
    explicit_bzero(key_block, sizeof key_block);
    return hasher_feed_first(self, args.data, args.string);
}
BUILTIN_NEW_RAW(blake2, construct)

static PyGetSetDef getset[] = {HASHER_GETSET_ROWS, {0}};

#define BLAKE2_KIND(name, NAME, offset_size)                                                                        \
    {                                                                                                               \
        {{TYPE_HEAD("_blake2." #name, hasher),                                                                      \
          .tp_doc = "A BLAKE2 hash, which may be keyed, salted or a node of a tree.", .tp_methods = hasher_methods, \
          .tp_getset = getset, .tp_new = blake2_new, .tp_vectorcall = blake2_vectorcall},                           \
         #name,                                                                                                     \
         NAME##_OUTBYTES,                                                                                           \
         NAME##_BLOCKBYTES,                                                                                         \
         start,                                                                                                     \
         update,                                                                                                    \
         finish},                                                                                                   \
            NAME##_SALTBYTES, offset_size, offsetof(name##_state, last_node), (void *)name##_init_param,            \
            (void *)name##_update, (void *)name##_final                                                             \
    }

static blake2_kind kinds[] = {BLAKE2_KIND(blake2b, BLAKE2B, 8), BLAKE2_KIND(blake2s, BLAKE2S, 6)};

hash_kind *hash_kind_blake2(const char *name)
{
    for (size_t at = 0; at < COUNT_OF(kinds); at++) {
        if (strcasecmp(name, kinds[at].base.name) == 0)
            return (hash_kind *)&kinds[at];
    }
    return NULL;
}

static int blake2_exec(PyObject *module)
{
    static const char *const limits[] = {"SALT_SIZE", "PERSON_SIZE", "MAX_KEY_SIZE", "MAX_DIGEST_SIZE"};
    for (blake2_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        if (PyModule_AddType(module, &kind->base.type) < 0)
            return -1;
        for (size_t at = 0; at < COUNT_OF(limits); at++) {
            char name[32];
            snprintf(name, sizeof name, "BLAKE2%c_%s", kind == kinds ? 'B' : 'S', limits[at]);
            OWNED PyObject *value = PyLong_FromLong(at < 2 ? kind->salt_size : kind->base.digest_size);
            if (!value || PyDict_SetItemString(kind->base.type.tp_dict, limits[at], value) < 0 ||
                PyModule_AddObjectRef(module, name, value) < 0)
                return -1;
        }
    }
    return hash_module_exec(module);
}

DEFINE_MODULE(_blake2, "The BLAKE2 hashes.", NULL, blake2_exec);
