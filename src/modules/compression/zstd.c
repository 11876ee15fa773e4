/* modules/compression/zstd.c: the _zstd module, on libzstd. */
#include "modules/compression/stream.h"
#include "runtime/os.h"

#include <zdict.h>
#include <zstd.h>

#define zstandard_functions(X)      \
    X(ZDICT_finalizeDictionary)     \
    X(ZDICT_trainFromBuffer)        \
    X(ZSTD_CCtx_loadDictionary)     \
    X(ZSTD_CCtx_refCDict)           \
    X(ZSTD_CCtx_refPrefix)          \
    X(ZSTD_CCtx_reset)              \
    X(ZSTD_CCtx_setParameter)       \
    X(ZSTD_CCtx_setPledgedSrcSize)  \
    X(ZSTD_DCtx_loadDictionary)     \
    X(ZSTD_DCtx_refDDict)           \
    X(ZSTD_DCtx_refPrefix)          \
    X(ZSTD_DCtx_reset)              \
    X(ZSTD_DCtx_setParameter)       \
    X(ZSTD_DStreamOutSize)          \
    X(ZSTD_cParam_getBounds)        \
    X(ZSTD_compressStream2)         \
    X(ZSTD_createCCtx)              \
    X(ZSTD_createCDict)             \
    X(ZSTD_createDCtx)              \
    X(ZSTD_createDDict)             \
    X(ZSTD_dParam_getBounds)        \
    X(ZSTD_decompressStream)        \
    X(ZSTD_findFrameCompressedSize) \
    X(ZSTD_freeCCtx)                \
    X(ZSTD_freeCDict)               \
    X(ZSTD_freeDCtx)                \
    X(ZSTD_freeDDict)               \
    X(ZSTD_getDictID_fromDict)      \
    X(ZSTD_getDictID_fromFrame)     \
    X(ZSTD_getErrorName)            \
    X(ZSTD_getFrameContentSize)     \
    X(ZSTD_isError) X(ZSTD_maxCLevel) X(ZSTD_minCLevel) X(ZSTD_versionNumber) X(ZSTD_versionString)
DELAYED_LIBRARY(zstandard, "libzstd.so.1");

static PyObject *zstd_error;
/* DecompressionParameter and CompressionParameter, which the package registers. */
static PyObject *parameter_types[2];

static int check(size_t status, const char *doing)
{
    return ZSTD_isError(status) ? error_format(zstd_error, "Unable to %s: %s", doing, ZSTD_getErrorName(status)) : 0;
}

/* Dictionaries. */

enum { DIGESTED, UNDIGESTED, PREFIX };

typedef struct digest {
    struct digest *next;
    int level;
    ZSTD_CDict *tables;
} digest;

typedef struct {
    PyObject_HEAD
    PyObject *content;
    unsigned id;
    digest *for_compression; /* one for each level that has been used */
    ZSTD_DDict *for_decompression;
} zstd_dictionary;

#define DICTIONARY ((zstd_dictionary *)self)
#define CONTENT(dictionary) PyBytes_AS_STRING((dictionary)->content), Py_SIZE((dictionary)->content)

#define ZstdDict_new_signature(PARAM, MARK) PARAM(buffer, dict_content) MARK(/) MARK(*) PARAM(truth, is_raw, False)
BUILTIN_NEW(ZstdDict, "A dictionary for Zstandard, which any number of streams can share.")
{
    if (args.dict_content.len < 8)
        return PyErr_Format(PyExc_ValueError,
                            "Zstandard dictionary content too short (must have at least eight bytes)");
    OWNED PyObject *self = type->tp_alloc(type, 0);
    if (!self || !(DICTIONARY->content = PyBytes_FromStringAndSize(args.dict_content.buf, args.dict_content.len)))
        return NULL;
    DICTIONARY->id = ZSTD_getDictID_fromDict(CONTENT(DICTIONARY));
    return DICTIONARY->id || args.is_raw ? ref_take(&self)
                                         : PyErr_Format(PyExc_ValueError, "invalid Zstandard dictionary");
}

