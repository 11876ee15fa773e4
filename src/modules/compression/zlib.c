/* modules/compression/zlib.c: the zlib module, on the library of that name. */
#define ZLIB_CONST
#include "modules/compression/stream.h"
#include "runtime/os.h"

#include <zlib.h>

#define zlib_functions(X)   \
    X(adler32_z)            \
    X(crc32_z)              \
    X(deflate)              \
    X(deflateCopy)          \
    X(deflateEnd)           \
    X(deflateInit2_)        \
    X(deflateSetDictionary) \
    X(inflate) X(inflateCopy) X(inflateEnd) X(inflateInit2_) X(inflateSetDictionary) X(zlibVersion)
DELAYED_LIBRARY(zlib, "libz.so.1");

enum { DEFLATED = Z_DEFLATED, DEF_MEM_LEVEL = 8, DEF_BUF_SIZE = 16 * 1024 };

static PyObject *zlib_error;
static PyTypeObject compress_type, decompress_type, bounded_type;

typedef struct {
    stream_object head;
    z_stream stream; /* its `state` is NULL before it starts and after it is ended */
    PyObject *dictionary, *unconsumed_tail;
} zlib_object;

#define ZLIB ((zlib_object *)self)

static PyObject *refuse(const z_stream *stream, long status, const char *doing)
{
    if (status == Z_MEM_ERROR)
        return PyErr_NoMemory();
    const char *detail = status == Z_VERSION_ERROR  ? "library version mismatch"
                         : stream->msg              ? stream->msg
                         : status == Z_BUF_ERROR    ? "incomplete or truncated stream"
                         : status == Z_STREAM_ERROR ? "inconsistent stream state"
                         : status == Z_DATA_ERROR   ? "invalid input data"
                                                    : NULL;
    return PyErr_Format(zlib_error, detail ? "Error %ld %s: %.200s" : "Error %ld %s", status, doing, detail);
}

static int set_inflate_dictionary(zlib_object *self)
{
    return inflateSetDictionary(&self->stream, (Bytef *)PyBytes_AS_STRING(self->dictionary),
                                (uInt)Py_SIZE(self->dictionary));
}

static step_outcome step_by(int (*function)(z_streamp, int), stream_object *self, stream_window *window, int mode)
{
    z_stream *stream = &ZLIB->stream;
    stream->next_in = window->in;
    stream->avail_in = (uInt)Py_MIN(window->in_size, UINT_MAX);
    stream->next_out = window->out;
    stream->avail_out = (uInt)Py_MIN(window->out_size, UINT_MAX);
    bool is_partial = stream->avail_in < window->in_size || stream->avail_out < window->out_size;
    self->status = function(stream, stream->avail_in < window->in_size ? Z_NO_FLUSH : mode);
    stream_advance(window, stream->next_in, stream->next_out);
    if (self->status == Z_NEED_DICT && ZLIB->dictionary && (self->status = set_inflate_dictionary(ZLIB)) == Z_OK)
        return STEP_BUSY;
    if (self->status == Z_OK || self->status == Z_BUF_ERROR)
        return is_partial && self->status == Z_OK ? STEP_BUSY : STEP_IDLE;
    return self->status == Z_STREAM_END ? STEP_END : STEP_FAILED;
}

static step_outcome deflate_step(stream_object *self, stream_window *window, int mode)
{
    return step_by(deflate, self, window, mode);
}
static step_outcome inflate_step(stream_object *self, stream_window *window, int mode)
{
    step_outcome outcome = step_by(inflate, self, window, Z_SYNC_FLUSH);
    /* flush() does not report damage: decompress() has done so, or eof stays false. */
    return outcome == STEP_FAILED && mode == Z_FINISH && self->status != Z_MEM_ERROR ? STEP_STUCK : outcome;
}
static void deflate_raise(stream_object *self, int mode)
{
    refuse(&ZLIB->stream, self->status, mode ? "while flushing" : "while compressing data");
}
static void inflate_raise(stream_object *self, int mode)
{
    refuse(&ZLIB->stream, self->status, "while decompressing data");
}

static const stream_driver deflating = {deflate_step, deflate_raise};
static const stream_driver inflating = {inflate_step, inflate_raise, "End of stream already reached"};

static void end_stream(PyObject *self) { (ZLIB->head.driver == &deflating ? deflateEnd : inflateEnd)(&ZLIB->stream); }

static void zlib_dealloc(PyObject *self)
{
    end_stream(self);
    Py_XDECREF(ZLIB->dictionary);
    Py_XDECREF(ZLIB->unconsumed_tail);
    stream_free(self);
}

