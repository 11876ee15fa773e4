/* modules/io/base.c: the abstract base classes of streams, and the helpers that all streams use. */
#include "model/result.h"
#include "modules/io/io.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"

PyObject *io_unsupported(const char *message) { return PyErr_Format(io_unsupported_operation, "%s", message); }
PyObject *io_value_error(const char *message) { return PyErr_Format(PyExc_ValueError, "%s", message); }

PyObject *io_refuse_pickle(PyObject *self, PyObject *no_argument)
{
    OWNED PyObject *name = PyType_GetName(Py_TYPE(self));
    return name ? PyErr_Format(PyExc_TypeError, "cannot pickle '%U' instances", name) : NULL;
}

/* The older protocols would try to copy the object by calling this class. */
PyObject *io_reduce(PyObject *self, PyObject *protocol)
{
    return PyObject_CallMethod((PyObject *)&PyBaseObject_Type, "__reduce_ex__", "Oi", self, 2);
}

PyObject *io_call_with_size(PyObject *object, PyObject *name, Py_ssize_t size)
{
    OWNED PyObject *argument = int_from_int64(size);
    return argument ? PyObject_CallMethodOneArg(object, name, argument) : NULL;
}

int io_status(PyObject *result)
{
    Py_XDECREF(result);
    return result ? 0 : -1;
}

int io_truth(PyObject *result)
{
    OWNED PyObject *held = result;
    return held ? PyObject_IsTrue(held) : -1;
}

bool io_was_interrupted(void)
{
    if (!PyErr_ExceptionMatches(PyExc_OSError))
        return false;
    PyObject *code = ((PyOSErrorObject *)thread_current->base.current_exception)->myerrno;
    return code && int_is_exact_compact(code) && int_compact_value(code) == EINTR && error_discard(PyExc_OSError);
}

/* The truth of self.closed, or `fallback` if there is no such attribute; or -1. */
static int is_closed(PyObject *self, bool fallback)
{
    PyObject *closed;
    int found = PyObject_GetOptionalAttr(self, NAME(closed), &closed);
    return found > 0 ? io_truth(closed) : found < 0 ? -1 : fallback;
}

static int refuse_if(int closed)
{
    return closed > 0 ? error_format(PyExc_ValueError, "I/O operation on closed file.") : closed;
}
int io_check_open(PyObject *self) { return refuse_if(is_closed(self, false)); }

/* Whether this class's own close() has run, whatever a subclass says. */
static int has_closed_mark(PyObject *self) { return PyObject_HasAttrWithError(self, NAME(__IOBase_closed)); }

int io_require(PyObject *self, PyObject *ability)
{
    OWNED PyObject *answer = io_call(self, ability);
    if (answer && answer != Py_True)
        PyErr_Format(io_unsupported_operation, "File or stream is not %U.", ability);
    return answer == Py_True ? 0 : -1;
}

PyObject *io_base_close(PyObject *self)
{
    int closed = has_closed_mark(self);
    if (closed)
        return closed < 0 ? NULL : Py_None;
    io_status(io_call(self, NAME(flush)));
    PyObject *failure = PyErr_GetRaisedException();
    PyObject_SetAttr(self, NAME(__IOBase_closed), Py_True);
    _PyErr_ChainExceptions1(failure);
    return error_occurred() ? NULL : Py_None;
}

PyObject *io_close_layer(PyObject *self, PyObject *inner, bool finalizing,
                         PyObject *(*close)(PyObject *self, PyObject *inner))
{
    OWNED PyObject *held = Py_NewRef(inner);
    if (finalizing && io_status(PyObject_CallMethodOneArg(inner, NAME(_dealloc_warn), self)) < 0)
        PyErr_Clear();
    io_status(io_call(self, NAME(flush)));
    PyObject *failure = PyErr_GetRaisedException();
    OWNED PyObject *result = close(self, inner);
    _PyErr_ChainExceptions1(failure);
    return failure ? NULL : ref_take(&result);
}

int io_add_attribute(text_builder *out, PyObject *self, PyObject *name)
{
    OWNED PyObject *value = NULL;
    /* A detached stream raises ValueError. */
    if (PyObject_GetOptionalAttr(self, name, &value) < 0 && !error_discard(PyExc_ValueError))
        return -1;
    return value ? builder_add_format(out, " %U=%R", name, value) : 0;
}