static void dictionary_dealloc(PyObject *self)
{
    for (digest *item = DICTIONARY->for_compression, *next; item; item = next) {
        next = item->next;
        ZSTD_freeCDict(item->tables);
        heap_free(item);
    }
    ZSTD_freeDDict(DICTIONARY->for_decompression);
    Py_XDECREF(DICTIONARY->content);
    Py_TYPE(self)->tp_free(self);
}

static Py_ssize_t dictionary_length(PyObject *self) { return Py_SIZE(DICTIONARY->content); }
static PyObject *get_with_role(PyObject *self, void *role) { return Py_BuildValue("On", self, (Py_ssize_t)role); }

static PyObject *dictionary_repr(PyObject *self)
{
    return PyUnicode_FromFormat("<ZstdDict dict_id=%u dict_size=%zd>", DICTIONARY->id, dictionary_length(self));
}

static PyTypeObject dictionary_type = {
    TYPE_HEAD("compression.zstd.ZstdDict", zstd_dictionary),
    .tp_dealloc = dictionary_dealloc,
    .tp_repr = dictionary_repr,
    .tp_as_sequence = &(PySequenceMethods){.sq_length = dictionary_length},
    .tp_doc = ZstdDict_doc,
    .tp_members = (PyMemberDef[]){{"dict_id", Py_T_UINT, offsetof(zstd_dictionary, id), Py_READONLY},
                                  {"dict_content", Py_T_OBJECT_EX, offsetof(zstd_dictionary, content), Py_READONLY},
                                  {0}},
    .tp_getset = (PyGetSetDef[]){{"as_digested_dict", get_with_role, .closure = (void *)DIGESTED},
                                 {"as_undigested_dict", get_with_role, .closure = (void *)UNDIGESTED},
                                 {"as_prefix", get_with_role, .closure = (void *)PREFIX},
                                 {0}},
    .tp_new = ZstdDict_new,
};

static ZSTD_CDict *digest_for(zstd_dictionary *self, int level)
{
    for (digest *item = self->for_compression; item; item = item->next) {
        if (item->level == level)
            return item->tables;
    }
    digest *item = heap_alloc(sizeof *item);
    ZSTD_CDict *tables = item ? BLOCKING(ZSTD_createCDict(CONTENT(self), level)) : NULL;
    if (!tables) {
        heap_free(item);
        return NULL;
    }
    *item = (digest){self->for_compression, level, tables};
    self->for_compression = item;
    return tables;
}

/* Streams. */

typedef struct {
    stream_object head;
    ZSTD_CCtx *compressor; /* one of these two is NULL */
    ZSTD_DCtx *decompressor;
    zstd_dictionary *dictionary;
    int level, last_mode;
} zstd_object;

#define ZSTD ((zstd_object *)self)

static step_outcome step(stream_object *self, stream_window *window, int mode)
{
    ZSTD_inBuffer in = {window->in, window->in_size};
    ZSTD_outBuffer out = {window->out, window->out_size};
    size_t status = ZSTD->compressor ? ZSTD_compressStream2(ZSTD->compressor, &out, &in, mode)
                                     : ZSTD_decompressStream(ZSTD->decompressor, &out, &in);
    self->status = (long)status;
    *window = (stream_window){in.pos ? window->in + in.pos : window->in, in.size - in.pos, window->out + out.pos,
                              out.size - out.pos};
    if (ZSTD_isError(status))
        return STEP_FAILED;
    if (ZSTD->compressor && mode == ZSTD_e_continue)
        return STEP_IDLE;
    return !status ? STEP_END : ZSTD->compressor ? STEP_BUSY : STEP_IDLE;
}

/* After an error a stream starts a new frame. */
static void raise_error(stream_object *self, int mode)
{
    check(self->status, ZSTD->compressor ? "compress Zstandard data" : "decompress Zstandard data");
    if (ZSTD->compressor)
        ZSTD_CCtx_reset(ZSTD->compressor, ZSTD_reset_session_only);
    else
        ZSTD_DCtx_reset(ZSTD->decompressor, ZSTD_reset_session_only);
}