static PyObject *refuse_options(const z_stream *stream, int status, const char *doing)
{
    return status == Z_STREAM_ERROR ? PyErr_Format(PyExc_ValueError, "Invalid initialization option")
                                    : refuse(stream, status, doing);
}

#define WBITS(PARAM) PARAM(int, wbits, 15)
#define LEVEL(PARAM) PARAM(int, level, -1)

#define zlib_compress_signature(PARAM, MARK) PARAM(buffer, data) MARK(/) LEVEL(PARAM) WBITS(PARAM)
BUILTIN_FUNCTION(zlib, compress, "Compress the data in one go.")
{
    OWNED zlib_object *run = stream_new(&compress_type, &deflating);
    int status = run ? deflateInit2(&run->stream, args.level, DEFLATED, args.wbits, DEF_MEM_LEVEL, Z_DEFAULT_STRATEGY)
                     : Z_MEM_ERROR;
    if (status != Z_OK)
        return status == Z_STREAM_ERROR ? PyErr_Format(zlib_error, "Bad compression level") : PyErr_NoMemory();
    stream_window window = stream_input(&args.data);
    return stream_pump(&run->head, &window, Z_FINISH, -1);
}

#define zlib_decompress_signature(PARAM, MARK) \
    PARAM(buffer, data) MARK(/) WBITS(PARAM) PARAM(ssize, bufsize, DEF_BUF_SIZE)
BUILTIN_FUNCTION(zlib, decompress, "Decompress a whole stream in one go.")
{
    if (args.bufsize < 0)
        return PyErr_Format(PyExc_ValueError, "bufsize must be non-negative");
    OWNED zlib_object *run = stream_new(&decompress_type, &inflating);
    int status = run ? inflateInit2(&run->stream, args.wbits) : Z_OK;
    if (!run || status != Z_OK)
        return run ? refuse(&run->stream, status, "while preparing to decompress data") : NULL;
    stream_window window = stream_input(&args.data);
    OWNED PyObject *result = stream_pump(&run->head, &window, 0, -1);
    return !result || run->head.ended ? ref_take(&result)
                                      : refuse(&run->stream, Z_BUF_ERROR, "while decompressing data");
}

#define zlib_compressobj_signature(PARAM, MARK) \
    MARK(/)                                     \
    LEVEL(PARAM)                                \
    PARAM(int, method, DEFLATED)                \
    WBITS(PARAM) PARAM(int, memLevel, DEF_MEM_LEVEL) PARAM(int, strategy, 0) PARAM(buffer, zdict, ABSENT)
BUILTIN_FUNCTION(zlib, compressobj, "Make a compressor for data that comes in parts.")
{
    if (args.zdict.len > UINT_MAX)
        return PyErr_Format(PyExc_OverflowError, "zdict length does not fit in an unsigned int");
    OWNED zlib_object *run = stream_new(&compress_type, &deflating);
    int status =
        run ? deflateInit2(&run->stream, args.level, args.method, args.wbits, args.memLevel, args.strategy) : Z_OK;
    if (!run || status != Z_OK)
        return run ? refuse_options(&run->stream, status, "while creating compression object") : NULL;
    if (args.zdict.obj && deflateSetDictionary(&run->stream, args.zdict.buf, (uInt)args.zdict.len) != Z_OK)
        return PyErr_Format(PyExc_ValueError, "Invalid dictionary");
    return ref_take(&run);
}

static PyObject *decompressor_new(PyTypeObject *type, int window_bits, PyObject *dictionary)
{
    if (dictionary && !PyObject_CheckBuffer(dictionary))
        return PyErr_Format(PyExc_TypeError, "zdict argument must support the buffer protocol");
    OWNED zlib_object *run = stream_new(type, &inflating);
    if (!run || (dictionary && !(run->dictionary = PyBytes_FromObject(dictionary))))
        return NULL;
    if (dictionary && Py_SIZE(run->dictionary) > UINT_MAX)
        return PyErr_Format(PyExc_OverflowError, "zdict length does not fit in an unsigned int");
    run->unconsumed_tail = bytes_empty();
    int status = inflateInit2(&run->stream, window_bits);
    if (status != Z_OK)
        return refuse_options(&run->stream, status, "while creating decompression object");
    /* A raw stream never asks for its dictionary. */
    if (dictionary && window_bits < 0 && (status = set_inflate_dictionary(run)) != Z_OK)
        return refuse(&run->stream, status, "while setting zdict");
    return ref_take(&run);
}

#define _ZlibDecompressor_new_signature(PARAM, MARK) WBITS(PARAM) PARAM(object, zdict, b "", NULL)
BUILTIN_NEW(_ZlibDecompressor, "A decompressor that keeps the input that it has not used.")
{
    return decompressor_new(type, args.wbits, args.zdict);
}

