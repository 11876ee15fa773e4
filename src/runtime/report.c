/* runtime/report.c: tells the user about errors that no code handles: uncaught and unraisable ones.
 *
 * Tracebacks are laid out by the traceback module. The plain form here is for when that cannot run.
 */
#include "compiler/compiler.h"
#include "runtime/runtime.h"

/* Writes to a file object, or to the C stream if there is none. */
static int print(PyObject *file, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    OWNED PyObject *text = PyUnicode_FromFormatV(format, values);
    va_end(values);
    if (!text)
        return -1;
    if (file)
        return PyFile_WriteObject(text, file, Py_PRINT_RAW);
    const char *utf8 = PyUnicode_AsUTF8(text);
    return utf8 && fputs(utf8, stderr) >= 0 ? 0 : -1;
}

static void flush(PyObject *file)
{
    if (file)
        Py_XDECREF(PyObject_CallMethodNoArgs(file, NAME(flush)));
    PyErr_Clear();
}

/* Decodes a line of the file in the encoding that the file declares. */
static PyObject *decode_line(FILE *file, const char *text, Py_ssize_t size)
{
    char head[512] = {0};
    size_t length;
    const char *name = pread(fileno(file), head, sizeof head - 1, 0) > 0 ? compile_find_encoding(head, &length) : NULL;
    if (name)
        head[name - head + length] = '\0';
    PyObject *line = name ? PyUnicode_Decode(text, size, name, "replace") : NULL;
    PyErr_Clear();
    return line ?: PyUnicode_DecodeUTF8(text, size, "replace");
}

PyObject *PyErr_ProgramTextObject(PyObject *filename, int line)
{
    OWNED PyObject *path = filename && line > 0 ? PyUnicode_EncodeFSDefault(filename) : NULL;
    FILE *file = path ? fopen(PyBytes_AS_STRING(path), "re") : NULL;
    PyObject *result = NULL;
    if (file) {
        char *text = NULL;
        size_t capacity = 0;
        ssize_t length = 0;
        for (int at = 0; at < line && length >= 0; at++)
            length = getline(&text, &capacity, file);
        int bom = line == 1 && length >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
        if (length >= 0)
            result = decode_line(file, text + bom, length - bom);
        free(text);
        fclose(file);
    }
    PyErr_Clear();
    return result;
}

PyObject *PyErr_ProgramText(const char *filename, int line)
{
    OWNED PyObject *name = filename ? PyUnicode_DecodeFSDefault(filename) : NULL;
    return PyErr_ProgramTextObject(name, line);
}

/* A run of entries for one line, of which only the first few are shown. */
enum { REPEATS_SHOWN = 3 };
typedef struct {
    const void *code;
    int line;
    long count;
} entry_run;

static int end_run(PyObject *file, const entry_run *run)
{
    long hidden = run->count - REPEATS_SHOWN;
    return hidden > 0 ? print(file, "  [Previous line repeated %ld more time%s]\n", hidden, hidden > 1 ? "s" : "") : 0;
}

static int print_entry(PyObject *file, PyTracebackObject *entry, entry_run *run)
{
    OWNED PyCodeObject *code = PyFrame_GetCode(entry->tb_frame);
    OWNED PyObject *number = PyObject_GetAttr((PyObject *)entry, NAME(tb_lineno));
    if (!number)
        return -1;
    entry_run next = {code, number == Py_None ? 0 : PyLong_AsInt(number)};
    if (next.code != run->code || next.line != run->line) {
        if (end_run(file, run) < 0)
            return -1;
        *run = next;
    }
    if (++run->count > REPEATS_SHOWN)
        return 0;
    if (print(file, "  File \"%U\", line %S, in %U\n", code->co_filename, number, code->co_name) < 0)
        return -1;
    OWNED PyObject *line = PyErr_ProgramTextObject(code->co_filename, run->line);
    OWNED PyObject *stripped = line ? PyObject_CallMethodNoArgs(line, NAME(strip)) : NULL;
    return stripped ? print(file, "    %U\n", stripped) : 0;
}

