/* modules/compression/lzma.c: the _lzma module, on liblzma. */
#include "modules/compression/stream.h"

#include <lzma.h>

#define xz_functions(X)        \
    X(lzma_alone_decoder)      \
    X(lzma_alone_encoder)      \
    X(lzma_auto_decoder)       \
    X(lzma_check_is_supported) \
    X(lzma_code)               \
    X(lzma_easy_encoder)       \
    X(lzma_end)                \
    X(lzma_get_check)          \
    X(lzma_lzma_preset)        \
    X(lzma_properties_decode)  \
    X(lzma_properties_encode)  \
    X(lzma_properties_size) X(lzma_raw_decoder) X(lzma_raw_encoder) X(lzma_stream_decoder) X(lzma_stream_encoder)
DELAYED_LIBRARY(xz, "liblzma.so.5");

enum { FORMAT_AUTO, FORMAT_XZ, FORMAT_ALONE, FORMAT_RAW, CHECK_UNKNOWN = LZMA_CHECK_ID_MAX + 1 };

static PyObject *lzma_error;

typedef struct {
    stream_object head;
    lzma_stream stream;
    int check;
} lzma_object;

#define LZMA ((lzma_object *)self)

static int check_status(long status)
{
    static const char *const messages[] = {
        [LZMA_UNSUPPORTED_CHECK] = "Unsupported integrity check",
        [LZMA_MEMLIMIT_ERROR] = "Memory usage limit exceeded",
        [LZMA_FORMAT_ERROR] = "Input format not supported by decoder",
        [LZMA_OPTIONS_ERROR] = "Invalid or unsupported options",
        [LZMA_DATA_ERROR] = "Corrupt input data",
        [LZMA_BUF_ERROR] = "Insufficient buffer space",
        [LZMA_PROG_ERROR] = "Internal error",
    };
    if (status == LZMA_OK || status == LZMA_MEM_ERROR)
        return status == LZMA_OK ? 0 : (PyErr_NoMemory(), -1);
    const char *message = (size_t)status < COUNT_OF(messages) ? messages[status] : NULL;
    return error_format(lzma_error, message ?: "Unrecognized error from liblzma: %ld", status);
}

static step_outcome step(stream_object *self, stream_window *window, int mode)
{
    lzma_stream *stream = &LZMA->stream;
    stream->next_in = window->in;
    stream->avail_in = window->in_size;
    stream->next_out = window->out;
    stream->avail_out = window->out_size;
    self->status = lzma_code(stream, mode);
    stream_advance(window, stream->next_in, stream->next_out);
    switch (self->status) {
    case LZMA_GET_CHECK:
    case LZMA_NO_CHECK: LZMA->check = lzma_get_check(stream); return STEP_BUSY;
    case LZMA_OK: return mode == LZMA_FINISH ? STEP_BUSY : STEP_IDLE;
    case LZMA_STREAM_END: return STEP_END;
    /* Two steps in a row made no progress, which is natural without input or room. */
    case LZMA_BUF_ERROR: return window->in_size && window->out_size ? STEP_FAILED : STEP_IDLE;
    default: return STEP_FAILED;
    }
}

static void raise_error(stream_object *self, int mode) { check_status(self->status); }
static const stream_driver driver = {step, raise_error, "Already at end of stream"};

static void lzma_dealloc(PyObject *self)
{
    lzma_end(&LZMA->stream);
    stream_free(self);
}

/* Filters. */

typedef union {
    lzma_options_lzma lzma;
    lzma_options_delta delta;
    lzma_options_bcj branch;
} filter_options;

typedef struct {
    lzma_filter filters[LZMA_FILTERS_MAX + 1];
    filter_options options[LZMA_FILTERS_MAX];
} filter_chain;

/* An option of 32 bits. `is_stored` if a filter's encoded properties hold it. */
typedef struct {
    const char *name;
    size_t offset;
    bool is_stored;
} option;

typedef struct {
    const char *name;
    option options[9];
} filter_family;

#define OPTION(layout, name, is_stored)                         \
    {                                                           \
#name, offsetof(lzma_options_##layout, name), is_stored \
    }
static const filter_family lzma_family = {
    "LZMA",
    {OPTION(lzma, lc, true), OPTION(lzma, lp, true), OPTION(lzma, pb, true), OPTION(lzma, dict_size, true),
     OPTION(lzma, mode, false), OPTION(lzma, nice_len, false), OPTION(lzma, mf, false), OPTION(lzma, depth, false)}};