static const stream_driver driver = {step, raise_error, "Already at the end of a Zstandard frame."};

static void zstd_dealloc(PyObject *self)
{
    ZSTD_freeCCtx(ZSTD->compressor);
    ZSTD_freeDCtx(ZSTD->decompressor);
    Py_XDECREF(ZSTD->dictionary);
    stream_free(self);
}

static int set_level(zstd_object *self, PyObject *value)
{
    int level = PyLong_AsInt(value), least = ZSTD_minCLevel(), most = ZSTD_maxCLevel();
    if (error_discard(PyExc_OverflowError))
        return error_format(PyExc_ValueError, "illegal compression level; the valid range is [%d, %d]", least, most);
    if (error_occurred())
        return -1;
    if (level < least || level > most)
        return error_format(PyExc_ValueError, "illegal compression level %d; the valid range is [%d, %d]", level, least,
                            most);
    return check(ZSTD_CCtx_setParameter(self->compressor, ZSTD_c_compressionLevel, self->level = level),
                 "set zstd compression level");
}

static const char *direction(bool compresses) { return compresses ? "compression" : "decompression"; }
static ZSTD_bounds bounds_of(int parameter, bool compresses)
{
    return compresses ? ZSTD_cParam_getBounds(parameter) : ZSTD_dParam_getBounds(parameter);
}

COLD static int refuse_parameter(bool compresses, int parameter, int value)
{
    OWNED PyObject *member =
        parameter_types[compresses] ? PyObject_CallFunction(parameter_types[compresses], "i", parameter) : NULL;
    OWNED PyObject *name = member ? PyObject_GetAttr(member, NAME(name)) : NULL;
    PyErr_Clear();
    if (!name && !(name = PyUnicode_FromFormat("unknown parameter (key %d)", parameter)))
        return -1;
    ZSTD_bounds bounds = bounds_of(parameter, compresses);
    if (ZSTD_isError(bounds.error))
        return error_format(PyExc_ValueError, "invalid %s parameter '%S'", direction(compresses), name);
    return error_format(PyExc_ValueError, "%s parameter '%S' received an illegal value %d; the valid range is [%d, %d]",
                        direction(compresses), name, value, bounds.lowerBound, bounds.upperBound);
}

static int set_parameter(zstd_object *self, PyObject *key, PyObject *value_object)
{
    bool compresses = self->compressor;
    if ((PyObject *)Py_TYPE(key) == parameter_types[!compresses])
        return error_format(PyExc_TypeError, "%s options dictionary key must not be a %sompressionParameter attribute",
                            direction(compresses), compresses ? "Dec" : "C");
    int parameter = PyLong_AsInt(key), value = error_occurred() ? -1 : PyLong_AsInt(value_object);
    if (error_occurred())
        return -1;
    if (compresses && parameter == ZSTD_c_compressionLevel)
        return set_level(self, value_object);
    size_t status = compresses ? ZSTD_CCtx_setParameter(self->compressor, parameter, value)
                               : ZSTD_DCtx_setParameter(self->decompressor, parameter, value);
    return ZSTD_isError(status) ? refuse_parameter(compresses, parameter, value) : 0;
}

static int set_options(zstd_object *self, PyObject *options)
{
    if (options == Py_None)
        return 0;
    if (!PyDict_Check(options))
        return error_format(PyExc_TypeError, "Zstd%sompressor() argument 'options' must be dict, not %T",
                            self->compressor ? "C" : "Dec", options);
    OWNED PyObject *copy = PyDict_Copy(options);
    PyObject *key, *value;
    for (Py_ssize_t position = 0; copy && PyDict_Next(copy, &position, &key, &value);) {
        if (set_parameter(self, key, value) < 0)
            return -1;
    }
    return copy ? 0 : -1;
}

