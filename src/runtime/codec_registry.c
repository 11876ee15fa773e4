/* runtime/codec_registry.c: finds codecs by name through the registered search functions, and runs them. */
#include "runtime/codec_registry.h"

#include "runtime/runtime.h"
#include "types/exception/exception.h"
#include "types/str/str.h"

enum { ENCODER, DECODER, STREAM_READER, STREAM_WRITER, INFO_SIZE };

static PyObject *search_functions, *known_codecs;
static PyObject *has_standard_codecs; /* True or NULL */
PER_INTERPRETER(search_functions, search_functions);
PER_INTERPRETER(known_codecs, known_codecs);
PER_INTERPRETER(has_standard_codecs, has_standard_codecs);

/* The standard search function comes first, so `encodings` is imported before anyone else's is registered. */
static int prepare(void)
{
    if ((!search_functions && !(search_functions = PyList_New(0))) || (!known_codecs && !(known_codecs = PyDict_New())))
        return -1;
    if (!has_standard_codecs) {
        OWNED PyObject *package = PyImport_ImportModule("encodings");
        has_standard_codecs = package && PyList_GET_SIZE(search_functions) ? Py_True : NULL;
        return package ? 0 : -1;
    }
    return 0;
}

int PyCodec_Register(PyObject *function)
{
    if (!function || !PyCallable_Check(function))
        return error_format(PyExc_TypeError, "argument must be callable");
    return prepare() < 0 ? -1 : PyList_Append(search_functions, function);
}

int PyCodec_Unregister(PyObject *function)
{
    for (Py_ssize_t i = 0; search_functions && i < PyList_GET_SIZE(search_functions); i++) {
        if (PyList_GET_ITEM(search_functions, i) == function) {
            int outcome = PyList_SetSlice(search_functions, i, i + 1, NULL);
            PyDict_Clear(known_codecs);
            return outcome;
        }
    }
    return 0;
}

/* Lower case, with one underscore for each inner run of anything but ASCII letters, digits and dots. */
static PyObject *normalise(const char *encoding)
{
    STR_BUILDER(out);
    for (bool after_gap = false; *encoding; encoding++) {
        bool is_kept = Py_ISALNUM(*encoding) || *encoding == '.';
        builder_add_repeated(&out, '_', is_kept && after_gap && out.length);
        builder_add_repeated(&out, Py_TOLOWER(*encoding), is_kept);
        after_gap = !is_kept;
    }
    return builder_finish(&out);
}

PyObject *codec_lookup(const char *encoding)
{
    if ((!encoding && !PyErr_BadArgument()) || prepare() < 0)
        return NULL;
    OWNED PyObject *name = normalise(encoding);
    PyObject *known = NULL;
    if (!name || PyDict_GetItemRef(known_codecs, name, &known))
        return known;
    if (!PyList_GET_SIZE(search_functions))
        return PyErr_Format(PyExc_LookupError, "no codec search functions registered: can't find encoding");
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(search_functions); i++) {
        OWNED PyObject *function = Py_NewRef(PyList_GET_ITEM(search_functions, i));
        OWNED PyObject *info = PyObject_CallOneArg(function, name);
        if (info == Py_None)
            continue;
        if (info && (!PyTuple_Check(info) || Py_SIZE(info) != INFO_SIZE))
            return PyErr_Format(PyExc_TypeError, "codec search functions must return 4-tuples");
        return !info || PyDict_SetItem(known_codecs, name, info) < 0 ? NULL : ref_take(&info);
    }
    return PyErr_Format(PyExc_LookupError, "unknown encoding: %s", encoding);
}

PyObject *codec_lookup_text(const char *encoding, const char *alternative)
{
    OWNED PyObject *info = codec_lookup(encoding);
    OWNED PyObject *mark = NULL;
    if (!info || PyObject_GetOptionalAttr(info, NAME(_is_text_encoding), &mark) < 0)
        return NULL;
    int is_text = mark ? PyObject_IsTrue(mark) : true;
    if (!is_text)
        PyErr_Format(PyExc_LookupError,
                     alternative ? "'%.400s' is not a text encoding; use %s to handle arbitrary codecs"
                                 : "'%.400s' is not a text encoding",
                     encoding, alternative);
    return is_text > 0 ? ref_take(&info) : NULL;
}