static const filter_family delta_family = {"delta", {OPTION(delta, dist, true)}};
static const filter_family branch_family = {"BCJ", {OPTION(bcj, start_offset, true)}};

static const filter_family *family_of(lzma_vli id)
{
    if (id == LZMA_FILTER_LZMA1 || id == LZMA_FILTER_LZMA2)
        return &lzma_family;
    if (id >= LZMA_FILTER_DELTA && id <= LZMA_FILTER_SPARC)
        return id == LZMA_FILTER_DELTA ? &delta_family : &branch_family;
    return (const filter_family *)PyErr_Format(PyExc_ValueError, "Invalid filter ID: %llu", (unsigned long long)id);
}

static int apply_preset(lzma_options_lzma *options, uint32_t preset)
{
    return lzma_lzma_preset(options, preset) ? error_format(lzma_error, "Invalid compression preset: %u", preset) : 0;
}

/* Returns 1 if the key is there, 0 if not, or -1. */
static int read_option(PyObject *specifier, const char *key, uint32_t *out)
{
    OWNED PyObject *value = NULL;
    int found = PyMapping_GetOptionalItemString(specifier, key, &value);
    return found > 0 && PyLong_AsUInt32(value, out) < 0 ? -1 : found;
}

static int read_filter(PyObject *specifier, lzma_filter *filter, filter_options *options)
{
    if (!PyMapping_Check(specifier))
        return error_format(PyExc_TypeError, "Filter specifier must be a dict or dict-like object");
    OWNED PyObject *id = NULL;
    if (PyMapping_GetOptionalItemString(specifier, "id", &id) == 0)
        return error_format(PyExc_ValueError, "Filter specifier must have an \"id\" entry");
    const filter_family *family = !id || PyLong_AsUInt64(id, &filter->id) < 0 ? NULL : family_of(filter->id);
    if (!family)
        return -1;
    memset(filter->options = options, 0, sizeof *options);
    uint32_t preset = LZMA_PRESET_DEFAULT;
    int known = family == &lzma_family ? read_option(specifier, "preset", &preset) : 0;
    if (known < 0 || (family == &lzma_family && apply_preset(&options->lzma, preset) < 0))
        return -1;
    if (family == &delta_family)
        options->delta.dist = 1;
    for (const option *item = family->options; item->name && !error_occurred(); item++)
        known += read_option(specifier, item->name, (uint32_t *)((char *)options + item->offset));
    if (error_occurred() || PyMapping_Size(specifier) != known + 1)
        return error_format(PyExc_ValueError, "Invalid filter specifier for %s filter", family->name);
    return 0;
}

static int read_chain(PyObject *specifiers, filter_chain *chain)
{
    Py_ssize_t count = PySequence_Size(specifiers);
    if (count < 0 || count > LZMA_FILTERS_MAX)
        return count < 0 ? -1
                         : error_format(PyExc_ValueError, "Too many filters - liblzma supports a maximum of %d",
                                        LZMA_FILTERS_MAX);
    for (Py_ssize_t i = 0; i < count; i++) {
        OWNED PyObject *specifier = PySequence_GetItem(specifiers, i);
        if (!specifier || read_filter(specifier, &chain->filters[i], &chain->options[i]) < 0)
            return -1;
    }
    chain->filters[count].id = LZMA_VLI_UNKNOWN;
    return 0;
}

BUILTIN_FUNCTION_O(_lzma, _encode_filter_properties, filter, "Write a filter's options as a zip archive stores them.")
{
    lzma_filter parsed;
    filter_options options;
    uint32_t size;
    if (read_filter(filter, &parsed, &options) < 0 || check_status(lzma_properties_size(&size, &parsed)) < 0)
        return NULL;
    OWNED PyObject *result = PyBytes_FromStringAndSize(NULL, size);
    return !result || check_status(lzma_properties_encode(&parsed, (uint8_t *)PyBytes_AS_STRING(result))) < 0
               ? NULL
               : ref_take(&result);
}

static PyObject *describe_filter(const lzma_filter *filter)
{
    const filter_family *family = family_of(filter->id);
    OWNED PyObject *specifier = family ? Py_BuildValue("{sK}", "id", filter->id) : NULL;
    for (int i = 0; specifier && filter->options && family->options[i].is_stored; i++) {
        const option *item = &family->options[i];
        if (filter->id == LZMA_FILTER_LZMA2 && item->offset != offsetof(lzma_options_lzma, dict_size))
            continue;
        OWNED PyObject *value = int_from_int64(*(uint32_t *)((char *)filter->options + item->offset));
        if (!value || PyDict_SetItemString(specifier, item->name, value) < 0)
            return NULL;
    }
    return ref_take(&specifier);
}