/* `argument` is None, a ZstdDict, or a pair of one and its role. */
static int set_dictionary(zstd_object *self, PyObject *argument)
{
    if (argument == Py_None)
        return 0;
    bool is_pair =
        PyTuple_CheckExact(argument) && Py_SIZE(argument) == 2 && PyLong_Check(PyTuple_GET_ITEM(argument, 1));
    int role = is_pair ? PyLong_AsInt(PyTuple_GET_ITEM(argument, 1)) : self->compressor ? UNDIGESTED : DIGESTED;
    zstd_dictionary *dictionary = (zstd_dictionary *)(is_pair ? PyTuple_GET_ITEM(argument, 0) : argument);
    if (!Py_IS_TYPE(dictionary, &dictionary_type) || role < DIGESTED || role > PREFIX)
        return error_occurred() ? -1 : error_format(PyExc_TypeError, "zstd_dict argument should be a ZstdDict object.");
    self->dictionary = (zstd_dictionary *)Py_NewRef(dictionary);
    size_t status;
    if (role == DIGESTED) {
        void *tables = self->compressor ? (void *)digest_for(dictionary, self->level)
                                        : (dictionary->for_decompression =
                                               dictionary->for_decompression ?: ZSTD_createDDict(CONTENT(dictionary)));
        if (!tables)
            return error_format(zstd_error,
                                "Failed to create a ZSTD_%cDict instance from Zstandard dictionary content.",
                                self->compressor ? 'C' : 'D');
        status = self->compressor ? ZSTD_CCtx_refCDict(self->compressor, tables)
                                  : ZSTD_DCtx_refDDict(self->decompressor, tables);
    } else if (self->compressor) {
        status =
            (role == PREFIX ? ZSTD_CCtx_refPrefix : ZSTD_CCtx_loadDictionary)(self->compressor, CONTENT(dictionary));
    } else {
        status =
            (role == PREFIX ? ZSTD_DCtx_refPrefix : ZSTD_DCtx_loadDictionary)(self->decompressor, CONTENT(dictionary));
    }
    return check(status, self->compressor ? "load Zstandard dictionary or prefix for compression"
                                          : "load Zstandard dictionary or prefix for decompression");
}

#define ZstdCompressor_new_signature(PARAM, MARK) \
    PARAM(object, level, None) PARAM(object, options, None) PARAM(object, zstd_dict, None)
BUILTIN_NEW(ZstdCompressor, "Compresses data that comes in parts.")
{
    if (args.level != Py_None && args.options != Py_None)
        return PyErr_Format(PyExc_TypeError, "Only one of level or options should be used.");
    if (args.level != Py_None && !PyLong_Check(args.level))
        return PyErr_Format(PyExc_TypeError, "invalid type for level, expected int");
    OWNED zstd_object *self = stream_new(type, &driver);
    if (!self || !(self->compressor = ZSTD_createCCtx()))
        return PyErr_NoMemory();
    self->last_mode = ZSTD_e_end;
    bool failed = (args.level != Py_None && set_level(self, args.level) < 0) || set_options(self, args.options) < 0 ||
                  set_dictionary(self, args.zstd_dict) < 0;
    return failed ? NULL : ref_take(&self);
}

#define ZstdDecompressor_new_signature(PARAM, MARK) PARAM(object, zstd_dict, None) PARAM(object, options, None)
BUILTIN_NEW(ZstdDecompressor, "Decompresses one frame that comes in parts.")
{
    OWNED zstd_object *self = stream_new(type, &driver);
    if (!self || !(self->decompressor = ZSTD_createDCtx()))
        return PyErr_NoMemory();
    return set_dictionary(self, args.zstd_dict) < 0 || set_options(self, args.options) < 0 ? NULL : ref_take(&self);
}

static PyObject *compress(PyObject *self, stream_window window, int mode)
{
    STREAM_LOCKED(self);
    PyObject *result = stream_pump(locked, &window, mode, -1);
    ZSTD->last_mode = result ? mode : ZSTD_e_end;
    return result;
}