int PyCodec_KnownEncoding(const char *encoding)
{
    OWNED PyObject *info = codec_lookup(encoding);
    if (!info)
        PyErr_Clear();
    return info != NULL;
}

static PyObject *codec_part(const char *encoding, int part)
{
    OWNED PyObject *info = codec_lookup(encoding);
    return info ? Py_NewRef(PyTuple_GET_ITEM(info, part)) : NULL;
}

PyObject *PyCodec_Encoder(const char *encoding) { return codec_part(encoding, ENCODER); }
PyObject *PyCodec_Decoder(const char *encoding) { return codec_part(encoding, DECODER); }

/* Calls function([argument][, errors]). */
static PyObject *call_with_errors(PyObject *function, PyObject *argument, const char *errors)
{
    OWNED PyObject *name = errors ? PyUnicode_FromString(errors) : NULL;
    if (errors && !name)
        return NULL;
    PyObject *arguments[] = {argument, name};
    return PyObject_Vectorcall(function, arguments + !argument, !!argument + !!name, NULL);
}

PyObject *codec_make_incremental(PyObject *info, PyObject *name, const char *errors)
{
    OWNED PyObject *factory = PyObject_GetAttr(info, name);
    return factory ? call_with_errors(factory, NULL, errors) : NULL;
}

PyObject *PyCodec_IncrementalEncoder(const char *encoding, const char *errors)
{
    OWNED PyObject *info = codec_lookup(encoding);
    return info ? codec_make_incremental(info, NAME(incrementalencoder), errors) : NULL;
}

PyObject *PyCodec_IncrementalDecoder(const char *encoding, const char *errors)
{
    OWNED PyObject *info = codec_lookup(encoding);
    return info ? codec_make_incremental(info, NAME(incrementaldecoder), errors) : NULL;
}

PyObject *PyCodec_StreamReader(const char *encoding, PyObject *stream, const char *errors)
{
    OWNED PyObject *factory = codec_part(encoding, STREAM_READER);
    return factory ? call_with_errors(factory, stream, errors) : NULL;
}

PyObject *PyCodec_StreamWriter(const char *encoding, PyObject *stream, const char *errors)
{
    OWNED PyObject *factory = codec_part(encoding, STREAM_WRITER);
    return factory ? call_with_errors(factory, stream, errors) : NULL;
}

/* Consumes the reference to `codec`, which is NULL if the look-up failed. */
static PyObject *run(PyObject *codec, PyObject *object, const char *encoding, const char *errors, bool encodes)
{
    OWNED PyObject *info = codec;
    if (!info)
        return NULL;
    OWNED PyObject *result = call_with_errors(PyTuple_GET_ITEM(info, encodes ? ENCODER : DECODER), object, errors);
    if (!result) {
        error_add_note("%s with '%s' codec failed", encodes ? "encoding" : "decoding", encoding);
        return NULL;
    }
    if (!PyTuple_Check(result) || Py_SIZE(result) != 2)
        return PyErr_Format(PyExc_TypeError, encodes ? "encoder must return a tuple (object, integer)"
                                                     : "decoder must return a tuple (object,integer)");
    return Py_NewRef(PyTuple_GET_ITEM(result, 0));
}

PyObject *PyCodec_Encode(PyObject *object, const char *encoding, const char *errors)
{
    return run(codec_lookup(encoding), object, encoding, errors, true);
}

PyObject *PyCodec_Decode(PyObject *object, const char *encoding, const char *errors)
{
    return run(codec_lookup(encoding), object, encoding, errors, false);
}

PyObject *codec_run_text(PyObject *object, const char *encoding, const char *errors, bool encodes)
{
    return run(codec_lookup_text(encoding, encodes ? "codecs.encode()" : "codecs.decode()"), object, encoding, errors,
               encodes);
}
