/* modules/io/module.c: the _io module, and open(), which stacks its layers. */
#include "modules/define.h"
#include "modules/io/io.h"
#include "state/config.h"

PyObject *io_unsupported_operation;

#define _io_open_signature(PARAM, MARK)       \
    MARK(/)                                   \
    PARAM(object, file)                       \
    PARAM(utf8, mode, "r")                    \
    PARAM(int, buffering, -1)                 \
    PARAM(utf8_or_none, encoding, None, NULL) \
    PARAM(utf8_or_none, errors, None, NULL)   \
    PARAM(utf8_or_none, newline, None, NULL) PARAM(truth, closefd, True) PARAM(object, opener, None)
BUILTIN_PARSER(_io, open)

/* Stores the letters that FileIO needs. */
static int check_mode(const _io_open_args *args, char raw_mode[8])
{
    int ways = 0;
    for (const char *letter = args->mode; *letter; letter++) {
        if (!strchr("rwxa+bt", *letter) || strchr(letter + 1, *letter))
            return error_format(PyExc_ValueError, "invalid mode: '%s'", args->mode);
        ways += strchr("rwxa", *letter) != NULL;
        if (*letter != 'b' && *letter != 't')
            *raw_mode++ = *letter;
    }
    *raw_mode = 0;
    bool binary = strchr(args->mode, 'b');
    if (binary && strchr(args->mode, 't'))
        return error_format(PyExc_ValueError, "can't have text and binary mode at once");
    if (ways > 1)
        return error_format(PyExc_ValueError, "must have exactly one of create/read/write/append mode");
    const char *extra = args->encoding  ? "an encoding"
                        : args->errors  ? "an errors"
                        : args->newline ? "a newline"
                                        : NULL;
    if (binary && extra)
        return error_format(PyExc_ValueError, "binary mode doesn't take %s argument", extra);
    if (binary && args->buffering == 1)
        return PyErr_WarnEx(
            PyExc_RuntimeWarning,
            "line buffering (buffering=1) isn't supported in binary mode, the default buffer size will be used", 1);
    return 0;
}

/* Replaces *stream, a FileIO, by each further layer in turn. */
static int add_layers(PyObject **stream, const _io_open_args *args)
{
    enum { LARGEST_BUFFER = 8 << 20 };
    io_file *file = (io_file *)*stream;
    bool binary = strchr(args->mode, 'b');
    if (!args->buffering)
        return binary ? 0 : error_format(PyExc_ValueError, "can't have unbuffered text I/O");
    bool by_line = args->buffering == 1 || (args->buffering < 0 && file->may_be_terminal && isatty(file->fd));
    Py_ssize_t size = args->buffering > 1 ? args->buffering
                                          : Py_MAX(Py_MIN(file->block_size, LARGEST_BUFFER), IO_DEFAULT_BUFFER_SIZE);
    PyObject *layer = io_buffered_open(!file->writable  ? &io_reader_type
                                       : file->readable ? &io_random_type
                                                        : &io_writer_type,
                                       *stream, size);
    if (layer)
        Py_SETREF(*stream, layer);
    if (!layer || binary)
        return layer ? 0 : -1;
    if (!(layer = io_text_open(*stream, args->encoding, args->errors, args->newline, by_line)))
        return -1;
    Py_SETREF(*stream, layer);
    OWNED PyObject *mode = PyUnicode_FromString(args->mode);
    return mode ? PyObject_SetAttr(layer, NAME(mode), mode) : -1;
}

BUILTIN_FUNCTION_RAW(
    _io, open, "/, file, mode='r', buffering=-1, encoding=None, errors=None, newline=None, closefd=True, opener=None",
    "Open a path or a file descriptor, and give a stream of text or, with 'b' in the mode, of bytes.")
{
    _io_open_args args;
    if (_io_open_parse(&args, argv, argc, kwnames) < 0)
        return NULL;
    char raw_mode[8];
    OWNED PyObject *file = PyIndex_Check(args.file) ? Py_NewRef(args.file) : PyOS_FSPath(args.file);
    OWNED PyObject *stream =
        !file || check_mode(&args, raw_mode) < 0 ? NULL : io_file_open(file, raw_mode, args.closefd, args.opener);
    if (!stream || add_layers(&stream, &args) == 0)
        return ref_take(&stream);
    PyObject *failure = PyErr_GetRaisedException();
    io_status(io_call(stream, NAME(close)));
    _PyErr_ChainExceptions1(failure);
    return NULL;
}

#define _io_open_code_signature(PARAM, MARK) MARK(/) PARAM(str, path)
BUILTIN_FUNCTION(_io, open_code,
                 "Open a file of code for reading as bytes, through the embedder's hook if there is one.")
{
    return PyFile_OpenCodeObject(args.path);
}

#define _io_text_encoding_signature(PARAM, MARK) PARAM(object, encoding) PARAM(int, stacklevel, 2) MARK(/)
BUILTIN_FUNCTION(_io, text_encoding,
                 "Give the encoding, or the default one for None, with an EncodingWarning if enabled.")
{
    if (args.encoding != Py_None)
        return Py_NewRef(args.encoding);
    if (config.warn_default_encoding &&
        PyErr_WarnEx(PyExc_EncodingWarning, "'encoding' argument not specified", args.stacklevel) < 0)
        return NULL;
    return config.utf8_mode > 0 ? STRING("utf-8") : NAME(locale);
}

static int populate(PyObject *module)
{
    static PyTypeObject *const types[] = {
        &io_base_type,   &io_raw_base_type,     &io_buffered_base_type, &io_text_base_type,       &io_file_type,
        &io_bytes_type,  &io_bytes_buffer_type, &io_string_type,        &io_reader_type,          &io_writer_type,
        &io_random_type, &io_pair_type,         &io_text_type,          &io_newline_decoder_type,
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (PyModule_AddType(module, types[i]) < 0)
            return -1;
    }
    if (!io_unsupported_operation) {
        OWNED PyObject *bases = PyTuple_Pack(2, PyExc_OSError, PyExc_ValueError);
        io_unsupported_operation = bases ? PyErr_NewException("io.UnsupportedOperation", bases, NULL) : NULL;
    }
    bool failed = PyModule_AddObjectRef(module, "UnsupportedOperation", io_unsupported_operation) < 0 ||
                  PyModule_AddObjectRef(module, "BlockingIOError", PyExc_BlockingIOError) < 0 ||
                  PyModule_AddIntConstant(module, "DEFAULT_BUFFER_SIZE", IO_DEFAULT_BUFFER_SIZE) < 0;
    return failed ? -1 : 0;
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(_io, open), BUILTIN_ROW(_io, open_code), BUILTIN_ROW(_io, text_encoding), {0}};

DEFINE_MODULE(_io, "Streams: raw, buffered and text, on files and in memory.", functions, populate);