PyObject *io_repr(PyObject *self, int (*describe)(text_builder *out, PyObject *self))
{
    int entered = Py_ReprEnter(self);
    if (entered)
        return entered < 0
                   ? NULL
                   : PyErr_Format(PyExc_RuntimeError, "reentrant call inside %.100s.__repr__", Py_TYPE(self)->tp_name);
    STR_BUILDER(out);
    bool failed = builder_add_format(&out, "<%.100s", Py_TYPE(self)->tp_name) < 0 || describe(&out, self) < 0;
    Py_ReprLeave(self);
    builder_add_character(&out, '>');
    return failed ? NULL : builder_finish(&out);
}

PyObject *io_copy_dict(PyObject *self)
{
    PyObject *dict = ((io_object *)self)->dict;
    return dict ? PyDict_Copy(dict) : Py_None;
}

int io_restore_dict(PyObject *self, PyObject *dict, const char *ordinal)
{
    if (dict == Py_None)
        return 0;
    if (!PyDict_Check(dict))
        return error_format(PyExc_TypeError, "%s item of state should be a dict, got a %.200s", ordinal,
                            Py_TYPE(dict)->tp_name);
    OWNED PyObject *own = PyObject_GenericGetDict(self, NULL);
    return own ? PyDict_Update(own, dict) : -1;
}

int io_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((io_object *)self)->dict);
    return 0;
}

int io_clear(PyObject *self)
{
    Py_CLEAR(((io_object *)self)->dict);
    return 0;
}

void io_dealloc(PyObject *self, inquiry clear, bool needs_closing)
{
    if (needs_closing && PyObject_CallFinalizerFromDealloc(self) < 0)
        return;
    gc_untrack(self);
    if (((io_object *)self)->weak_list)
        PyObject_ClearWeakRefs(self);
    clear(self);
    Py_TYPE(self)->tp_free(self);
}

static void base_dealloc(PyObject *self) { io_dealloc(self, io_clear, true); }

/* An object too broken to say whether it is closed is left alone. */
static void base_finalize(PyObject *self)
{
    PyObject *pending = PyErr_GetRaisedException();
    if (is_closed(self, true) == 0) {
        if (PyObject_SetAttr(self, NAME(_finalizing), Py_True) < 0)
            PyErr_Clear();
        if (io_status(io_call(self, NAME(close))) < 0)
            PyErr_FormatUnraisable("Exception ignored while finalizing file %R", self);
    }
    PyErr_SetRaisedException(pending);
}

int io_closing_turn(PyTypeObject *type)
{
    if (!PyType_IsSubtype(type, &io_base_type))
        return 0;
    if (PyType_IsSubtype(type, &io_raw_base_type))
        return 4;
    if (type == &io_writer_type || type == &io_random_type)
        return 3;
    return PyType_IsSubtype(type, &io_text_base_type) ? 1 : 2;
}

static PyObject *true_unless_failed(int status) { return status < 0 ? NULL : Py_True; }

