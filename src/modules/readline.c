/* modules/readline.c: line editing, history and completion for input() and the basic prompt, by GNU Readline.
 *
 * Readline runs without the GIL, so every hook takes it. Its variables are reached through dlsym.
 */
#include "modules/library.h"
#include "modules/posix/posix.h"

#include <dlfcn.h>
#include <poll.h>
#include <readline/history.h>
#include <readline/readline.h>

// clang-format off
#define readline_functions(X) \
    X(add_history) X(append_history) X(clear_history) X(free_history_entry) X(history_get) X(history_truncate_file) \
    X(read_history) X(remove_history) X(replace_history_entry) X(rl_bind_key) X(rl_bind_key_in_map) \
    X(rl_callback_handler_install) X(rl_callback_handler_remove) X(rl_callback_read_char) X(rl_callback_sigcleanup) \
    X(rl_cleanup_after_signal) X(rl_completion_matches) X(rl_free_line_state) X(rl_initialize) X(rl_insert_text) \
    X(rl_parse_and_bind) X(rl_read_init_file) X(rl_redisplay) X(rl_reset_screen_size) X(rl_variable_bind) \
    X(using_history) X(write_history)
// clang-format on
DELAYED_LIBRARY(readline, "libreadline.so." Py_STRINGIFY(RL_VERSION_MAJOR));