static int print_traceback(PyObject *file, PyObject *traceback)
{
    PyObject *setting = sys_get(NAME(tracebacklimit));
    Py_ssize_t limit = setting && PyLong_Check(setting) ? PyNumber_AsSsize_t(setting, NULL) : 1000, depth = 0;
    if (!traceback || !PyTraceBack_Check(traceback) || limit <= 0)
        return 0;
    for (PyTracebackObject *entry = (PyTracebackObject *)traceback; entry; entry = entry->tb_next)
        depth++;
    if (print(file, "Traceback (most recent call last):\n") < 0)
        return -1;
    OWNED PyObject *entry = Py_NewRef(traceback);
    entry_run run = {0};
    for (; entry; depth--) {
        if (depth <= limit && print_entry(file, (PyTracebackObject *)entry, &run) < 0)
            return -1;
        Py_SETREF(entry, Py_XNewRef(((PyTracebackObject *)entry)->tb_next));
    }
    return end_run(file, &run);
}

int PyTraceBack_Print(PyObject *traceback, PyObject *file)
{
    return traceback && PyTraceBack_Check(traceback) ? print_traceback(file, traceback) : (PyErr_BadInternalCall(), -1);
}

static int print_summary(PyObject *file, PyObject *type, PyObject *value, bool colon_if_empty)
{
    OWNED PyObject *module = PyObject_GetAttr(type, NAME(__module__));
    PyErr_Clear();
    OWNED PyObject *name = PyType_Check(type) ? PyType_GetQualName((PyTypeObject *)type) : NULL;
    PyErr_Clear();
    OWNED PyObject *message = value == Py_None ? NULL : PyObject_Str(value);
    PyErr_Clear();
    if (!module || !PyUnicode_Check(module)) {
        print(file, "<unknown>.");
    } else if (!PyUnicode_EqualToUTF8(module, "builtins") && !PyUnicode_EqualToUTF8(module, "__main__")) {
        print(file, "%U.", module);
    }
    if (error_occurred())
        return -1;
    if (value == Py_None || (message && !PyUnicode_GET_LENGTH(message) && !colon_if_empty))
        return print(file, "%V\n", name, "<unknown>");
    return print(file, "%V: %V\n", name, "<unknown>", message, "<exception str() failed>");
}

static void print_plainly(PyObject *file, PyObject *exception, int chain_left)
{
    if (!PyExceptionInstance_Check(exception)) {
        print(file, "TypeError: print_exception(): Exception expected for value, %s found\n",
              Py_TYPE(exception)->tp_name);
        return;
    }
    OWNED PyObject *cause = PyException_GetCause(exception);
    OWNED PyObject *context = PyException_GetContext(exception);
    if (chain_left && (cause || (context && !((PyBaseExceptionObject *)exception)->suppress_context))) {
        print_plainly(file, cause ? cause : context, chain_left - 1);
        PyErr_Clear();
        print(file, cause ? "\nThe above exception was the direct cause of the following exception:\n\n"
                          : "\nDuring handling of the above exception, another exception occurred:\n\n");
        PyErr_Clear();
    }
    OWNED PyObject *traceback = PyException_GetTraceback(exception);
    if (print_traceback(file, traceback) < 0 ||
        print_summary(file, (PyObject *)Py_TYPE(exception), exception, false) < 0) {
        PyErr_Clear();
        _PyObject_Dump(exception);
        fputs("lost sys.stderr\n", stderr);
    }
}

static PyObject *traceback_or_none(PyObject *exception)
{
    return exception == Py_None ? Py_None : PyException_GetTraceback(exception) ?: Py_None;
}