// clang-format off
#define size_signature(PARAM, MARK) PARAM(int, size, -1) MARK(/)
#define buffer_signature(PARAM, MARK) PARAM(object, buffer) MARK(/)
#define _IOBase_seek_signature(PARAM, MARK) PARAM(int, offset) PARAM(int, whence, SEEK_SET) MARK(/)
#define _IOBase_truncate_signature(PARAM, MARK) PARAM(object, size, None) MARK(/)
#define _TextIOBase_write_signature(PARAM, MARK) PARAM(str, s) MARK(/)
#define ABSTRACT(owner, name, list, doc) \
    SIGNATURE_FULL(builtin_##owner##_##name, list, #owner, #name, "$self", 0, doc) { return io_unsupported(#name); }

ABSTRACT(_IOBase, seek, _IOBase_seek_signature,
    "Move to an offset from the start, the position or the end, and give the new position.")
ABSTRACT(_IOBase, truncate, _IOBase_truncate_signature, "Cut the stream to a size, by default the position.")
BUILTIN_METHOD_NOARGS(_IOBase, fileno, "Give the file descriptor.") { return io_unsupported("fileno"); }
BUILTIN_METHOD_NOARGS(_IOBase, tell, "Give the position.")
{
    return PyObject_CallMethod(self, "seek", "ii", 0, SEEK_CUR);
}
BUILTIN_METHOD_NOARGS(_IOBase, flush, "Write out what is buffered.")
{
    return none_unless_failed(refuse_if(has_closed_mark(self)));
}
BUILTIN_METHOD_NOARGS(_IOBase, close, "Flush and close. Closing again does nothing.") { return io_base_close(self); }
BUILTIN_METHOD_NOARGS(_IOBase, seekable, "Tell whether the position can be moved.") { Py_RETURN_FALSE; }
BUILTIN_METHOD_NOARGS(_IOBase, readable, "Tell whether the stream can be read.") { Py_RETURN_FALSE; }
BUILTIN_METHOD_NOARGS(_IOBase, writable, "Tell whether the stream can be written.") { Py_RETURN_FALSE; }
BUILTIN_METHOD_NOARGS(_IOBase, isatty, "Tell whether this is a terminal.")
{
    return io_check_open(self) < 0 ? NULL : Py_False;
}
BUILTIN_METHOD_RAW(_IOBase, _checkClosed, "/, *args", "Raise if closed.")
{
    return none_unless_failed(io_check_open(self));
}
BUILTIN_METHOD_RAW(_IOBase, _checkSeekable, "/, *args", "Raise unless seekable.")
{
    return true_unless_failed(io_require(self, NAME(seekable)));
}
BUILTIN_METHOD_RAW(_IOBase, _checkReadable, "/, *args", "Raise unless readable.")
{
    return true_unless_failed(io_require(self, NAME(readable)));
}
BUILTIN_METHOD_RAW(_IOBase, _checkWritable, "/, *args", "Raise unless writable.")
{
    return true_unless_failed(io_require(self, NAME(writable)));
}
BUILTIN_METHOD_RAW(_IOBase, __exit__, "/, *args", "Close the stream.") { return io_call(self, NAME(close)); }

BUILTIN_METHOD_NOARGS(_BufferedIOBase, detach, "Give up the raw stream, and return it.")
{
    return io_unsupported("detach");
}
ABSTRACT(_BufferedIOBase, read, size_signature, "Read size bytes, or all of them if it is negative.")
ABSTRACT(_BufferedIOBase, read1, size_signature, "Read up to size bytes, with at most one call to the raw stream.")
ABSTRACT(_BufferedIOBase, write, buffer_signature, "Write all the bytes, and give their count.")

BUILTIN_METHOD_NOARGS(_TextIOBase, detach, "Give up the binary stream, and return it.")
{
    return io_unsupported("detach");
}
ABSTRACT(_TextIOBase, read, size_signature, "Read size characters, or all of them if it is negative.")
ABSTRACT(_TextIOBase, readline, size_signature, "Read one line, of at most size characters.")
ABSTRACT(_TextIOBase, write, _TextIOBase_write_signature, "Write the text, and give its length.")
// clang-format on

static PyObject *base_iterate(PyObject *self) { return io_check_open(self) < 0 ? NULL : Py_NewRef(self); }
BUILTIN_METHOD_NOARGS(_IOBase, __enter__, "Give the stream, which must be open.") { return base_iterate(self); }

static PyObject *base_next(PyObject *self)
{
    OWNED PyObject *line = io_call(self, NAME(readline));
    return line && PyObject_Size(line) > 0 ? ref_take(&line) : NULL;
}

/* Consumes a result, which may be NULL, and gives it back if it is a bytes. */
static PyObject *expect_bytes(PyObject *result, const char *method)
{
    OWNED PyObject *held = result;
    if (held && !PyBytes_Check(held))
        return PyErr_Format(PyExc_OSError, "%s() should have returned a bytes object, not '%.200s'", method,
                            Py_TYPE(held)->tp_name);
    return ref_take(&held);
}

#define _IOBase_readline_signature(PARAM, MARK) PARAM(ssize_or_none, size, -1) MARK(/)
BUILTIN_METHOD(_IOBase, readline, "Read one line, of at most size bytes.")
{
    OWNED PyObject *peek = NULL;
    if (PyObject_GetOptionalAttr(self, NAME(peek), &peek) < 0)
        return NULL;
    BYTES_BUILDER(line);
    while (!line.failed && (args.size < 0 || line.length < args.size)) {
        Py_ssize_t wanted = 1;
        if (peek) {
            OWNED PyObject *ahead = expect_bytes(IO_RETRYING(PyObject_CallOneArg(peek, int_small(1))), "peek");
            if (!ahead)
                return NULL;
            wanted = text_find_character(text_of(ahead), '\n') + 1 ?: Py_MAX(Py_SIZE(ahead), 1);
            wanted = args.size < 0 ? wanted : Py_MIN(wanted, args.size - line.length);
        }
        OWNED PyObject *part = expect_bytes(IO_RETRYING(io_call_with_size(self, NAME(read), wanted)), "read");
        if (!part || poll_signals() < 0)
            return NULL;
        builder_add_text(&line, text_of(part));
        if (!Py_SIZE(part) || PyBytes_AS_STRING(part)[Py_SIZE(part) - 1] == '\n')
            break;
    }
    return builder_finish(&line);
}

#define _IOBase_readlines_signature(PARAM, MARK) PARAM(ssize_or_none, hint, -1) MARK(/)
BUILTIN_METHOD(_IOBase, readlines, "Read a list of lines, stopping once their total length passes a positive hint.")
{
    OWNED PyObject *lines = PyList_New(0);
    OWNED PyObject *iterator = lines ? PyObject_GetIter(self) : NULL;
    if (!iterator)
        return NULL;
    for (Py_ssize_t left = args.hint, length;; left -= length) {
        OWNED PyObject *line;
        int status = iterator_next(iterator, &line);
        if (status <= 0)
            return status < 0 ? NULL : ref_take(&lines);
        if ((length = args.hint > 0 ? PyObject_Size(line) : 0) < 0 || list_append_steal(lines, ref_take(&line)) < 0)
            return NULL;
        if (args.hint > 0 && length > left)
            return ref_take(&lines);
    }
}

BUILTIN_METHOD_O(_IOBase, writelines, lines, "Write each item, adding no line ends.")
{
    OWNED PyObject *iterator = io_check_open(self) < 0 ? NULL : PyObject_GetIter(lines);
    while (iterator) {
        OWNED PyObject *line;
        int status = iterator_next(iterator, &line);
        if (status <= 0)
            return none_unless_failed(status);
        if (io_status(IO_RETRYING(PyObject_CallMethodOneArg(self, NAME(write), line))) < 0)
            break;
    }
    return NULL;
}

static PyObject *base_get_closed(PyObject *self, void *closure)
{
    int closed = has_closed_mark(self);
    return closed < 0 ? NULL : bool_from(closed);
}

PyTypeObject io_base_type = {
    IO_TYPE("_IOBase", io_object, NULL),
    .tp_doc = "The base of all streams.",
    .tp_dealloc = base_dealloc,
    .tp_traverse = io_traverse,
    .tp_clear = io_clear,
    .tp_weaklistoffset = offsetof(io_object, weak_list),
    .tp_dictoffset = offsetof(io_object, dict),
    .tp_iter = base_iterate,
    .tp_iternext = base_next,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(_IOBase, seek),           BUILTIN_ROW(_IOBase, tell),
                                  BUILTIN_ROW(_IOBase, truncate),       BUILTIN_ROW(_IOBase, flush),
                                  BUILTIN_ROW(_IOBase, close),          BUILTIN_ROW(_IOBase, seekable),
                                  BUILTIN_ROW(_IOBase, readable),       BUILTIN_ROW(_IOBase, writable),
                                  BUILTIN_ROW(_IOBase, _checkClosed),   BUILTIN_ROW(_IOBase, _checkSeekable),
                                  BUILTIN_ROW(_IOBase, _checkReadable), BUILTIN_ROW(_IOBase, _checkWritable),
                                  BUILTIN_ROW(_IOBase, fileno),         BUILTIN_ROW(_IOBase, isatty),
                                  BUILTIN_ROW(_IOBase, __enter__),      BUILTIN_ROW(_IOBase, __exit__),
                                  BUILTIN_ROW(_IOBase, readline),       BUILTIN_ROW(_IOBase, readlines),
                                  BUILTIN_ROW(_IOBase, writelines),     {0}},
    .tp_getset = (PyGetSetDef[]){{"__dict__", PyObject_GenericGetDict}, {"closed", base_get_closed}, {0}},
    .tp_new = PyType_GenericNew,
    .tp_free = PyObject_GC_Del,
    .tp_finalize = base_finalize,
};