#define _lzma__decode_filter_properties_signature(PARAM, MARK) \
    PARAM(object, filter_id) PARAM(buffer, encoded_props) MARK(/)
BUILTIN_FUNCTION(_lzma, _decode_filter_properties, "Read a filter's options as a zip archive stores them.")
{
    lzma_filter filter;
    if (PyLong_AsUInt64(args.filter_id, &filter.id) < 0 ||
        check_status(lzma_properties_decode(&filter, NULL, args.encoded_props.buf, args.encoded_props.len)) < 0)
        return NULL;
    PyObject *specifier = describe_filter(&filter);
    free(filter.options);
    return specifier;
}

#define _lzma_is_check_supported_signature(PARAM, MARK) PARAM(int, check_id) MARK(/)
BUILTIN_FUNCTION(_lzma, is_check_supported, "Tell whether the library has an integrity check.")
{
    return bool_from(lzma_check_is_supported(args.check_id));
}

/* Compressors and decompressors. */

static int refuse_format(int format)
{
    return error_format(PyExc_ValueError,
                        format == FORMAT_RAW ? "Must specify filters for FORMAT_RAW" : "Invalid container format: %d",
                        format);
}

/* `chain` is NULL if the preset is to be used. */
static int start_encoder(lzma_stream *stream, int format, lzma_check check, uint32_t preset, const filter_chain *chain)
{
    if (format == FORMAT_XZ)
        return check_status(chain ? lzma_stream_encoder(stream, chain->filters, check)
                                  : lzma_easy_encoder(stream, preset, check));
    if (format != FORMAT_ALONE)
        return format == FORMAT_RAW && chain ? check_status(lzma_raw_encoder(stream, chain->filters))
                                             : refuse_format(format);
    if (chain && (chain->filters[0].id != LZMA_FILTER_LZMA1 || chain->filters[1].id != LZMA_VLI_UNKNOWN))
        return error_format(PyExc_ValueError, "Invalid filter chain for FORMAT_ALONE - must be a single LZMA1 filter");
    lzma_options_lzma options;
    return !chain && apply_preset(&options, preset) < 0
               ? -1
               : check_status(lzma_alone_encoder(stream, chain ? &chain->options[0].lzma : &options));
}

#define LZMACompressor_new_signature(PARAM, MARK) \
    PARAM(int, format, FORMAT_XZ) PARAM(int, check, -1) PARAM(object, preset, None) PARAM(object, filters, None)
BUILTIN_NEW(LZMACompressor, "Compresses data that comes in parts.")
{
    if (args.format != FORMAT_XZ && args.check != -1 && args.check != LZMA_CHECK_NONE)
        return PyErr_Format(PyExc_ValueError, "Integrity checks are only supported by FORMAT_XZ");
    if (args.preset != Py_None && args.filters != Py_None)
        return PyErr_Format(PyExc_ValueError, "Cannot specify both preset and filter chain");
    uint32_t preset = LZMA_PRESET_DEFAULT;
    filter_chain chain;
    if ((args.preset != Py_None && PyLong_AsUInt32(args.preset, &preset) < 0) ||
        (args.filters != Py_None && read_chain(args.filters, &chain) < 0))
        return NULL;
    OWNED PyObject *self = stream_new(type, &driver);
    lzma_check check = args.check == -1 ? LZMA_CHECK_CRC64 : args.check;
    return !self ||
                   start_encoder(&LZMA->stream, args.format, check, preset, args.filters == Py_None ? NULL : &chain) < 0
               ? NULL
               : ref_take(&self);
}

#define LZMACompressor_compress_signature(PARAM, MARK) PARAM(buffer, data) MARK(/)
BUILTIN_METHOD(LZMACompressor, compress, "Compress some more, and give the output that is ready.")
{
    return stream_compress(self, &args.data);
}
BUILTIN_METHOD_NOARGS(LZMACompressor, flush, "End the stream, and give the rest of the output.")
{
    return stream_finish(self, LZMA_FINISH);
}

