/* cli/main.c: the krait command: runs the program that the command line names, then perhaps a prompt. */
#include "cli/options.h"
#include "compiler/compiler.h"
#include "runtime/runtime.h"
#include "types/module.h"

#include <signal.h>
#include <sys/stat.h>

static bool stdin_is_interactive(void) { return config.interactive || isatty(STDIN_FILENO); }

/* Removes the indentation that all non-blank lines share. */
static char *dedent(const char *text)
{
    const char *margin = NULL;
    size_t width = 0;
    for (const char *line = text; *line; line += strcspn(line, "\n"), line += *line == '\n') {
        size_t indent = strspn(line, " \t"), shared = 0;
        if (!line[indent] || line[indent] == '\n')
            continue;
        while (shared < indent && (!margin || (shared < width && margin[shared] == line[shared])))
            shared++;
        margin = line;
        width = shared;
    }
    char *result = startup_format("%s\n", text), *end = result;
    for (const char *line = result; width && *line;) {
        size_t indent = strspn(line, " \t");
        line += line[indent] == '\n' ? indent : width;
        size_t length = strcspn(line, "\n") + 1;
        end = (char *)memmove(end, line, length) + length;
        line += length;
    }
    if (width)
        *end = '\0';
    return result;
}

static PyObject *run_command(void)
{
    OWNED PyObject *given = PyUnicode_DecodeFSDefault(startup_format("%s\n", config.command));
    OWNED PyObject *source = given ? PyUnicode_DecodeFSDefault(dedent(config.command)) : NULL;
    if (!source || AUDIT("cpython.run_command", "O", given) < 0)
        return NULL;
    Py_ssize_t length;
    const char *utf8 = PyUnicode_AsUTF8AndSize(source, &length);
    if (!utf8) {
        PySys_WriteStderr("Unable to decode the command from the command line:\n");
        return NULL;
    }
    PyCompilerFlags flags = {PyCF_IGNORE_COOKIE, PY_MINOR_VERSION};
    OWNED PyObject *code = compile_bytes(utf8, length, STRING("<string>"), Py_file_input, &flags, config.optimize);
    return code ? run_with_source(code, source, STRING("<string>")) : NULL;
}

static PyObject *run_module(const char *module, bool sets_argv)
{
    OWNED PyObject *name = PyUnicode_DecodeFSDefault(module);
    OWNED PyObject *runpy = name && AUDIT("cpython.run_module", "O", name) == 0 ? PyImport_Import(NAME(runpy)) : NULL;
    return runpy ? PyObject_CallMethod(runpy, "_run_module_as_main", "OO", name, bool_from(sets_argv)) : NULL;
}

static int run_script(PyObject *filename)
{
    if (AUDIT("cpython.run_file", "O", filename) < 0)
        return run_exit_status(NULL);
    FILE *file = fopen(config.script, "re");
    struct stat status;
    if (!file) {
        PySys_FormatStderr("%s: can't open file %R: [Errno %d] %s\n", config.program_name, filename, errno,
                           strerror(errno));
        return 2;
    }
    if (fstat(fileno(file), &status) == 0 && S_ISDIR(status.st_mode)) {
        PySys_FormatStderr("%s: %R is a directory, cannot continue\n", config.program_name, filename);
        fclose(file);
        return 1;
    }
    /* The newline stays, so that line numbers do. */
    for (int c; config.skip_first_line && (c = getc(file)) != EOF;) {
        if (c == '\n' && ungetc(c, file))
            break;
    }
    return run_main_file(file, filename, true, NULL);
}

static void run_startup_file(void)
{
    const char *path = config_variable("PYTHONSTARTUP");
    OWNED PyObject *filename = path ? PyUnicode_DecodeFSDefault(path) : NULL;
    FILE *file = filename && AUDIT("cpython.run_startup", "O", filename) == 0 ? Py_fopen(filename, "r") : NULL;
    if (file) {
        PyRun_SimpleFileEx(file, path, true);
    } else if (path) {
        PySys_WriteStderr("Could not open PYTHONSTARTUP\n");
        PyErr_Print();
    }
}

static PyObject *run_editing_prompt(bool reads_startup_file)
{
    OWNED PyObject *module = PyImport_ImportModule("_pyrepl.main");
    OWNED PyObject *main_module = module ? PyImport_AddModuleRef("__main__") : NULL;
    return main_module ? PyObject_CallMethod(module, "interactive_console", "Oii", main_module, 0, reads_startup_file)
                       : NULL;
}

