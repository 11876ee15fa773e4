/* runtime/import/cache.c: writes bytecode caches that can be checked, and has importlib rebuild those that fail.
 *
 * A file is the usual 16-byte header and marshal data, then a trailer that other readers of marshal data never reach.
 * importlib trusts whatever follows a valid header, so the functions that write and classify a file are replaced.
 */

#include "model/signature.h"
#include "runtime/import/import.h"
#include "runtime/import/stand_ins.h"
#include "runtime/marshal/marshal.h"

enum { HEADER_SIZE = 16, HASH_BASED = 1, CHECK_SOURCE = 2 };

typedef struct {
    uint64_t compiler; /* a cache from another build of the compiler is stale */
    uint64_t checksum; /* of the marshal data */
    char tag[8];
} cache_trailer;

static const char trailer_tag[8] = "\0krait\r\n";

extern const unsigned long long build_compiler_digest;

static uint64_t mix(uint64_t sum, uint64_t word) { return ((sum << 27 | sum >> 37) ^ word) * 0x9e3779b97f4a7c15; }

/* Guards against accidents, not against attackers. */
static uint64_t checksum(const char *data, size_t size)
{
    enum { LANES = 4 }; /* which do not wait for each other's multiplications */
    uint64_t sums[LANES] = {size}, words[LANES] = {0};
    memcpy(words, data, size % sizeof words);
    for (size_t at = size % sizeof words;; at += sizeof words) {
#pragma GCC unroll 4
        for (int i = 0; i < LANES; i++)
            sums[i] = mix(sums[i], words[i]);
        if (at == size)
            return mix(mix(mix(sums[0], sums[1]), sums[2]), sums[3]);
        memcpy(words, data + at, sizeof words);
    }
}

static PyObject *make_file(PyObject *code, uint32_t flags, const void *validator)
{
    OWNED PyObject *body = marshal_dumps_deferring(code);
    if (!body)
        return NULL;
    size_t size = (size_t)PyBytes_GET_SIZE(body);
    cache_trailer trailer = {build_compiler_digest, checksum(PyBytes_AS_STRING(body), size)};
    memcpy(trailer.tag, trailer_tag, sizeof trailer.tag);
    PyObject *file = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)(HEADER_SIZE + size + sizeof trailer));
    if (file) {
        char *end = mempcpy(PyByteArray_AS_STRING(file), (uint32_t[]){IMPORT_MAGIC, flags}, 8);
        end = mempcpy(end, validator, 8);
        end = mempcpy(end, PyBytes_AS_STRING(body), size);
        memcpy(end, &trailer, sizeof trailer);
    }
    return file;
}

#define cache__code_to_timestamp_pyc_signature(PARAM, MARK) \
    PARAM(object, code) PARAM(object, mtime, 0, NULL) PARAM(object, source_size, 0, NULL)
BUILTIN_FUNCTION(cache, _code_to_timestamp_pyc, "Make a cache file that is valid for a source of this time and size.")
{
    uint32_t stamp[2] = {0};
    PyObject *numbers[] = {args.mtime, args.source_size};
    for (int i = 0; i < 2; i++) {
        OWNED PyObject *whole = numbers[i] ? PyNumber_Long(numbers[i]) : PyLong_FromLong(0);
        if (!whole)
            return NULL;
        stamp[i] = (uint32_t)PyLong_AsUnsignedLongMask(whole);
    }
    return make_file(args.code, 0, stamp);
}

#define cache__code_to_hash_pyc_signature(PARAM, MARK) \
    PARAM(object, code) PARAM(buffer, source_hash) PARAM(truth, checked, True)
BUILTIN_FUNCTION(cache, _code_to_hash_pyc, "Make a cache file that is valid for a source with this hash.")
{
    if (args.source_hash.len != 8)
        return PyErr_Format(PyExc_ValueError, "the source hash must be 8 bytes long");
    return make_file(args.code, HASH_BASED | (args.checked ? CHECK_SOURCE : 0), args.source_hash.buf);
}

static bool is_sound(const char *body, size_t size)
{
    cache_trailer trailer = {0};
    if (size >= sizeof trailer)
        memcpy(&trailer, body + size - sizeof trailer, sizeof trailer);
    if (!memcmp(trailer.tag, trailer_tag, sizeof trailer.tag))
        return trailer.compiler == build_compiler_digest && trailer.checksum == checksum(body, size - sizeof trailer);
    /* Either cut short or written by some other tool: only reading it can tell. */
    OWNED PyObject *code = PyMarshal_ReadObjectFromString(body, (Py_ssize_t)size);
    PyErr_Clear();
    return code && PyCode_Check(code);
}

/* `self` is importlib's own function, which checks the header. */
#define cache__classify_pyc_signature(PARAM, MARK) PARAM(object, data) PARAM(object, name) PARAM(dict, exc_details)
BUILTIN_FUNCTION(cache, _classify_pyc, "Return the flags of a bytecode file, or raise ImportError if it is unusable.")
{
    OWNED PyObject *flags = PyObject_Vectorcall(self, (PyObject *[]){args.data, args.name, args.exc_details}, 3, NULL);
    OWNED PyObject *path = Py_XNewRef(PyDict_GetItem(args.exc_details, NAME(path)));
    /* A file under any other name is no cache: there may be no source to rebuild it from. */
    if (!flags || !path || !PyUnicode_Check(path) || !PyUnicode_Contains(path, STRING("." RUNTIME_CACHE_TAG ".")))
        return ref_take(&flags);
    Py_buffer view;
    if (PyObject_GetBuffer(args.data, &view, PyBUF_SIMPLE) < 0)
        return NULL;
    bool sound = view.len >= HEADER_SIZE && is_sound((char *)view.buf + HEADER_SIZE, (size_t)view.len - HEADER_SIZE);
    PyBuffer_Release(&view);
    return sound ? ref_take(&flags)
                 : PyErr_SetImportError(STRING("damaged or outdated bytecode cache"), args.name, path);
}

static PyMethodDef stand_ins[] = {
    BUILTIN_ROW(cache, _code_to_timestamp_pyc),
    BUILTIN_ROW(cache, _code_to_hash_pyc),
    BUILTIN_ROW(cache, _classify_pyc),
    {0},
};
STAND_INS(caches, "_frozen_importlib_external", stand_ins);