static int start_decoder(lzma_object *self, int format, uint64_t memory, PyObject *filters)
{
    enum { FLAGS = LZMA_TELL_ANY_CHECK | LZMA_TELL_NO_CHECK };
    filter_chain chain;
    self->check = format <= FORMAT_XZ ? CHECK_UNKNOWN : LZMA_CHECK_NONE;
    switch (format) {
    case FORMAT_AUTO: return check_status(lzma_auto_decoder(&self->stream, memory, FLAGS));
    case FORMAT_XZ: return check_status(lzma_stream_decoder(&self->stream, memory, FLAGS));
    case FORMAT_ALONE: return check_status(lzma_alone_decoder(&self->stream, memory));
    }
    if (filters == Py_None)
        return refuse_format(format);
    return read_chain(filters, &chain) < 0 ? -1 : check_status(lzma_raw_decoder(&self->stream, chain.filters));
}

#define LZMADecompressor_new_signature(PARAM, MARK) \
    PARAM(int, format, FORMAT_AUTO) PARAM(object, memlimit, None) PARAM(object, filters, None)
BUILTIN_NEW(LZMADecompressor, "Decompresses data that comes in parts.")
{
    if (args.memlimit != Py_None && args.format == FORMAT_RAW)
        return PyErr_Format(PyExc_ValueError, "Cannot specify memory limit with FORMAT_RAW");
    if (args.filters != Py_None && args.format != FORMAT_RAW)
        return PyErr_Format(PyExc_ValueError, "Cannot specify filters except with FORMAT_RAW");
    uint64_t memory = UINT64_MAX;
    OWNED PyObject *self =
        args.memlimit != Py_None && PyLong_AsUInt64(args.memlimit, &memory) < 0 ? NULL : stream_new(type, &driver);
    return !self || start_decoder(LZMA, args.format, memory, args.filters) < 0 ? NULL : ref_take(&self);
}

static PyTypeObject compressor_type = {
    TYPE_HEAD("_lzma.LZMACompressor", lzma_object),
    .tp_dealloc = lzma_dealloc,
    .tp_doc = LZMACompressor_doc,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(LZMACompressor, compress), BUILTIN_ROW(LZMACompressor, flush), {0}},
    .tp_new = LZMACompressor_new,
};

static PyTypeObject decompressor_type = {
    TYPE_HEAD("_lzma.LZMADecompressor", lzma_object),
    .tp_dealloc = lzma_dealloc,
    .tp_doc = LZMADecompressor_doc,
    .tp_methods = stream_decompressor_methods,
    .tp_members = (PyMemberDef[]){STREAM_DECOMPRESSOR_MEMBERS,
                                  {"check", Py_T_INT, offsetof(lzma_object, check), Py_READONLY},
                                  {0}},
    .tp_new = LZMADecompressor_new,
};

static int populate(PyObject *module)
{
#define OWN(name)                \
    {                            \
#name, (long)LZMA_##name \
    }
    static const int_constant constants[] = {
        CONSTANT(FORMAT_AUTO),
        CONSTANT(FORMAT_XZ),
        CONSTANT(FORMAT_ALONE),
        CONSTANT(FORMAT_RAW),
        CONSTANT(CHECK_UNKNOWN),
        OWN(CHECK_NONE),
        OWN(CHECK_CRC32),
        OWN(CHECK_CRC64),
        OWN(CHECK_SHA256),
        OWN(CHECK_ID_MAX),
        OWN(FILTER_LZMA1),
        OWN(FILTER_LZMA2),
        OWN(FILTER_DELTA),
        OWN(FILTER_X86),
        OWN(FILTER_IA64),
        OWN(FILTER_ARM),
        OWN(FILTER_ARMTHUMB),
        OWN(FILTER_SPARC),
        OWN(FILTER_POWERPC),
        OWN(MF_HC3),
        OWN(MF_HC4),
        OWN(MF_BT2),
        OWN(MF_BT3),
        OWN(MF_BT4),
        OWN(MODE_FAST),
        OWN(MODE_NORMAL),
        OWN(PRESET_DEFAULT),
        OWN(PRESET_EXTREME),
    };
    bool failed =
        library_load(&xz_library) < 0 || module_add_constants(module, constants) < 0 ||
        PyModule_AddType(module, &compressor_type) < 0 || PyModule_AddType(module, &decompressor_type) < 0 ||
        PyModule_AddObjectRef(module, "LZMAError",
                              lzma_error = lzma_error ?: PyErr_NewException("_lzma.LZMAError", NULL, NULL)) < 0;
    return failed ? -1 : 0;
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(_lzma, is_check_supported),
    BUILTIN_ROW(_lzma, _encode_filter_properties),
    BUILTIN_ROW(_lzma, _decode_filter_properties),
    {0},
};

DEFINE_MODULE(_lzma, "Compression in the xz and lzma formats.", functions, populate);