#define ZstdCompressor_compress_signature(PARAM, MARK) MARK(/) PARAM(buffer, data) PARAM(int, mode, 0)
BUILTIN_METHOD(ZstdCompressor, compress,
               "Compress some more, perhaps ending a block or a frame, and give the output that is ready.")
{
    if (args.mode < ZSTD_e_continue || args.mode > ZSTD_e_end)
        return PyErr_Format(PyExc_ValueError, "mode argument wrong value, it should be one of ZstdCompressor.CONTINUE, "
                                              "ZstdCompressor.FLUSH_BLOCK, ZstdCompressor.FLUSH_FRAME.");
    return compress(self, stream_input(&args.data), args.mode);
}

#define ZstdCompressor_flush_signature(PARAM, MARK) MARK(/) PARAM(int, mode, 2)
BUILTIN_METHOD(ZstdCompressor, flush, "End the frame, or only the block, and give the pending output.")
{
    if (args.mode != ZSTD_e_flush && args.mode != ZSTD_e_end)
        return PyErr_Format(
            PyExc_ValueError,
            "mode argument wrong value, it should be ZstdCompressor.FLUSH_FRAME or ZstdCompressor.FLUSH_BLOCK.");
    return compress(self, (stream_window){0}, args.mode);
}

BUILTIN_METHOD_O(ZstdCompressor, set_pledged_input_size, size,
                 "Promise the size of the next frame's content, for its header.")
{
    unsigned long long pledged = size == Py_None ? ZSTD_CONTENTSIZE_UNKNOWN : PyLong_AsUnsignedLongLong(size);
    if (error_occurred() && !error_discard(PyExc_OverflowError))
        return NULL;
    if (size != Py_None && pledged >= ZSTD_CONTENTSIZE_ERROR)
        return PyErr_Format(PyExc_ValueError, "size argument should be a positive int less than %llu",
                            ZSTD_CONTENTSIZE_ERROR);
    STREAM_LOCKED(self);
    if (ZSTD->last_mode != ZSTD_e_end)
        return PyErr_Format(PyExc_ValueError,
                            "set_pledged_input_size() method must be called when last_mode == FLUSH_FRAME");
    return check(ZSTD_CCtx_setPledgedSrcSize(ZSTD->compressor, pledged), "set pledged uncompressed content size") < 0
               ? NULL
               : Py_None;
}

static PyTypeObject compressor_type = {
    TYPE_HEAD("compression.zstd.ZstdCompressor", zstd_object),
    .tp_dealloc = zstd_dealloc,
    .tp_doc = ZstdCompressor_doc,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(ZstdCompressor, compress),
                                  BUILTIN_ROW(ZstdCompressor, flush),
                                  BUILTIN_ROW(ZstdCompressor, set_pledged_input_size),
                                  {0}},
    .tp_members = (PyMemberDef[]){{"last_mode", Py_T_INT, offsetof(zstd_object, last_mode), Py_READONLY}, {0}},
    .tp_new = ZstdCompressor_new,
};

static PyTypeObject decompressor_type = {
    TYPE_HEAD("compression.zstd.ZstdDecompressor", zstd_object),
    .tp_dealloc = zstd_dealloc,
    .tp_doc = ZstdDecompressor_doc,
    .tp_methods = stream_decompressor_methods,
    .tp_members = (PyMemberDef[]){STREAM_DECOMPRESSOR_MEMBERS, {0}},
    .tp_new = ZstdDecompressor_new,
};

/* Functions. */

