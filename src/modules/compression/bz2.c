/* modules/compression/bz2.c: the _bz2 module, on libbz2. */
#include "modules/compression/stream.h"

#include <bzlib.h>

#define bzip2_functions(X) \
    X(BZ2_bzCompress)      \
    X(BZ2_bzCompressEnd) X(BZ2_bzCompressInit) X(BZ2_bzDecompress) X(BZ2_bzDecompressEnd) X(BZ2_bzDecompressInit)
DELAYED_LIBRARY(bzip2, "libbz2.so.1");

typedef struct {
    stream_object head;
    bz_stream stream;
    bool has_failed;
} bz2_object;

#define BZ2 ((bz2_object *)self)

enum { UNUSABLE = -100 };

static const stream_driver compressing, decompressing;

static step_outcome step(stream_object *self, stream_window *window, int mode)
{
    bz_stream *stream = &BZ2->stream;
    stream->next_in = (char *)window->in;
    stream->avail_in = (unsigned)Py_MIN(window->in_size, UINT_MAX);
    stream->next_out = (char *)window->out;
    stream->avail_out = (unsigned)Py_MIN(window->out_size, UINT_MAX);
    /* The library calls a run with nothing to do an error, and after a real one it may write out of bounds. */
    if (self->driver == &compressing)
        self->status = mode == BZ_RUN && !window->in_size ? BZ_RUN_OK : BZ2_bzCompress(stream, mode);
    else
        self->status = BZ2->has_failed ? UNUSABLE : BZ2_bzDecompress(stream);
    stream_advance(window, stream->next_in, stream->next_out);
    if ((BZ2->has_failed = self->status < 0))
        return STEP_FAILED;
    return self->status == BZ_STREAM_END ? STEP_END : mode == BZ_FINISH || !stream->avail_out ? STEP_BUSY : STEP_IDLE;
}

static void raise_error(stream_object *self, int mode)
{
    switch (self->status) {
    case BZ_MEM_ERROR: PyErr_NoMemory(); break;
    case UNUSABLE: PyErr_SetString(PyExc_ValueError, "Decompressor is unusable after a previous error"); break;
    case BZ_DATA_ERROR:
    case BZ_DATA_ERROR_MAGIC: PyErr_SetString(PyExc_OSError, "Invalid data stream"); break;
    default: PyErr_Format(PyExc_OSError, "Unrecognized error from libbzip2: %ld", self->status);
    }
}

static const stream_driver compressing = {step, raise_error};
static const stream_driver decompressing = {step, raise_error, "End of stream already reached"};

static void bz2_dealloc(PyObject *self)
{
    (BZ2->head.driver == &compressing ? BZ2_bzCompressEnd : BZ2_bzDecompressEnd)(&BZ2->stream);
    stream_free(self);
}

#define BZ2Compressor_new_signature(PARAM, MARK) PARAM(int, compresslevel, 9) MARK(/)
BUILTIN_NEW(BZ2Compressor, "Compresses data that comes in parts.")
{
    if (args.compresslevel < 1 || args.compresslevel > 9)
        return PyErr_Format(PyExc_ValueError, "compresslevel must be between 1 and 9");
    OWNED PyObject *self = stream_new(type, &compressing);
    return self && BZ2_bzCompressInit(&BZ2->stream, args.compresslevel, 0, 0) == BZ_OK ? ref_take(&self)
                                                                                       : PyErr_NoMemory();
}

#define BZ2Compressor_compress_signature(PARAM, MARK) PARAM(buffer, data) MARK(/)
BUILTIN_METHOD(BZ2Compressor, compress, "Compress some more, and give the output that is ready.")
{
    return stream_compress(self, &args.data);
}
BUILTIN_METHOD_NOARGS(BZ2Compressor, flush, "End the stream, and give the rest of the output.")
{
    return stream_finish(self, BZ_FINISH);
}

static PyObject *decompressor_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    if (Py_SIZE(args) || (kwargs && PyDict_GET_SIZE(kwargs)))
        return PyErr_Format(PyExc_TypeError, "BZ2Decompressor() takes no %s arguments",
                            Py_SIZE(args) ? "positional" : "keyword");
    OWNED PyObject *self = stream_new(type, &decompressing);
    return self && BZ2_bzDecompressInit(&BZ2->stream, 0, 0) == BZ_OK ? ref_take(&self) : PyErr_NoMemory();
}

static PyTypeObject compressor_type = {
    TYPE_HEAD("_bz2.BZ2Compressor", bz2_object),
    .tp_dealloc = bz2_dealloc,
    .tp_doc = BZ2Compressor_doc,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(BZ2Compressor, compress), BUILTIN_ROW(BZ2Compressor, flush), {0}},
    .tp_new = BZ2Compressor_new,
};

static PyTypeObject decompressor_type = {
    TYPE_HEAD("_bz2.BZ2Decompressor", bz2_object),
    .tp_dealloc = bz2_dealloc,
    .tp_doc = "BZ2Decompressor()\n--\n\nDecompresses data that comes in parts.",
    .tp_methods = stream_decompressor_methods,
    .tp_members = (PyMemberDef[]){STREAM_DECOMPRESSOR_MEMBERS, {0}},
    .tp_new = decompressor_new,
};

static int populate(PyObject *module)
{
    return library_load(&bzip2_library) < 0 || PyModule_AddType(module, &compressor_type) < 0
               ? -1
               : PyModule_AddType(module, &decompressor_type);
}

DEFINE_MODULE(_bz2, "Compression in the bzip2 format.", NULL, populate);
