/* runtime/startup.c: brings an interpreter up, from the heap to the site module. */
#include "base/hash.h"
#include "gc/gc.h"
#include "jit/jit.h"
#include "model/type.h"
#include "runtime/import/import.h"
#include "runtime/import/other_builds.h"
#include "runtime/old_flags.h"
#include "runtime/signals.h"
#include "types/module.h"
#include "types/str/str.h"

runtime_state runtime;
PER_INTERPRETER(sys, runtime.sys);
PER_INTERPRETER(builtins, runtime.builtins);
PER_INTERPRETER(original_builtins, runtime.original_builtins);
PER_INTERPRETER(modules, runtime.modules);
PER_INTERPRETER(importlib, runtime.importlib);
PER_INTERPRETER(exit_callbacks, runtime.exit_callbacks);
PER_INTERPRETER(fork_callbacks, runtime.fork_callbacks);
PER_INTERPRETER(unlisted_sources, runtime.unlisted_sources);

static PyObject *main_builtins, *main_original_builtins; /* borrowed */

const unsigned long Py_Version = PY_VERSION_HEX;
extern const char build_date[];

#ifdef __clang__
#define COMPILER "[Clang " __clang_version__ "]"
#else
#define COMPILER "[GCC " __VERSION__ "]"
#endif

const char *Py_GetCompiler(void) { return COMPILER; }
const char *Py_GetPlatform(void) { return "linux"; }
const char *Py_GetCopyright(void)
{
    return "Copyright (c) the Krait authors.\nThe standard library is Copyright (c) 2001 Python Software Foundation.\n"
           "All Rights Reserved.";
}

const char *Py_GetBuildInfo(void)
{
    static char text[64];
    snprintf(text, sizeof text, "Krait " KRAIT_VERSION ", %s", build_date);
    return text;
}

const char *Py_GetVersion(void)
{
    static char text[192];
    snprintf(text, sizeof text, PY_VERSION " (%s) " COMPILER, Py_GetBuildInfo());
    return text;
}

PyObject *runtime_builtins(void) { return runtime.builtins; }
PyObject *runtime_main_builtins(void) { return main_builtins; }

PyObject *runtime_original_builtin(PyObject *name)
{
    return PyObject_GetItem(main_original_builtins ?: main_builtins, name);
}

int Py_IsInitialized(void) { return runtime.initialized; }

static int start_core(void)
{
    OWNED PyObject *builtins = (runtime.modules = PyDict_New()) ? native_module_import(NAME(builtins)) : NULL;
    if (!builtins)
        return -1;
    runtime.builtins = Py_NewRef(PyModule_GetDict(builtins));
    main_builtins = main_builtins ?: runtime.builtins;
    return import_start() < 0 ? -1 : other_builds_install(runtime.importlib);
}

/* Gives an encoding the name that its codec goes by. */
static int normalise_encoding(const char **encoding)
{
    if (!strcmp(*encoding, "utf-8") || !strcmp(*encoding, "ascii"))
        return 0;
    OWNED PyObject *lookup = PyImport_ImportModuleAttr(NAME(_codecs), NAME(lookup));
    OWNED PyObject *codec = lookup ? PyObject_CallFunction(lookup, "s", *encoding) : NULL;
    OWNED PyObject *name = codec ? PyObject_GetAttr(codec, NAME(name)) : NULL;
    const char *text = name ? PyUnicode_AsUTF8(name) : NULL;
    if (!text)
        return -1;
    *encoding = startup_format("%s", text);
    return 0;
}

static int add_main_module(void)
{
    PyObject *main = PyImport_AddModuleObject(NAME(__main__));
    if (!main || PyModule_Add(main, "__builtins__", PyImport_Import(NAME(builtins))) < 0)
        return -1;
    return PyModule_Add(main, "__loader__", PyObject_GetAttr(runtime.importlib, NAME(BuiltinImporter)));
}

static int start_tracemalloc(void)
{
    if (!config.tracemalloc)
        return 0;
    OWNED PyObject *module = PyImport_ImportModule("_tracemalloc");
    OWNED PyObject *result = module ? PyObject_CallMethod(module, "start", "i", config.tracemalloc) : NULL;
    return result ? 0 : -1;
}

static int import_if(bool wanted, const char *name, const char *function)
{
    OWNED PyObject *module = wanted ? PyImport_ImportModule(name) : Py_None;
    OWNED PyObject *result = wanted && module && function ? PyObject_CallMethod(module, function, NULL) : NULL;
    return error_occurred() ? -1 : 0;
}