/* Trains a dictionary, or finalizes `content` if that is not NULL. */
static PyObject *make_dictionary(PyObject *content, PyObject *samples, PyObject *sizes, Py_ssize_t room, int level)
{
    if (room <= 0)
        return PyErr_Format(PyExc_ValueError, "dict_size argument should be positive number.");
    OWNED PyObject *array = PyBytes_FromStringAndSize(NULL, Py_SIZE(sizes) * (Py_ssize_t)sizeof(size_t));
    if (!array)
        return NULL;
    size_t *lengths = (size_t *)PyBytes_AS_STRING(array), left = Py_SIZE(samples);
    Py_ssize_t count = 0;
    while (count < Py_SIZE(sizes) && (lengths[count] = PyLong_AsSize_t(PyTuple_GET_ITEM(sizes, count))) <= left)
        left -= lengths[count++];
    if (error_occurred() && !error_discard(PyExc_OverflowError))
        return NULL;
    if (left || count < Py_SIZE(sizes) || count > UINT_MAX)
        return PyErr_Format(PyExc_ValueError, "The samples size tuple doesn't match the concatenation's size.");
    OWNED PyObject *result = PyBytes_FromStringAndSize(NULL, room);
    if (!result)
        return NULL;
    char *out = PyBytes_AS_STRING(result), *in = PyBytes_AS_STRING(samples);
    size_t size = BLOCKING(content ? ZDICT_finalizeDictionary(out, room, PyBytes_AS_STRING(content), Py_SIZE(content),
                                                              in, lengths, (unsigned)count, (ZDICT_params_t){level})
                                   : ZDICT_trainFromBuffer(out, room, in, lengths, (unsigned)count));
    if (check(size, content ? "finalize the Zstandard dictionary" : "train the Zstandard dictionary") < 0)
        return NULL;
    return _PyBytes_Resize(&result, (Py_ssize_t)size) < 0 ? NULL : ref_take(&result);
}

#define SAMPLES(PARAM) PARAM(bytes, samples_bytes) PARAM(tuple, samples_sizes) PARAM(ssize, dict_size)
#define _zstd_train_dict_signature(PARAM, MARK) SAMPLES(PARAM) MARK(/)
BUILTIN_FUNCTION(_zstd, train_dict, "Make the content of a dictionary from samples.")
{
    return make_dictionary(NULL, args.samples_bytes, args.samples_sizes, args.dict_size, 0);
}

#define _zstd_finalize_dict_signature(PARAM, MARK) \
    PARAM(bytes, custom_dict_bytes) SAMPLES(PARAM) PARAM(int, compression_level) MARK(/)
BUILTIN_FUNCTION(_zstd, finalize_dict, "Add statistics from samples to the content of a dictionary.")
{
    return make_dictionary(args.custom_dict_bytes, args.samples_bytes, args.samples_sizes, args.dict_size,
                           args.compression_level);
}

#define _zstd_get_param_bounds_signature(PARAM, MARK) MARK(/) PARAM(int, parameter) PARAM(truth, is_compress)
BUILTIN_FUNCTION(_zstd, get_param_bounds, "Give the least and the greatest value of a parameter.")
{
    ZSTD_bounds bounds = bounds_of(args.parameter, args.is_compress);
    if (check(bounds.error, args.is_compress ? "get zstd compression parameter bounds"
                                             : "get zstd decompression parameter bounds") < 0)
        return NULL;
    return Py_BuildValue("ii", bounds.lowerBound, bounds.upperBound);
}

#define FRAME_ADVICE \
    "Ensure the frame_buffer argument starts from the beginning of a frame, and its length is not less than "
#define _zstd_get_frame_size_signature(PARAM, MARK) MARK(/) PARAM(buffer, frame_buffer)
BUILTIN_FUNCTION(_zstd, get_frame_size, "Give the compressed size of the first frame.")
{
    size_t size = ZSTD_findFrameCompressedSize(args.frame_buffer.buf, args.frame_buffer.len);
    if (ZSTD_isError(size))
        return PyErr_Format(zstd_error,
                            "Error when finding the compressed size of a Zstandard frame. " FRAME_ADVICE
                            "this complete frame. Zstd error message: %s.",
                            ZSTD_getErrorName(size));
    return PyLong_FromSize_t(size);
}