void report_exception(PyObject *file, PyObject *exception)
{
    OWNED PyObject *result = NULL;
    if (file && runtime.initialized && (PyExceptionInstance_Check(exception) || exception == Py_None)) {
        OWNED PyObject *module = PyImport_Import(NAME(traceback));
        if (module && file == sys_get(STRING("stderr")))
            result = PyObject_CallMethodOneArg(module, NAME(_print_exception_bltin), exception);
        else if (module)
            result = PyObject_CallMethod(module, "print_exception", "OONOO", Py_TYPE(exception), exception,
                                         traceback_or_none(exception), Py_None, file);
        PyErr_Clear();
    }
    if (!result)
        print_plainly(file, exception, 10);
    PyErr_Clear();
    flush(file);
}

void PyErr_DisplayException(PyObject *exception)
{
    OWNED PyObject *file = Py_XNewRef(sys_get(STRING("stderr")));
    if (file != Py_None)
        report_exception(file, exception);
}

void PyErr_Display(PyObject *unused, PyObject *exception, PyObject *traceback)
{
    if (PyExceptionInstance_Check(exception) && traceback && PyTraceBack_Check(traceback)) {
        OWNED PyObject *existing = PyException_GetTraceback(exception);
        if (!existing)
            PyException_SetTraceback(exception, traceback);
    }
    PyErr_DisplayException(exception);
}

bool report_take_system_exit(int *status)
{
    if (PyErr_ExceptionMatches(PyExc_KeyboardInterrupt))
        runtime.interrupted = true;
    if (config.inspect || !PyErr_ExceptionMatches(PyExc_SystemExit))
        return false;
    OWNED PyObject *exception = PyErr_GetRaisedException();
    OWNED PyObject *code = PyObject_GetAttr(exception, NAME(code));
    PyErr_Clear();
    if (code == Py_None) {
        *status = 0;
    } else if (code && PyLong_Check(code)) {
        *status = (int)PyLong_AsLong(code);
    } else {
        *status = 1;
        OWNED PyObject *file = Py_XNewRef(sys_get(STRING("stderr")));
        print(file == Py_None ? NULL : file, "%S", code ? code : exception);
        PyErr_Clear();
        PySys_WriteStderr("\n");
    }
    PyErr_Clear();
    return true;
}

static void exit_if_asked(void)
{
    int status;
    if (report_take_system_exit(&status))
        Py_Exit(status);
}

void PyErr_PrintEx(int remember)
{
    exit_if_asked();
    OWNED PyObject *exception = PyErr_GetRaisedException();
    if (!exception)
        return;
    OWNED PyObject *traceback = traceback_or_none(exception);
    OWNED PyObject *type = Py_NewRef(Py_TYPE(exception));

    if (remember && (PySys_SetObject("last_exc", exception) < 0 || PySys_SetObject("last_type", type) < 0 ||
                     PySys_SetObject("last_value", exception) < 0 || PySys_SetObject("last_traceback", traceback) < 0))
        PyErr_Clear();
    OWNED PyObject *hook = Py_XNewRef(sys_get(NAME(excepthook)));
    if (AUDIT("sys.excepthook", "OOOO", hook ? hook : Py_None, type, exception, traceback) < 0) {
        if (PyErr_ExceptionMatches(PyExc_RuntimeError)) {
            PyErr_Clear();
            return;
        }
        PyErr_FormatUnraisable("Exception ignored in audit hook");
    }
    if (!hook) {
        PySys_WriteStderr("sys.excepthook is missing\n");
        PyErr_DisplayException(exception);
        return;
    }
    OWNED PyObject *result = PyObject_Vectorcall(hook, (PyObject *[]){type, exception, traceback}, 3, NULL);
    if (result)
        return;
    exit_if_asked();
    OWNED PyObject *failure = PyErr_GetRaisedException();
    PySys_WriteStderr("Error in sys.excepthook:\n");
    PyErr_DisplayException(failure);
    PySys_WriteStderr("\nOriginal exception was:\n");
    PyErr_DisplayException(exception);
}

void PyErr_Print(void) { PyErr_PrintEx(1); }

/* Unraisable exceptions. */

static PyTypeObject *unraisable_type;

