/* runtime/prompt.c: the basic interactive prompt, and reading a line from a person. */
#include "runtime/os.h"
#include "runtime/runtime.h"
#include "types/exception/exception.h"

enum { PROMPT_END_OF_FILE = 11 }; /* the value that the C interface gives it */

int (*PyOS_InputHook)(void);
char *(*PyOS_ReadlineFunctionPointer)(FILE *, FILE *, const char *);

/* Returns a line from malloc, empty at the end of the file, or NULL with an exception. */
static char *read_plain_line(FILE *input, const char *prompt)
{
    fputs(prompt ?: "", stderr);
    while (PyErr_CheckSignals() == 0) {
        if (PyOS_InputHook)
            BLOCKING(PyOS_InputHook());
        char *line = NULL;
        size_t capacity = 0;
        clearerr(input);
        if (BLOCKING(getline(&line, &capacity, input)) >= 0)
            return line;
        bool interrupted = ferror(input) && errno == EINTR;
        free(line);
        if (!interrupted)
            return strdup("") ?: (char *)PyErr_NoMemory();
    }
    return NULL;
}

char *PyOS_Readline(FILE *input, FILE *output, const char *prompt)
{
    fflush(output);
    bool editing = PyOS_ReadlineFunctionPointer && isatty(fileno(input)) && isatty(fileno(output));
    char *line =
        editing ? BLOCKING(PyOS_ReadlineFunctionPointer(input, output, prompt)) : read_plain_line(input, prompt);
    if (!line)
        return NULL;
    size_t size = strlen(line) + 1;
    char *copy = PyMem_Malloc(size);
    if (copy)
        memcpy(copy, line, size);
    free(line);
    return copy ?: (char *)PyErr_NoMemory();
}

static PyObject *read_line(FILE *input, PyObject *prompt_name)
{
    OWNED PyObject *setting = Py_XNewRef(sys_get(prompt_name));
    OWNED PyObject *prompt = setting ? PyObject_Str(setting) : NULL;
    const char *text = prompt ? PyUnicode_AsUTF8(prompt) : NULL;
    PyErr_Clear();
    char *line = PyOS_Readline(input, stdout, text);
    if (!line && !error_occurred())
        PyErr_SetNone(PyExc_KeyboardInterrupt);
    if (!line || !strchr(line, '\n'))
        fputc('\n', stderr);
    PyObject *decoded = line ? PyUnicode_Decode(line, (Py_ssize_t)strlen(line), config.stdio_encoding, NULL) : NULL;
    PyMem_Free(line);
    return decoded;
}

static PyObject *compile_whole(PyObject *compiler, PyObject *source, PyObject *label)
{
    OWNED PyObject *inner = PyObject_GetAttr(compiler, NAME(compiler));
    OWNED PyObject *keywords = inner ? PyTuple_Pack(1, NAME(incomplete_input)) : NULL;
    return keywords ? PyObject_Vectorcall(inner, (PyObject *[]){source, label, NAME(single), Py_False}, 3, keywords)
                    : NULL;
}

/* A mistake that is found after parsing has no text, and there is no file to take it from. */
static void locate_mistake(PySyntaxErrorObject *mistake, PyObject *source, PyObject *filename)
{
    Py_XSETREF(mistake->filename, Py_NewRef(filename));
    if ((mistake->text && mistake->text != Py_None) || !mistake->lineno || !PyLong_Check(mistake->lineno))
        return;
    OWNED PyObject *lines = PyUnicode_Split(source, STRING("\n"), -1);
    PyObject *line = lines ? PyList_GetItemRef(lines, PyLong_AsSsize_t(mistake->lineno) - 1) : NULL;
    if (line)
        Py_XSETREF(mistake->text, line);
    PyErr_Clear();
}

