/* modules/builtins/console.c: the built-ins that talk to the user: print, input and breakpoint. */
#include "model/call.h"
#include "modules/builtins/builtins.h"
#include "types/str/str.h"

static PyObject *from_sys(const char *name, const char *caller)
{
    return Py_XNewRef(PySys_GetObject(name)) ?: PyErr_Format(PyExc_RuntimeError, "%slost sys.%s", caller, name);
}

/* The `write` of a native stream is called as compiled code would call it, so a loop that prints can stay compiled. */
static int write_str_of(PyObject *file, PyObject *object)
{
    OWNED PyObject *text = PyObject_Str(object);
    OWNED PyObject *write = NULL;
    int is_unbound = text ? attribute_get_method(file, NAME(write), &write) : -1;
    if (is_unbound < 0)
        return -1;
    const PyMethodDef *native =
        is_unbound && Py_IS_TYPE(write, &PyMethodDescr_Type) && PyObject_TypeCheck(file, PyDescr_TYPE(write))
            ? ((PyMethodDescrObject *)write)->d_method
            : NULL;
    PyObject *arguments[] = {file, text};
    OWNED PyObject *result = native && native->ml_flags == METH_O
                                 ? native->ml_meth(file, text)
                                 : PyObject_Vectorcall(write, arguments + !is_unbound, 1 + is_unbound, NULL);
    return result ? 0 : -1;
}

static int flush(PyObject *file)
{
    OWNED PyObject *result = PyObject_CallMethodNoArgs(file, NAME(flush));
    return result ? 0 : -1;
}

static PyObject *text_option(PyObject *given, const char *name, char fallback)
{
    if (given == Py_None)
        return str_latin1(fallback);
    return PyUnicode_Check(given) ? given
                                  : PyErr_Format(PyExc_TypeError, "%s must be None or a string, not %.200s", name,
                                                 Py_TYPE(given)->tp_name);
}

#define PRINT_OPTIONS(PARAM, MARK) \
    MARK(*) PARAM(object, sep, None) PARAM(object, end, None) PARAM(object, file, None) PARAM(truth, flush, False)
SIGNATURE_PARSER(print_options, PRINT_OPTIONS, NULL, "print")

BUILTIN_FUNCTION_RAW(builtins, print, "/, *args, sep=' ', end='\\n', file=None, flush=False",
                     "Write the values to the file, or to sys.stdout.")
{
    print_options_args options;
    if (print_options_parse(&options, argv + argc, 0, kwnames) < 0)
        return NULL;
    OWNED PyObject *file = options.file == Py_None ? from_sys("stdout", "") : Py_NewRef(options.file);
    if (!file || file == Py_None)
        return ref_take(&file);
    PyObject *separator = text_option(options.sep, "sep", ' '),
             *end = separator ? text_option(options.end, "end", '\n') : NULL;
    if (!end)
        return NULL;
    for (Py_ssize_t at = 0; at < argc; at++) {
        if ((at && write_str_of(file, separator) < 0) || write_str_of(file, argv[at]) < 0)
            return NULL;
    }
    return write_str_of(file, end) < 0 || (options.flush && flush(file) < 0) ? NULL : Py_None;
}

/* input */

/* How a stream turns text into bytes. */
typedef struct {
    PyObject *encoding, *errors;
} stream_codec;

static void stream_codec_release(stream_codec *self)
{
    Py_XDECREF(self->encoding);
    Py_XDECREF(self->errors);
}

/* Whether the stream is the terminal on this descriptor, and names its codec. Leaves no exception. */
static bool is_console(PyObject *stream, int descriptor, stream_codec *codec)
{
    OWNED PyObject *number = PyObject_CallMethodNoArgs(stream, NAME(fileno));
    bool console = number && PyLong_AsLong(number) == descriptor && isatty(descriptor) &&
                   (codec->encoding = PyObject_GetAttr(stream, NAME(encoding))) && PyUnicode_AsUTF8(codec->encoding) &&
                   (codec->errors = PyObject_GetAttr(stream, NAME(errors))) && PyUnicode_AsUTF8(codec->errors);
    PyErr_Clear();
    return console;
}