#define _RawIOBase_read_signature(PARAM, MARK) PARAM(ssize, size, -1) MARK(/)
BUILTIN_METHOD(_RawIOBase, read, "Read up to size bytes through readinto(), or all of them if it is negative.")
{
    if (args.size < 0)
        return io_call(self, NAME(readall));
    OWNED PyObject *space = PyObject_CallFunction((PyObject *)&PyByteArray_Type, "n", args.size);
    OWNED PyObject *answer = space ? PyObject_CallMethodOneArg(self, NAME(readinto), space) : NULL;
    if (!answer || answer == Py_None)
        return ref_take(&answer);
    Py_ssize_t count = PyNumber_AsSsize_t(answer, PyExc_ValueError);
    if (count >= 0 && count <= Py_SIZE(space))
        return PyBytes_FromStringAndSize(PyByteArray_AS_STRING(space), count);
    return error_occurred()
               ? NULL
               : PyErr_Format(PyExc_ValueError, "readinto returned %zd outside buffer size %zd", count, Py_SIZE(space));
}

BUILTIN_METHOD_NOARGS(_RawIOBase, readall, "Read to the end through read().")
{
    BYTES_BUILDER(out);
    for (;;) {
        OWNED PyObject *part = IO_RETRYING(io_call_with_size(self, NAME(read), IO_DEFAULT_BUFFER_SIZE));
        if (!part || poll_signals() < 0)
            return NULL;
        if (part != Py_None && !PyBytes_Check(part))
            return PyErr_Format(PyExc_TypeError, "read() should return bytes");
        if (part == Py_None || !Py_SIZE(part) || out.failed)
            return part == Py_None && !out.length && !out.failed ? Py_None : builder_finish(&out);
        builder_add_text(&out, text_of(part));
    }
}