/* Reads lines until they make a statement. `compiler` is a codeop.CommandCompiler. Returns None at the end of input. */
static PyObject *read_and_run(FILE *input, PyObject *filename, PyObject *compiler, bool *ended)
{
    static int statement_number;
    OWNED PyObject *label = PyUnicode_EqualToUTF8(filename, "<stdin>")
                                ? PyUnicode_FromFormat("<stdin-%d>", statement_number++)
                                : Py_NewRef(filename);
    OWNED PyObject *source = label ? Py_GetConstant(Py_CONSTANT_EMPTY_STR) : NULL;
    while (source) {
        bool first = PyUnicode_GET_LENGTH(source) == 0;
        OWNED PyObject *line = read_line(input, first ? NAME(ps1) : NAME(ps2));
        if (!line)
            return NULL;
        bool at_end = PyUnicode_GET_LENGTH(line) == 0;
        if (at_end && first) {
            *ended = true;
            return Py_None;
        }
        PyUnicode_Append(&source, line);
        /* Without its last newline, a block stays open until an empty line follows. */
        OWNED PyObject *so_far =
            source ? PyObject_CallMethodOneArg(source, NAME(removesuffix), at_end ? STRING("") : STRING("\n")) : NULL;
        OWNED PyObject *code = so_far ? PyObject_Vectorcall(compiler, (PyObject *[]){so_far, label}, 2, NULL) : NULL;
        /* An error may be due only to the newline that was left off. */
        if (code ? code == Py_None && at_end : error_discard(PyExc_SyntaxError))
            code = compile_whole(compiler, source, label);
        if (code && code != Py_None)
            return run_with_source(code, source, filename);
        if (!code) {
            PyObject *exception = PyErr_GetRaisedException();
            PyException_SetTraceback(exception, Py_None);
            if (PyErr_GivenExceptionMatches(exception, PyExc_SyntaxError))
                locate_mistake((PySyntaxErrorObject *)exception, source, filename);
            PyErr_SetRaisedException(exception);
            return NULL;
        }
    }
    return NULL;
}

static PyObject *new_compiler(PyCompilerFlags *flags)
{
    OWNED PyObject *codeop = PyImport_Import(NAME(codeop));
    OWNED PyObject *compiler = codeop ? PyObject_CallMethodNoArgs(codeop, NAME(CommandCompiler)) : NULL;
    if (!compiler || !flags || !(flags->cf_flags & PyCF_MASK))
        return ref_take(&compiler);
    OWNED PyObject *inner = PyObject_GetAttr(compiler, NAME(compiler));
    OWNED PyObject *bits =
        PyLong_FromLong((flags->cf_flags & PyCF_MASK) | PyCF_DONT_IMPLY_DEDENT | PyCF_ALLOW_INCOMPLETE_INPUT);
    return inner && bits && PyObject_SetAttr(inner, NAME(flags), bits) == 0 ? ref_take(&compiler) : NULL;
}

static int interact_once(FILE *input, PyObject *filename, PyObject *compiler)
{
    bool ended = false;
    OWNED PyObject *result = filename && compiler ? read_and_run(input, filename, compiler, &ended) : NULL;
    if (!result)
        PyErr_Print();
    runtime.interrupted = false;
    streams_flush_quietly();
    return !result ? -1 : ended ? PROMPT_END_OF_FILE : 0;
}

int PyRun_InteractiveOneObject(FILE *input, PyObject *filename, PyCompilerFlags *flags)
{
    OWNED PyObject *compiler = filename ? new_compiler(flags) : NULL;
    return interact_once(input, filename, compiler);
}

int PyRun_InteractiveOneFlags(FILE *input, const char *name, PyCompilerFlags *flags)
{
    OWNED PyObject *filename = PyUnicode_DecodeFSDefault(name);
    return PyRun_InteractiveOneObject(input, filename, flags);
}

int PyRun_InteractiveLoopFlags(FILE *input, const char *name, PyCompilerFlags *flags)
{
    OWNED PyObject *filename = PyUnicode_DecodeFSDefault(name);
    OWNED PyObject *compiler = filename ? new_compiler(flags) : NULL;
    if (!compiler || !PyDict_SetDefault(runtime.sys, NAME(ps1), STRING(">>> ")) ||
        !PyDict_SetDefault(runtime.sys, NAME(ps2), STRING("... "))) {
        PyErr_Print();
        return -1;
    }
    while (interact_once(input, filename, compiler) != PROMPT_END_OF_FILE)
        continue;
    return 0;
}

int PyRun_InteractiveOne(FILE *input, const char *name) { return PyRun_InteractiveOneFlags(input, name, NULL); }
int PyRun_InteractiveLoop(FILE *input, const char *name) { return PyRun_InteractiveLoopFlags(input, name, NULL); }