/* The steps that every interpreter takes return NULL, or what failed. */

static const char *start_importing(void)
{
    if (start_core() < 0)
        return "failed to start importlib";
    return import_start_files() < 0 ? "failed to start the importers of files" : NULL;
}

static const char *start_main_module(void)
{
    if (streams_open() < 0)
        return "can't initialize sys standard streams";
    if (add_main_module() < 0)
        return "can't create __main__ module";
    return (runtime.original_builtins = PyDict_Copy(runtime.builtins)) ? NULL : "out of memory";
}

static const char *start_site(void)
{
    if (import_if(config.warn_options.count, "warnings", NULL) < 0)
        return "failed to import the warnings module";
    return import_if(!config.no_site, "site", NULL) < 0 ? "Failed to import the site module" : NULL;
}

const char *startup_fill_subinterpreter(void)
{
    const char *failure = start_importing() ?: start_main_module() ?: start_site();
    if (failure || !module_script_folder)
        return failure;
    OWNED PyObject *path = sys_require(NAME(path));
    return !path || PyList_Insert(path, 0, module_script_folder) < 0 ? "can't add the script's folder to sys.path"
                                                                     : NULL;
}

static void exit_on(const char *failure)
{
    if (!failure)
        return;
    fprintf(stderr, "Fatal Python error: %s\n", failure);
    OWNED PyObject *exception = PyErr_GetRaisedException();
    if (exception)
        report_exception(NULL, exception);
    exit(1);
}

static void require(int result, const char *failure) { exit_on(result < 0 ? failure : NULL); }

static void start_jit(void)
{
#ifdef KRAIT_JIT
    static const char *const names[] = {
        [JIT_OFF] = "off", [JIT_ON] = "on", [JIT_EAGER] = "eager", [JIT_STRESS] = "stress"};
    const char *name = config_x_option("jit") ? config_x_option("jit") : getenv("KRAIT_JIT");
    jit_mode mode = name && *name ? JIT_OFF : JIT_ON;
    while (name && *name && strcmp(name, names[mode]) != 0) {
        if (++mode == COUNT_OF(names)) {
            fprintf(stderr, "Fatal Python error: -X jit and KRAIT_JIT must be off, on, eager or stress, not '%s'\n",
                    name);
            exit(1);
        }
    }
    bool names_code = config_x_option("perf") || atoi(config_variable("PYTHONPERFSUPPORT") ?: "0");
    jit_start(mode, (config_x_option("jit_graphs") ? JIT_PRINTS_GRAPHS : 0) | (names_code ? JIT_NAMES_CODE : 0));
#endif
}

/* What lasts as long as the process. */
static void start_engine(void)
{
    heap_init();
    if (config.use_hash_seed)
        hash_seed(config.hash_seed);
    else if (!hash_seed_randomly())
        Py_FatalError("failed to get random numbers to initialize Python");
    PyThreadState *thread = PyThreadState_New(&main_interpreter);
    if (!thread) {
        fputs("Fatal Python error: out of memory\n", stderr);
        exit(1);
    }
    PyEval_RestoreThread(thread);
    str_init();
    require(model_init(), "failed to ready the built-in types");
    start_jit();
}

void Py_InitializeEx(int install_signal_handlers)
{
    if (runtime.initialized)
        return;
    old_flags_adopt();
    config_complete();
    old_flags_publish();
    runtime.paths = (runtime_paths){0};
    paths_find();
    runtime.main_thread = PyThread_get_thread_ident();
    if (runtime.starts++)
        shutdown_undo();
    else
        start_engine();
    main_builtins = main_original_builtins = NULL;
    exit_on(start_importing());
    require(normalise_encoding(&config.filesystem_encoding),
            "failed to get the Python codec of the filesystem encoding");
    require(normalise_encoding(&config.stdio_encoding), "failed to get the Python codec name of the stdio encoding");
    config.install_signal_handlers = install_signal_handlers;
    if (install_signal_handlers)
        signals_install_defaults();
    exit_on(start_main_module());
    main_original_builtins = runtime.original_builtins;
    runtime.initialized = true;
    interpreters_delete_retired();
    require(start_tracemalloc(), "can't start tracemalloc");
    require(import_if(config.faulthandler, "faulthandler", "enable"), "failed to enable faulthandler");
    exit_on(start_site());
    gc_set_pace(); /* no sooner: start-up makes next to no garbage */
}

void Py_Initialize(void) { Py_InitializeEx(1); }