#define _zstd_get_frame_info_signature _zstd_get_frame_size_signature
BUILTIN_FUNCTION(_zstd, get_frame_info,
                 "Give the content size, or None, and the dictionary's id from a frame's header.")
{
    unsigned long long size = ZSTD_getFrameContentSize(args.frame_buffer.buf, args.frame_buffer.len);
    if (size == ZSTD_CONTENTSIZE_ERROR)
        return PyErr_Format(zstd_error,
                            "Error when getting information from the header of a Zstandard frame. " FRAME_ADVICE
                            "the frame header (6~18 bytes).");
    return Py_BuildValue("NI", size == ZSTD_CONTENTSIZE_UNKNOWN ? Py_None : PyLong_FromUnsignedLongLong(size),
                         ZSTD_getDictID_fromFrame(args.frame_buffer.buf, args.frame_buffer.len));
}

#define _zstd_set_parameter_types_signature(PARAM, MARK) \
    MARK(/) PARAM(type, c_parameter_type) PARAM(type, d_parameter_type)
BUILTIN_FUNCTION(_zstd, set_parameter_types,
                 "Register the enumerations of parameters, so that mixing them up is caught.")
{
    Py_XSETREF(parameter_types[true], Py_NewRef(args.c_parameter_type));
    Py_XSETREF(parameter_types[false], Py_NewRef(args.d_parameter_type));
    Py_RETURN_NONE;
}

static int populate(PyObject *module)
{
#define OWN(name)                  \
    {                              \
        "ZSTD_" #name, ZSTD_##name \
    }
    static const int_constant constants[] = {
        OWN(CLEVEL_DEFAULT),
        OWN(c_compressionLevel),
        OWN(c_windowLog),
        OWN(c_hashLog),
        OWN(c_chainLog),
        OWN(c_searchLog),
        OWN(c_minMatch),
        OWN(c_targetLength),
        OWN(c_strategy),
        OWN(c_enableLongDistanceMatching),
        OWN(c_ldmHashLog),
        OWN(c_ldmMinMatch),
        OWN(c_ldmBucketSizeLog),
        OWN(c_ldmHashRateLog),
        OWN(c_contentSizeFlag),
        OWN(c_checksumFlag),
        OWN(c_dictIDFlag),
        OWN(c_nbWorkers),
        OWN(c_jobSize),
        OWN(c_overlapLog),
        OWN(d_windowLogMax),
        OWN(fast),
        OWN(dfast),
        OWN(greedy),
        OWN(lazy),
        OWN(lazy2),
        OWN(btlazy2),
        OWN(btopt),
        OWN(btultra),
        OWN(btultra2),
    };
    static const int_constant modes[] = {
        {"CONTINUE", ZSTD_e_continue}, {"FLUSH_BLOCK", ZSTD_e_flush}, {"FLUSH_FRAME", ZSTD_e_end}};
    bool failed = library_load(&zstandard_library) < 0 || module_add_constants(module, constants) < 0 ||
                  PyModule_AddType(module, &dictionary_type) < 0 || PyModule_AddType(module, &compressor_type) < 0 ||
                  PyModule_AddType(module, &decompressor_type) < 0 ||
                  dict_add_constants(compressor_type.tp_dict, modes, COUNT_OF(modes)) < 0 ||
                  PyModule_AddObjectRef(
                      module, "ZstdError",
                      zstd_error = zstd_error ?: PyErr_NewException("compression.zstd.ZstdError", NULL, NULL)) < 0 ||
                  PyModule_AddIntConstant(module, "zstd_version_number", ZSTD_versionNumber()) < 0 ||
                  PyModule_AddStringConstant(module, "zstd_version", ZSTD_versionString()) < 0 ||
                  PyModule_AddIntConstant(module, "ZSTD_DStreamOutSize", (long)ZSTD_DStreamOutSize()) < 0;
    return failed ? -1 : 0;
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(_zstd, train_dict),
    BUILTIN_ROW(_zstd, finalize_dict),
    BUILTIN_ROW(_zstd, get_param_bounds),
    BUILTIN_ROW(_zstd, get_frame_size),
    BUILTIN_ROW(_zstd, get_frame_info),
    BUILTIN_ROW(_zstd, set_parameter_types),
    {0},
};

DEFINE_MODULE(_zstd, "Compression in the Zstandard format.", functions, populate);