#define LIBRARY(name)                                             \
    (*({                                                          \
        static __typeof__(&name) found;                           \
        found ?: (found = dlsym(readline_library.handle, #name)); \
    }))

static PyObject *completer, *display_hook, *startup_hook, *pre_input_hook;
PER_INTERPRETER(completer, completer);
PER_INTERPRETER(display_hook, display_hook);
PER_INTERPRETER(startup_hook, startup_hook);
PER_INTERPRETER(pre_input_hook, pre_input_hook);
static Py_ssize_t word_start, word_end;
static int history_limit = -1;
static bool adds_history = true;

static PyObject *decode(const char *text) { return PyUnicode_DecodeLocale(text ?: "", "surrogateescape"); }

/* Text in the locale's encoding, in memory that Readline may scribble on. */
ARG_KIND_RELEASED(line, char *);
static void arg_release_line(char **text) { free(*text); }
static int arg_convert_line(PyObject *value, char **out, arg_place place)
{
    OWNED PyObject *bytes = PyUnicode_EncodeLocale(value, "surrogateescape");
    return !bytes ? -1 : (*out = strdup(PyBytes_AS_STRING(bytes))) ? 0 : (PyErr_NoMemory(), -1);
}

#define LINE_SIGNATURE(PARAM, MARK) PARAM(line, string) MARK(/)
#define HOOK_SIGNATURE(PARAM, MARK) PARAM(object, function, None) MARK(/)
#define FILE_SIGNATURE(PARAM, MARK) PARAM(path_or_none, filename, None, 0) MARK(/)

static bool may_open(const char *path, const char *otherwise, int mode)
{
    OWNED PyObject *name = PyUnicode_DecodeFSDefault(path ?: otherwise);
    return name && AUDIT("open", "OCi", name, mode, 0) == 0;
}

static PyObject *none_unless(int error) { return error ? os_error_code(error) : Py_None; }

#define readline_parse_and_bind_signature LINE_SIGNATURE
BUILTIN_FUNCTION(readline, parse_and_bind, "Apply one line of an init file.")
{
    return rl_parse_and_bind(args.string), Py_None;
}
#define readline_read_init_file_signature FILE_SIGNATURE
BUILTIN_FUNCTION(readline, read_init_file, "Apply an init file.")
{
    return may_open(args.filename.text, "<readline_init_file>", 'r')
               ? none_unless(rl_read_init_file(args.filename.text))
               : NULL;
}
BUILTIN_FUNCTION_NOARGS(readline, get_line_buffer, "Return the line being edited.")
{
    return decode(LIBRARY(rl_line_buffer));
}
#define readline_insert_text_signature LINE_SIGNATURE
BUILTIN_FUNCTION(readline, insert_text, "Insert text at the cursor.") { return rl_insert_text(args.string), Py_None; }
BUILTIN_FUNCTION_NOARGS(readline, redisplay, "Draw the line again.") { return rl_redisplay(), Py_None; }

/* History. */

static PyObject *after_saving(int error, const char *file)
{
    return none_unless(!error && history_limit >= 0 ? history_truncate_file(file, history_limit) : error);
}

#define readline_read_history_file_signature FILE_SIGNATURE
BUILTIN_FUNCTION(readline, read_history_file, "Add the lines of a file to the history.")
{
    return may_open(args.filename.text, "~/.history", 'r') ? none_unless(read_history(args.filename.text)) : NULL;
}
#define readline_write_history_file_signature FILE_SIGNATURE
BUILTIN_FUNCTION(readline, write_history_file, "Save the history in a file.")
{
    const char *path = args.filename.text;
    return may_open(path, "~/.history", 'w') ? after_saving(write_history(path), path) : NULL;
}

#define readline_append_history_file_signature(PARAM, MARK) PARAM(int, nelements) FILE_SIGNATURE(PARAM, MARK)
BUILTIN_FUNCTION(readline, append_history_file, "Add the last lines of the history to a file.")
{
    const char *path = args.filename.text;
    if (args.nelements < 0)
        return PyErr_Format(PyExc_ValueError, "nelements must be positive");
    return may_open(path, "~/.history", 'a') ? after_saving(append_history(args.nelements, path), path) : NULL;
}

#define readline_set_history_length_signature(PARAM, MARK) PARAM(int, length) MARK(/)
BUILTIN_FUNCTION(readline, set_history_length, "Set how many lines are saved, or a negative number for all.")
{
    return history_limit = args.length, Py_None;
}
BUILTIN_FUNCTION_NOARGS(readline, get_history_length, "Return how many lines are saved.")
{
    return PyLong_FromLong(history_limit);
}
BUILTIN_FUNCTION_NOARGS(readline, get_current_history_length, "Return how many lines the history has.")
{
    return PyLong_FromLong(LIBRARY(history_length));
}
#define readline_set_auto_history_signature(PARAM, MARK) PARAM(truth, enabled) MARK(/)
BUILTIN_FUNCTION(readline, set_auto_history, "Choose whether lines that are read join the history.")
{
    return adds_history = args.enabled, Py_None;
}
#define readline_add_history_signature LINE_SIGNATURE
BUILTIN_FUNCTION(readline, add_history, "Add a line to the history.") { return add_history(args.string), Py_None; }
BUILTIN_FUNCTION_NOARGS(readline, clear_history, "Empty the history.") { return clear_history(), Py_None; }

#define readline_get_history_item_signature(PARAM, MARK) PARAM(int, index) MARK(/)
BUILTIN_FUNCTION(readline, get_history_item, "Return a line of the history, counting from 1, or None.")
{
    const HIST_ENTRY *entry = history_get(args.index);
    return entry ? decode(entry->line) : Py_None;
}

static PyObject *drop_entry(HIST_ENTRY *entry, int position)
{
    if (!entry)
        return PyErr_Format(PyExc_ValueError,
                            position < 0 ? "History index cannot be negative" : "No history item at position %d",
                            position);
    free_history_entry(entry);
    return Py_None;
}

#define readline_remove_history_item_signature(PARAM, MARK) PARAM(int, pos) MARK(/)
BUILTIN_FUNCTION(readline, remove_history_item, "Remove a line of the history, counting from 0.")
{
    return drop_entry(remove_history(args.pos), args.pos);
}
#define readline_replace_history_item_signature(PARAM, MARK) PARAM(int, pos) PARAM(line, line) MARK(/)
BUILTIN_FUNCTION(readline, replace_history_item, "Replace a line of the history, counting from 0.")
{
    return drop_entry(replace_history_entry(args.pos, args.line, NULL), args.pos);
}

/* Hooks. Whatever they raise is dropped, since a traceback would wreck the line. */

static int run_hook(PyObject *const *hook)
{
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *function = Py_XNewRef(*hook); /* which may remove itself */
    if (function)
        Py_XDECREF(PyObject_CallNoArgs(function));
    Py_XDECREF(function);
    PyErr_Clear();
    PyGILState_Release(gil);
    return 0;
}

static int on_startup(void) { return run_hook(&startup_hook); }
static int on_pre_input(void) { return run_hook(&pre_input_hook); }

static void on_display(char **matches, int count, int longest)
{
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *list = PyList_New(count);
    for (int i = 0; list && i < count; i++)
        PyList_SET_ITEM(list, i, decode(matches[i + 1]) ?: Py_None);
    PyObject *function = Py_XNewRef(display_hook);
    if (!error_occurred() && function)
        Py_XDECREF(PyObject_CallFunction(function, "NOi", decode(matches[0]), list, longest));
    Py_XDECREF(function);
    Py_XDECREF(list);
    PyErr_Clear();
    PyGILState_Release(gil);
}

static char *next_completion(const char *text, int state)
{
    OWNED PyObject *function = Py_XNewRef(completer);
    OWNED PyObject *result = function ? PyObject_CallFunction(function, "Ni", decode(text), state) : NULL;
    char *completion = NULL;
    if (result && result != Py_None)
        arg_convert_line(result, &completion, (arg_place){0});
    PyErr_Clear();
    return completion;
}

static Py_ssize_t characters_before(int offset)
{
    OWNED PyObject *head = PyUnicode_DecodeFSDefaultAndSize(LIBRARY(rl_line_buffer), offset);
    PyErr_Clear();
    return head ? PyUnicode_GET_LENGTH(head) : offset;
}

static char **on_complete(const char *text, int start, int end)
{
    PyGILState_STATE gil = PyGILState_Ensure();
    LIBRARY(rl_completion_append_character) = '\0';
    LIBRARY(rl_attempted_completion_over) = completer != NULL;
    word_start = characters_before(start);
    word_end = characters_before(end);
    char **matches = rl_completion_matches(text, next_completion);
    PyGILState_Release(gil);
    return matches;
}

static PyObject *set_hook(PyObject **hook, PyObject *function, const char *name)
{
    if (function != Py_None && !PyCallable_Check(function))
        return PyErr_Format(PyExc_TypeError, "set_%s(func): argument not callable", name);
    Py_XSETREF(*hook, function == Py_None ? NULL : Py_NewRef(function));
    LIBRARY(rl_completion_display_matches_hook) = display_hook ? on_display : NULL;
    return Py_None;
}

#define readline_set_startup_hook_signature HOOK_SIGNATURE
BUILTIN_FUNCTION(readline, set_startup_hook, "Set what is called before the prompt is shown.")
{
    return set_hook(&startup_hook, args.function, "startup_hook");
}
#define readline_set_pre_input_hook_signature HOOK_SIGNATURE
BUILTIN_FUNCTION(readline, set_pre_input_hook, "Set what is called after the prompt is shown.")
{
    return set_hook(&pre_input_hook, args.function, "pre_input_hook");
}
#define readline_set_completion_display_matches_hook_signature HOOK_SIGNATURE
BUILTIN_FUNCTION(readline, set_completion_display_matches_hook, "Set what shows the completions.")
{
    return set_hook(&display_hook, args.function, "completion_display_matches_hook");
}
#define readline_set_completer_signature HOOK_SIGNATURE
BUILTIN_FUNCTION(readline, set_completer, "Set the function(text, state) that offers completions.")
{
    return set_hook(&completer, args.function, "completer");
}
BUILTIN_FUNCTION_NOARGS(readline, get_completer, "Return the function that offers completions.")
{
    return Py_NewRef(completer ?: Py_None);
}
BUILTIN_FUNCTION_NOARGS(readline, get_completion_type, "Return the kind of completion being tried.")
{
    return PyLong_FromLong(LIBRARY(rl_completion_type));
}
BUILTIN_FUNCTION_NOARGS(readline, get_begidx, "Return where the word being completed begins.")
{
    return PyLong_FromSsize_t(word_start);
}
BUILTIN_FUNCTION_NOARGS(readline, get_endidx, "Return where the word being completed ends.")
{
    return PyLong_FromSsize_t(word_end);
}
BUILTIN_FUNCTION_NOARGS(readline, get_completer_delims, "Return the characters that end a word.")
{
    return decode(LIBRARY(rl_completer_word_break_characters));
}

#define readline_set_completer_delims_signature LINE_SIGNATURE
BUILTIN_FUNCTION(readline, set_completer_delims, "Set the characters that end a word.")
{
    static char *delimiters;
    char *copy = strdup(args.string);
    if (!copy)
        return PyErr_NoMemory();
    free(delimiters);
    LIBRARY(rl_completer_word_break_characters) = delimiters = copy;
    return Py_None;
}

/* Reading a line. Readline is fed a character at a time, so that signals and the input hook are served between. */

static char *finished_line;
static bool is_finished;

static void on_line(char *line)
{
    finished_line = line;
    is_finished = true;
    rl_callback_handler_remove();
}

static bool handler_raised(void)
{
    PyEval_RestoreThread(PyGILState_GetThisThreadState());
    bool raised = PyErr_CheckSignals() < 0;
    PyEval_SaveThread();
    return raised;
}

static char *read_line(FILE *input, FILE *output, const char *prompt)
{
    LIBRARY(rl_instream) = input;
    LIBRARY(rl_outstream) = output;
    is_finished = false;
    rl_reset_screen_size();
    rl_callback_handler_install(prompt, on_line);
    while (!is_finished) {
        int ready = poll(&(struct pollfd){fileno(input), POLLIN}, 1, PyOS_InputHook ? 100 : -1);
        if (ready > 0) {
            rl_callback_read_char();
        } else if (ready == 0) {
            PyOS_InputHook();
        } else if (handler_raised()) {
            rl_free_line_state();
            rl_callback_sigcleanup();
            rl_cleanup_after_signal();
            rl_callback_handler_remove();
            return NULL;
        }
    }
    if (!finished_line)
        return strdup("");
    const HIST_ENTRY *last = history_get(LIBRARY(history_length));
    if (adds_history && *finished_line && (!last || strcmp(last->line, finished_line) != 0))
        add_history(finished_line);
    char *line;
    if (asprintf(&line, "%s\n", finished_line) < 0)
        line = NULL;
    free(finished_line);
    return line;
}

static void set_up(void)
{
    LIBRARY(rl_readline_name) = "python";
    LIBRARY(rl_catch_signals) = LIBRARY(rl_change_environment) = false;
    LIBRARY(rl_startup_hook) = on_startup;
    LIBRARY(rl_pre_input_hook) = on_pre_input;
    LIBRARY(rl_attempted_completion_function) = on_complete;
    LIBRARY(rl_completer_word_break_characters) = " \t\n`~!@#$%^&*()-=+[{]}\\|;:'\",<>/?";
    using_history();
    /* Tab indents, and Escape then Tab completes, until a program binds them otherwise. */
    rl_bind_key('\t', dlsym(readline_library.handle, "rl_insert"));
    rl_bind_key_in_map('\t', dlsym(readline_library.handle, "rl_complete"), LIBRARY(emacs_meta_keymap));
    if (!isatty(STDOUT_FILENO))
        rl_variable_bind("enable-meta-key", "off");
    rl_variable_bind("enable-bracketed-paste", "off");
    rl_initialize();
    PyOS_ReadlineFunctionPointer = read_line;
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(readline, parse_and_bind),
    BUILTIN_ROW(readline, read_init_file),
    BUILTIN_ROW(readline, get_line_buffer),
    BUILTIN_ROW(readline, insert_text),
    BUILTIN_ROW(readline, redisplay),
    BUILTIN_ROW(readline, read_history_file),
    BUILTIN_ROW(readline, write_history_file),
    BUILTIN_ROW(readline, append_history_file),
    BUILTIN_ROW(readline, set_history_length),
    BUILTIN_ROW(readline, get_history_length),
    BUILTIN_ROW(readline, get_current_history_length),
    BUILTIN_ROW(readline, set_auto_history),
    BUILTIN_ROW(readline, add_history),
    BUILTIN_ROW(readline, clear_history),
    BUILTIN_ROW(readline, get_history_item),
    BUILTIN_ROW(readline, remove_history_item),
    BUILTIN_ROW(readline, replace_history_item),
    BUILTIN_ROW(readline, set_startup_hook),
    BUILTIN_ROW(readline, set_pre_input_hook),
    BUILTIN_ROW(readline, set_completion_display_matches_hook),
    BUILTIN_ROW(readline, set_completer),
    BUILTIN_ROW(readline, get_completer),
    BUILTIN_ROW(readline, get_completion_type),
    BUILTIN_ROW(readline, get_begidx),
    BUILTIN_ROW(readline, get_endidx),
    BUILTIN_ROW(readline, get_completer_delims),
    BUILTIN_ROW(readline, set_completer_delims),
    {0},
};

static int readline_exec(PyObject *module)
{
    if (library_load(&readline_library) < 0)
        return -1;
    if (PyOS_ReadlineFunctionPointer != read_line)
        set_up();
    OWNED PyObject *facts = Py_BuildValue(
        "{si si ss ss}", "_READLINE_VERSION", RL_READLINE_VERSION, "_READLINE_RUNTIME_VERSION",
        LIBRARY(rl_readline_version), "_READLINE_LIBRARY_VERSION", LIBRARY(rl_library_version), "backend", "readline");
    return facts ? PyDict_Update(PyModule_GetDict(module), facts) : -1;
}

DEFINE_MODULE(readline, "Line editing, history and completion.", functions, readline_exec);