#define zlib_decompressobj_signature(PARAM, MARK) MARK(/) _ZlibDecompressor_new_signature(PARAM, MARK)
BUILTIN_FUNCTION(zlib, decompressobj, "Make a decompressor for data that comes in parts.")
{
    return decompressor_new(&decompress_type, args.wbits, args.zdict);
}

static PyObject *checksum(uLong (*function)(uLong, const Bytef *, z_size_t), const Py_buffer *data, PyObject *start)
{
    enum { WORTH_RELEASING = 64 * 1024 };
    uLong value = (uint32_t)PyLong_AsUnsignedLongMask(start);
    if (error_occurred())
        return NULL;
    const Bytef *bytes = data->buf ?: "";
    return int_from_int64((uint32_t)(data->len < WORTH_RELEASING ? function(value, bytes, data->len)
                                                                 : BLOCKING(function(value, bytes, data->len))));
}

#define zlib_adler32_signature(PARAM, MARK) PARAM(buffer, data) PARAM(object, value, 1, int_small(1)) MARK(/)
#define zlib_crc32_signature(PARAM, MARK) PARAM(buffer, data) PARAM(object, value, 0, int_small(0)) MARK(/)
BUILTIN_FUNCTION(zlib, adler32, "Compute or continue an Adler-32 checksum.")
{
    return checksum(adler32_z, &args.data, args.value);
}
BUILTIN_FUNCTION(zlib, crc32, "Compute or continue a CRC-32.") { return checksum(crc32_z, &args.data, args.value); }

#define Compress_compress_signature(PARAM, MARK) PARAM(buffer, data) MARK(/)
BUILTIN_METHOD(Compress, compress, "Compress some more, and give the output that is ready.")
{
    STREAM_LOCKED(self);
    stream_window window = stream_input(&args.data);
    return stream_pump(locked, &window, Z_NO_FLUSH, -1);
}

#define Compress_flush_signature(PARAM, MARK) PARAM(int, mode, 4) MARK(/)
BUILTIN_METHOD(Compress, flush, "Give the pending output. After the default mode, Z_FINISH, the stream is over.")
{
    STREAM_LOCKED(self);
    PyObject *result =
        args.mode == Z_NO_FLUSH ? bytes_empty() : stream_pump(locked, &(stream_window){0}, args.mode, -1);
    if (locked->ended)
        end_stream(self);
    return result;
}

/* Sorts what is left of the input into unconsumed_tail and unused_data. */
static int keep_leftover(zlib_object *self, const stream_window *window)
{
    PyObject *rest = PyBytes_FromStringAndSize((const char *)window->in, (Py_ssize_t)window->in_size);
    if (rest && self->head.ended) {
        Py_SETREF(rest, PySequence_Concat(self->head.unused_data, rest));
        Py_SETREF(self->unconsumed_tail, bytes_empty());
    }
    if (rest)
        Py_SETREF(*(self->head.ended ? &self->head.unused_data : &self->unconsumed_tail), rest);
    return rest ? 0 : -1;
}

#define Decompress_decompress_signature(PARAM, MARK) PARAM(buffer, data) MARK(/) PARAM(ssize, max_length, 0)
BUILTIN_METHOD(Decompress, decompress,
               "Decompress some more. Past a positive max_length, input is left in unconsumed_tail.")
{
    if (args.max_length < 0)
        return PyErr_Format(PyExc_ValueError, "max_length must be non-negative");
    STREAM_LOCKED(self);
    stream_window window = stream_input(&args.data);
    OWNED PyObject *result = stream_pump(locked, &window, 0, args.max_length ?: -1);
    return !result || keep_leftover(ZLIB, &window) < 0 ? NULL : ref_take(&result);
}

#define Decompress_flush_signature(PARAM, MARK) PARAM(ssize, length, 16384) MARK(/)
BUILTIN_METHOD(Decompress, flush, "Decompress unconsumed_tail, and give all the remaining output.")
{
    if (args.length <= 0)
        return PyErr_Format(PyExc_ValueError, "length must be greater than zero");
    STREAM_LOCKED(self);
    stream_window window = {(uint8_t *)PyBytes_AS_STRING(ZLIB->unconsumed_tail), Py_SIZE(ZLIB->unconsumed_tail)};
    OWNED PyObject *result = stream_pump(locked, &window, Z_FINISH, -1);
    if (!result || keep_leftover(ZLIB, &window) < 0)
        return NULL;
    if (locked->ended)
        end_stream(self);
    return ref_take(&result);
}