static int print_unraisable(PyObject *type, PyObject *value, PyObject *traceback, PyObject *message, PyObject *object)
{
    OWNED PyObject *file = Py_XNewRef(sys_get(STRING("stderr")));
    if (!file || file == Py_None)
        return 0;
    if (object != Py_None) {
        OWNED PyObject *text = PyObject_Repr(object);
        PyErr_Clear();
        if (print(file, "%S: %V\n", message == Py_None ? STRING("Exception ignored in") : message, text,
                  "<object repr() failed>") < 0)
            return -1;
    } else if (message != Py_None && print(file, "%S:\n", message) < 0) {
        return -1;
    }
    print_traceback(file, traceback);
    PyErr_Clear();
    if (type != Py_None && print_summary(file, type, value, true) < 0)
        return -1;
    flush(file);
    return 0;
}

PyObject *report_unraisable_default(PyObject *arguments)
{
    if (Py_TYPE(arguments) != unraisable_type)
        return PyErr_Format(PyExc_TypeError, "sys.unraisablehook argument type must be UnraisableHookArgs");
    PyObject **item = _PyTuple_ITEMS(arguments);
    return print_unraisable(item[0], item[1], item[2], item[3], item[4]) < 0 ? NULL : Py_None;
}

/* Consumes the exception. One that never passed through a frame is shown at the running line. */
static void report_unraisable(PyObject *raised, PyObject *message, PyObject *object)
{
    PyErr_Clear();
    if (!raised)
        return;
    OWNED PyObject *traceback = traceback_or_none(raised);
    PyFrameObject *frame = traceback == Py_None ? PyEval_GetFrame() : NULL;
    PyErr_SetRaisedException(raised);
    if (frame)
        PyTraceBack_Here(frame);
    OWNED PyObject *exception = PyErr_GetRaisedException();
    Py_SETREF(traceback, traceback_or_none(exception));

    if (!unraisable_type)
        unraisable_type = record_type("builtins.UnraisableHookArgs", "exc_type exc_value exc_traceback err_msg object",
                                      0, "What sys.unraisablehook is told.");
    OWNED PyObject *arguments =
        record_new(unraisable_type, "(OOOOO)", Py_TYPE(exception), exception, traceback, message, object);
    OWNED PyObject *hook = Py_XNewRef(sys_get(NAME(unraisablehook)));
    if (arguments && hook && hook != Py_None) {
        bool audited = AUDIT("sys.unraisablehook", "OO", hook, arguments) == 0;
        OWNED PyObject *result = audited ? PyObject_CallOneArg(hook, arguments) : NULL;
        if (result)
            return;
        message =
            audited ? STRING("Exception ignored in sys.unraisablehook") : STRING("Exception ignored in audit hook");
        object = audited ? hook : Py_None;
        Py_SETREF(exception, PyErr_GetRaisedException());
        Py_SETREF(traceback, traceback_or_none(exception));
    }
    PyErr_Clear();
    print_unraisable((PyObject *)Py_TYPE(exception), exception, traceback, message, object);
    PyErr_Clear();
}

void PyErr_WriteUnraisable(PyObject *object)
{
    report_unraisable(PyErr_GetRaisedException(), Py_None, object ? object : Py_None);
}

void PyErr_FormatUnraisable(const char *format, ...)
{
    PyObject *exception = PyErr_GetRaisedException();
    va_list values;
    va_start(values, format);
    OWNED PyObject *message = format ? PyUnicode_FromFormatV(format, values) : NULL;
    va_end(values);
    report_unraisable(exception, message ? message : Py_None, Py_None);
}

void _PyObject_Dump(PyObject *object)
{
    PyObject *pending = PyErr_GetRaisedException();
    OWNED PyObject *text = PyObject_Repr(object);
    PyErr_Clear();
    print(NULL,
          "object address  : %p\nobject refcount : %zd\nobject type     : %p\nobject type name: %s\nobject repr     : "
          "%V\n",
          object, Py_REFCNT(object), Py_TYPE(object), Py_TYPE(object)->tp_name, text, "");
    PyErr_SetRaisedException(pending);
}