/* Reads through PyOS_Readline, so that line editing works. */
static PyObject *read_from_console(PyObject *prompt, const stream_codec *in, const stream_codec *out)
{
    OWNED PyObject *text = prompt ? PyObject_Str(prompt) : str_empty();
    OWNED PyObject *bytes =
        text ? PyUnicode_AsEncodedString(text, PyUnicode_AsUTF8(out->encoding), PyUnicode_AsUTF8(out->errors)) : NULL;
    if (!bytes)
        return NULL;
    if (strlen(PyBytes_AS_STRING(bytes)) != (size_t)Py_SIZE(bytes))
        return PyErr_Format(PyExc_ValueError, "input: prompt string cannot contain null characters");
    char *line = PyOS_Readline(stdin, stdout, PyBytes_AS_STRING(bytes));
    if (!line || !*line) {
        if (line || (PyErr_CheckSignals() == 0 && !error_occurred()))
            PyErr_SetNone(line ? PyExc_EOFError : PyExc_KeyboardInterrupt);
        PyMem_Free(line);
        return NULL;
    }
    size_t length = strlen(line);
    length -= line[length - 1] == '\n';
    length -= length && line[length - 1] == '\r';
    OWNED PyObject *result =
        PyUnicode_Decode(line, length, PyUnicode_AsUTF8(in->encoding), PyUnicode_AsUTF8(in->errors));
    PyMem_Free(line);
    return result && PySys_Audit("builtins.input/result", "O", result) == 0 ? ref_take(&result) : NULL;
}

#define builtins_input_signature(PARAM, MARK) PARAM(object, prompt, "", NULL) MARK(/)
BUILTIN_FUNCTION(builtins, input, "Show the prompt, and return a line from sys.stdin without its newline.")
{
    OWNED PyObject *in = from_sys("stdin", "input(): ");
    OWNED PyObject *out = in ? from_sys("stdout", "input(): ") : NULL;
    OWNED PyObject *errors = out ? from_sys("stderr", "input(): ") : NULL;
    if (!errors)
        return NULL;
    if (in == Py_None || out == Py_None || errors == Py_None)
        return PyErr_Format(PyExc_RuntimeError, "input(): lost sys.%s",
                            in == Py_None    ? "stdin"
                            : out == Py_None ? "stdout"
                                             : "stderr");
    if (PySys_Audit("builtins.input", "O", args.prompt ? args.prompt : Py_None) < 0)
        return NULL;
    if (flush(errors) < 0)
        PyErr_Clear();
    stream_codec reading __attribute__((cleanup(stream_codec_release))) = {0},
                         writing __attribute__((cleanup(stream_codec_release))) = {0};
    bool console = is_console(in, STDIN_FILENO, &reading) && is_console(out, STDOUT_FILENO, &writing);
    if (!console && args.prompt && write_str_of(out, args.prompt) < 0)
        return NULL;
    if (flush(out) < 0)
        PyErr_Clear();
    return console ? read_from_console(args.prompt, &reading, &writing) : PyFile_GetLine(in, -1);
}

BUILTIN_FUNCTION_RAW(builtins, breakpoint, "/, *args, **kws", "Call sys.breakpointhook, which starts the debugger.")
{
    OWNED PyObject *hook = from_sys("breakpointhook", "");
    return hook && PySys_Audit("builtins.breakpoint", "O", hook) == 0 ? PyObject_Vectorcall(hook, argv, argc, kwnames)
                                                                      : NULL;
}

PyMethodDef builtins_console_functions[] = {
    BUILTIN_ROW(builtins, breakpoint), BUILTIN_ROW(builtins, input), BUILTIN_ROW(builtins, print), {0}};