BUILTIN_METHOD_NOARGS(zlib, copy, "Make an independent copy of the stream.")
{
    OWNED zlib_object *copy = stream_new(Py_TYPE(self), ZLIB->head.driver);
    if (!copy)
        return NULL;
    STREAM_LOCKED(self);
    int status = (locked->driver == &deflating ? deflateCopy : inflateCopy)(&copy->stream, &ZLIB->stream);
    if (status != Z_OK) {
        copy->stream.state = NULL;
        return status == Z_MEM_ERROR ? PyErr_NoMemory() : PyErr_Format(PyExc_ValueError, "Inconsistent stream state");
    }
    copy->head.ended = locked->ended;
    copy->head.unused_data = Py_NewRef(locked->unused_data);
    copy->unconsumed_tail = Py_XNewRef(ZLIB->unconsumed_tail);
    copy->dictionary = Py_XNewRef(ZLIB->dictionary);
    return ref_take(&copy);
}

#define COPY_ROWS \
    BUILTIN_ROW(zlib, copy), BUILTIN_ALIAS(__copy__, zlib, copy), { "__deepcopy__", builtin_zlib_copy_entry, METH_O }

static PyTypeObject compress_type = {
    TYPE_HEAD("zlib.Compress", zlib_object),
    .tp_dealloc = zlib_dealloc,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(Compress, compress), BUILTIN_ROW(Compress, flush), COPY_ROWS, {0}},
};

static PyTypeObject decompress_type = {
    TYPE_HEAD("zlib.Decompress", zlib_object),
    .tp_dealloc = zlib_dealloc,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(Decompress, decompress), BUILTIN_ROW(Decompress, flush), COPY_ROWS, {0}},
    .tp_members =
        (PyMemberDef[]){{"eof", Py_T_BOOL, offsetof(stream_object, ended), Py_READONLY},
                        {"unused_data", Py_T_OBJECT_EX, offsetof(stream_object, unused_data), Py_READONLY},
                        {"unconsumed_tail", Py_T_OBJECT_EX, offsetof(zlib_object, unconsumed_tail), Py_READONLY},
                        {0}},
};

static PyTypeObject bounded_type = {
    TYPE_HEAD("zlib._ZlibDecompressor", zlib_object),
    .tp_dealloc = zlib_dealloc,
    .tp_doc = _ZlibDecompressor_doc,
    .tp_methods = stream_decompressor_methods,
    .tp_members = (PyMemberDef[]){STREAM_DECOMPRESSOR_MEMBERS, {0}},
    .tp_new = _ZlibDecompressor_new,
};

static int populate(PyObject *module)
{
    static const int_constant constants[] = {
        CONSTANT(MAX_WBITS),
        CONSTANT(DEFLATED),
        CONSTANT(DEF_MEM_LEVEL),
        CONSTANT(DEF_BUF_SIZE),
        CONSTANT(Z_NO_COMPRESSION),
        CONSTANT(Z_BEST_SPEED),
        CONSTANT(Z_BEST_COMPRESSION),
        CONSTANT(Z_DEFAULT_COMPRESSION),
        CONSTANT(Z_FILTERED),
        CONSTANT(Z_HUFFMAN_ONLY),
        CONSTANT(Z_RLE),
        CONSTANT(Z_FIXED),
        CONSTANT(Z_DEFAULT_STRATEGY),
        CONSTANT(Z_NO_FLUSH),
        CONSTANT(Z_PARTIAL_FLUSH),
        CONSTANT(Z_SYNC_FLUSH),
        CONSTANT(Z_FULL_FLUSH),
        CONSTANT(Z_FINISH),
        CONSTANT(Z_BLOCK),
        CONSTANT(Z_TREES),
    };
    bool failed = library_load(&zlib_library) < 0 || module_add_constants(module, constants) < 0 ||
                  PyType_Ready(&compress_type) < 0 || PyType_Ready(&decompress_type) < 0 ||
                  PyModule_AddType(module, &bounded_type) < 0 ||
                  PyModule_AddObjectRef(module, "error",
                                        zlib_error = zlib_error ?: PyErr_NewException("zlib.error", NULL, NULL)) < 0 ||
                  PyModule_AddStringConstant(module, "ZLIB_VERSION", ZLIB_VERSION) < 0 ||
                  PyModule_AddStringConstant(module, "ZLIB_RUNTIME_VERSION", zlibVersion()) < 0 ||
                  PyModule_AddStringConstant(module, "__version__", "1.0") < 0;
    return failed ? -1 : 0;
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(zlib, adler32),
    BUILTIN_ROW(zlib, crc32),
    BUILTIN_ROW(zlib, compress),
    BUILTIN_ROW(zlib, decompress),
    BUILTIN_ROW(zlib, compressobj),
    BUILTIN_ROW(zlib, decompressobj),
    {0},
};

DEFINE_MODULE(zlib, "Compression in the deflate, zlib and gzip formats.", functions, populate);