static PyObject *not_implemented(PyObject *self, PyObject *args)
{
    PyErr_SetNone(PyExc_NotImplementedError);
    return NULL;
}

#define ABSTRACT_TYPE(name)                                                                          \
    IO_TYPE(name, io_object, &io_base_type), .tp_dealloc = base_dealloc, .tp_traverse = io_traverse, \
                                             .tp_clear = io_clear

PyTypeObject io_raw_base_type = {
    ABSTRACT_TYPE("_RawIOBase"),
    .tp_doc = "The base of unbuffered binary streams.",
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(_RawIOBase, read),
                                  BUILTIN_ROW(_RawIOBase, readall),
                                  {"readinto", not_implemented, METH_VARARGS},
                                  {"write", not_implemented, METH_VARARGS},
                                  {0}},
};

static PyObject *read_into(PyObject *self, PyObject *method, const Py_buffer *buffer)
{
    OWNED PyObject *data = io_call_with_size(self, method, buffer->len);
    if (!data || !PyBytes_Check(data))
        return data ? PyErr_Format(PyExc_TypeError, "read() should return bytes") : NULL;
    if (Py_SIZE(data) > buffer->len)
        return PyErr_Format(PyExc_ValueError, "read() returned too much data: %zd bytes requested, %zd returned",
                            buffer->len, Py_SIZE(data));
    text_copy_bytes(buffer->buf, PyBytes_AS_STRING(data), Py_SIZE(data));
    return int_from_int64(Py_SIZE(data));
}

#define _BufferedIOBase_readinto_signature(PARAM, MARK) PARAM(writable_buffer, buffer) MARK(/)
#define _BufferedIOBase_readinto1_signature _BufferedIOBase_readinto_signature
BUILTIN_METHOD(_BufferedIOBase, readinto, "Fill a buffer through read().")
{
    return read_into(self, NAME(read), &args.buffer);
}
BUILTIN_METHOD(_BufferedIOBase, readinto1, "Fill a buffer through read1().")
{
    return read_into(self, NAME(read1), &args.buffer);
}

PyTypeObject io_buffered_base_type = {
    ABSTRACT_TYPE("_BufferedIOBase"),
    .tp_doc = "The base of buffered binary streams.",
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(_BufferedIOBase, detach),
                                  BUILTIN_ROW(_BufferedIOBase, read),
                                  BUILTIN_ROW(_BufferedIOBase, read1),
                                  BUILTIN_ROW(_BufferedIOBase, readinto),
                                  BUILTIN_ROW(_BufferedIOBase, readinto1),
                                  BUILTIN_ROW(_BufferedIOBase, write),
                                  {0}},
};

static PyObject *get_none(PyObject *self, void *closure) { Py_RETURN_NONE; }

PyTypeObject io_text_base_type = {
    ABSTRACT_TYPE("_TextIOBase"),
    .tp_doc = "The base of text streams.",
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(_TextIOBase, detach),
                                  BUILTIN_ROW(_TextIOBase, read),
                                  BUILTIN_ROW(_TextIOBase, readline),
                                  BUILTIN_ROW(_TextIOBase, write),
                                  {0}},
    .tp_getset = (PyGetSetDef[]){{"encoding", get_none}, {"newlines", get_none}, {"errors", get_none}, {0}},
};