static int run_prompt(bool after_program)
{
    config.inspect = 0; /* from here on, SystemExit exits */
    if (!after_program)
        run_startup_file();
    OWNED PyObject *hook = Py_XNewRef(sys_get(NAME(__interactivehook__)));
    OWNED PyObject *result =
        hook && AUDIT("cpython.run_interactivehook", "O", hook) == 0 ? PyObject_CallNoArgs(hook) : NULL;
    if (error_occurred()) {
        PySys_WriteStderr("Failed calling sys.__interactivehook__\n");
        PyErr_Print();
    }
    if (AUDIT("cpython.run_stdin", NULL) < 0)
        return run_exit_status(NULL);
    if (isatty(STDIN_FILENO) && !config_variable("PYTHON_BASIC_REPL"))
        return run_exit_status(run_editing_prompt(after_program));
    return PyRun_InteractiveLoop(stdin, "<stdin>") != 0;
}

/* What goes first on sys.path: the script's folder, the current one for -m, or else "". */
static PyObject *program_folder(void)
{
    char path[PATH_MAX];
    if (config.module)
        return getcwd(path, sizeof path) ? PyUnicode_DecodeFSDefault(path) : NULL;
    const char *script = !config.script ? "" : realpath(config.script, path) ?: config.script, *slash = strrchr(script, '/');
    return PyUnicode_DecodeFSDefaultAndSize(script, slash ? slash - script + (slash == script) : 0);
}

static int run_program(void)
{
    OWNED PyObject *script = config.script ? PyUnicode_DecodeFSDefault(config.script) : NULL;
    OWNED PyObject *importer = script ? PyImport_GetImporter(script) : NULL;
    bool is_package = importer && importer != Py_None;
    if (!error_occurred())
        module_script_folder = is_package ? Py_NewRef(script) : config.safe_path ? NULL : program_folder();
    OWNED PyObject *search_path = module_script_folder ? sys_require(NAME(path)) : NULL;
    if (error_occurred() || (search_path && PyList_Insert(search_path, 0, module_script_folder) < 0))
        return run_exit_status(NULL);

    bool has_program = config.command || config.module || config.script;
    if (!config.quiet && (config.verbose || (!has_program && stdin_is_interactive())))
        fprintf(stderr, "Python %s on %s\n%s", Py_GetVersion(), Py_GetPlatform(),
                config.no_site ? ""
                               : "Type \"help\", \"copyright\", \"credits\" or \"license\" for more information.\n");
    if (!has_program && stdin_is_interactive())
        return run_prompt(false);

    int status;
    if (config.command)
        status = run_exit_status(run_command());
    else if (config.module || is_package)
        status = run_exit_status(run_module(config.module ?: "__main__", config.module));
    else if (script)
        status = run_script(script);
    else
        status = AUDIT("cpython.run_stdin", NULL) < 0 ? run_exit_status(NULL)
                                                      : run_main_file(stdin, STRING("<stdin>"), false, NULL);
    bool inspects = config.inspect || config_variable("PYTHONINSPECT");
    return inspects && has_program && stdin_is_interactive() ? run_prompt(true) : status;
}

int Py_RunMain(void)
{
    int status = run_program();
    if (Py_FinalizeEx() < 0)
        status = 120;
    /* A shell tells an interrupted command from a failed one by how it dies. */
    if (runtime.interrupted && PyOS_setsig(SIGINT, SIG_DFL) != SIG_ERR) {
        raise(SIGINT);
        status = 128 + SIGINT;
    }
    return status;
}

int Py_BytesMain(int argc, char **argv)
{
    int status = options_parse(argc, argv);
    if (status >= 0)
        return status;
    runtime.is_command = !runtime.starts;
    Py_Initialize();
    return Py_RunMain();
}

/* Weak, so that a program which embeds Krait can bring its own. */
__attribute__((weak)) int main(int argc, char **argv) { return Py_BytesMain(argc, argv); }

#ifdef __SANITIZE_ADDRESS__
/* Exit frees nothing, so leaks are found by counting blocks instead; a refused allocation is a MemoryError. */
Py_EXPORTED_SYMBOL const char *__asan_default_options(void)
{
    return "detect_leaks=0:allocator_may_return_null=1:handle_segv=1";
}
#endif
