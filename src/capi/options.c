/* capi/options.c: translates between PyConfig and Krait's settings, and serves those by name while Krait runs. */
#include "capi/options.h"

#include "runtime/environment.h"
#include "types/exception/exception.h"
#include "types/int/int.h"

#define OPTION(name, kind, holding, setting, in_sys)                    \
    {                                                                   \
#name, kind, offsetof(PyConfig, name), holding, setting, in_sys \
    }
#define NUMBER(name, setting) OPTION(name, OPTION_INT, HELD_AS_INT, &config.setting, NULL)
#define LEVEL(name, setting) OPTION(name, OPTION_BOOL, HELD_AS_INT, &config.setting, NULL)
#define SWITCH(name, setting) OPTION(name, OPTION_BOOL, HELD_AS_BOOL, &config.setting, NULL)
#define NEGATED(name, setting) OPTION(name, OPTION_BOOL, HELD_NEGATED, &config.setting, NULL)
#define TEXT(name, setting, in_sys) OPTION(name, OPTION_TEXT, HELD_AS_IS, &config.setting, in_sys)
#define LIST(name, setting, in_sys) OPTION(name, OPTION_LIST, HELD_AS_IS, &config.setting, in_sys)
#define DERIVED(name, in_sys) OPTION(name, OPTION_TEXT, HELD_NOWHERE, NULL, in_sys)
#define UNUSED(name, kind) OPTION(name, kind, HELD_NOWHERE, NULL, NULL)
#define EARLY(name, kind, holding, setting)                               \
    {                                                                     \
#name, kind, offsetof(PyInitConfig, early.name), holding, setting \
    }

const config_option config_options[] = {
    SWITCH(isolated, isolated),
    NEGATED(use_environment, ignore_environment),
    SWITCH(dev_mode, dev_mode),
    SWITCH(use_hash_seed, has_hash_seed),
    OPTION(hash_seed, OPTION_SEED, HELD_AS_INT, &config.hash_seed, NULL),
    SWITCH(install_signal_handlers, install_signal_handlers),
    SWITCH(faulthandler, faulthandler),
    NUMBER(tracemalloc, tracemalloc),
    NUMBER(import_time, import_time),
    NEGATED(code_debug_ranges, no_debug_ranges),
    NEGATED(site_import, no_site),
    NUMBER(bytes_warning, bytes_warning),
    SWITCH(warn_default_encoding, warn_default_encoding),
    LEVEL(inspect, inspect),
    LEVEL(interactive, interactive),
    NUMBER(optimization_level, optimize),
    LEVEL(parser_debug, parser_debug),
    NEGATED(write_bytecode, dont_write_bytecode),
    NUMBER(verbose, verbose),
    LEVEL(quiet, quiet),
    NEGATED(user_site_directory, no_user_site),
    NEGATED(buffered_stdio, unbuffered),
    NEGATED(use_frozen_modules, no_frozen_modules),
    SWITCH(safe_path, safe_path),
    OPTION(int_max_str_digits, OPTION_INT, HELD_AS_INT, &int_max_str_digits, NULL),
    SWITCH(thread_inherit_context, thread_inherit_context),
    SWITCH(context_aware_warnings, context_aware_warnings),
    NUMBER(cpu_count, cpu_count),
    SWITCH(skip_source_first_line, skip_first_line),
    TEXT(filesystem_encoding, filesystem_encoding, NULL),
    TEXT(pycache_prefix, pycache_prefix, "pycache_prefix"),
    TEXT(stdio_encoding, stdio_encoding, NULL),
    TEXT(stdio_errors, stdio_errors, NULL),
    TEXT(check_hash_pycs_mode, check_hash_pycs, NULL),
    TEXT(program_name, program_name, NULL),
    TEXT(home, home, NULL),
    TEXT(pythonpath_env, extra_path, NULL),
    TEXT(executable, executable, "executable"),
    TEXT(run_command, command, NULL),
    TEXT(run_module, module, NULL),
    TEXT(run_filename, script, NULL),
    LIST(orig_argv, original_argv, "orig_argv"),
    LIST(argv, argv, "argv"),
    LIST(xoptions, x_options, "_xoptions"),
    LIST(warnoptions, warn_options, "warnoptions"),
    LIST(module_search_paths, search_path, "path"),
    DERIVED(stdlib_dir, "_stdlib_dir"),
    DERIVED(base_executable, "_base_executable"),
    DERIVED(prefix, "prefix"),
    DERIVED(base_prefix, "base_prefix"),
    DERIVED(exec_prefix, "exec_prefix"),
    DERIVED(base_exec_prefix, "base_exec_prefix"),
    DERIVED(platlibdir, "platlibdir"),
    UNUSED(filesystem_errors, OPTION_TEXT),
    UNUSED(dump_refs_file, OPTION_TEXT),
    UNUSED(sys_path_0, OPTION_TEXT),
    UNUSED(parse_argv, OPTION_BOOL),
    UNUSED(module_search_paths_set, OPTION_BOOL),
    UNUSED(configure_c_stdio, OPTION_BOOL),
    UNUSED(pathconfig_warnings, OPTION_BOOL),
    UNUSED(show_ref_count, OPTION_BOOL),
    UNUSED(dump_refs, OPTION_BOOL),
    UNUSED(malloc_stats, OPTION_BOOL),
    UNUSED(remote_debug, OPTION_BOOL),
    UNUSED(perf_profiling, OPTION_INT),
    EARLY(utf8_mode, OPTION_BOOL, HELD_AS_INT, &config.utf8_mode),
    EARLY(configure_locale, OPTION_BOOL, HELD_NOWHERE, NULL),
    EARLY(coerce_c_locale, OPTION_BOOL, HELD_NOWHERE, NULL),
    EARLY(coerce_c_locale_warn, OPTION_BOOL, HELD_NOWHERE, NULL),
    EARLY(allocator, OPTION_INT, HELD_NOWHERE, NULL),
    {0},
};

static bool is_in_config(const config_option *option) { return option->name && option->offset < sizeof(PyConfig); }

const config_option *option_named(const char *name)
{
    const config_option *option = config_options;
    while (option->name && strcmp(option->name, name) != 0)
        option++;
    return option->name ? option : NULL;
}

long option_get_number(const config_option *option)
{
    switch (option->holding) {
    case HELD_AS_INT: return option->kind == OPTION_SEED ? (long)*(uint32_t *)option->setting : *(int *)option->setting;
    case HELD_AS_BOOL: return *(bool *)option->setting;
    case HELD_NEGATED: return !*(bool *)option->setting;
    default: return 0;
    }
}

void option_set_number(const config_option *option, long value)
{
    if (option->holding == HELD_AS_INT)
        *(int *)option->setting = (int)value;
    else if (option->setting)
        *(bool *)option->setting = (option->holding == HELD_NEGATED) == !value;
}

/* Before start-up. */

char *setting_from_wide(const wchar_t *text)
{
    char *result = malloc(4 * wcslen(text) + 1), *out = result;
    for (; result && *text; text++) {
        bool is_byte = *text < 0x80 || (*text >= 0xdc80 && *text <= 0xdcff);
        int trailing = is_byte ? 0 : *text < 0x800 ? 1 : *text < 0x10000 ? 2 : 3;
        *out++ = (char)(is_byte ? *text : 0xff80 >> trailing | *text >> 6 * trailing);
        while (trailing--)
            *out++ = (char)(0x80 | (*text >> 6 * trailing & 0x3f));
    }
    if (result)
        *out = '\0';
    return result;
}

static PyStatus apply_text(const char **setting, const wchar_t *text)
{
    return !text || (*setting = setting_from_wide(text)) ? PyStatus_Ok() : PyStatus_NoMemory();
}

PyStatus options_apply(const PyConfig *source)
{
    PyStatus status = PyStatus_Ok();
    for (const config_option *option = config_options; is_in_config(option) && !PyStatus_Exception(status); option++) {
        void *field = option_field(option, source);
        if (!option->setting)
            continue;
        if (option->kind == OPTION_TEXT) {
            status = apply_text(option->setting, *(wchar_t **)field);
        } else if (option->kind == OPTION_LIST) {
            const PyWideStringList *given = field;
            string_list *list = option->setting;
            list->count = 0;
            for (Py_ssize_t i = 0; i < given->length && !PyStatus_Exception(status); i++) {
                string_list_add(list, "");
                status = apply_text(&vector_last(list), given->items[i]);
            }
        } else if (option->kind == OPTION_SEED || *(int *)field >= 0) {
            option_set_number(option, option->kind == OPTION_SEED ? (long)*(unsigned long *)field : *(int *)field);
        }
    }
    if (!source->module_search_paths_set)
        config.search_path.count = 0;
    if (source->_config_init == MADE_ISOLATED && environment_locale == LOCALE_UNCHOSEN)
        environment_locale = LOCALE_AS_IT_IS;
    for (size_t i = 0; !source->orig_argv.length && i < config.argv.count; i++)
        string_list_add(&config.original_argv, config.argv.items[i]);
    if (config.isolated)
        config.ignore_environment = config.safe_path = config.no_user_site = true;
    return status;
}

PyStatus options_collect(PyConfig *target)
{
    PyStatus status = PyStatus_Ok();
    for (const config_option *option = config_options; is_in_config(option) && !PyStatus_Exception(status); option++) {
        void *field = option_field(option, target);
        if (option->setting && option->kind == OPTION_TEXT)
            status = PyConfig_SetBytesString(target, field, *(const char **)option->setting);
        else if (option->setting && option->kind == OPTION_LIST)
            status = wide_list_decode(field, ((string_list *)option->setting)->count,
                                      ((string_list *)option->setting)->items);
        else if (option->setting && option->kind != OPTION_SEED)
            *(int *)field = (int)option_get_number(option);
    }
    return status;
}

/* While Krait runs. */

static const config_option *require_option(const char *name)
{
    const config_option *option = option_named(name);
    if (!option)
        PyErr_Format(PyExc_ValueError, "unknown config option name: %s", name);
    return option;
}

PyObject *PyConfig_Get(const char *name)
{
    const config_option *option = require_option(name);
    if (!option)
        return NULL;
    if (option->in_sys) {
        OWNED PyObject *key = PyUnicode_FromString(option->in_sys);
        return key ? sys_require(key) : NULL;
    }
    if (option->kind != OPTION_TEXT)
        return (option->kind == OPTION_BOOL ? PyBool_FromLong : PyLong_FromLong)(option_get_number(option));
    const char *text = option->setting                     ? *(const char **)option->setting
                       : strcmp(name, "filesystem_errors") ? NULL
                                                           : "surrogateescape";
    return text ? PyUnicode_DecodeFSDefault(text) : Py_None;
}

int PyConfig_GetInt(const char *name, int *value)
{
    OWNED PyObject *number = PyConfig_Get(name);
    if (number && !PyLong_Check(number))
        return error_format(PyExc_TypeError, "config option %s is not an int", name);
    *value = number ? PyLong_AsInt(number) : -1;
    return error_occurred() ? -1 : 0;
}

PyObject *PyConfig_Names(void)
{
    OWNED PyObject *names = PyFrozenSet_New(NULL);
    for (const config_option *option = config_options; names && option->name; option++) {
        OWNED PyObject *name = PyUnicode_FromString(option->name);
        if (!name || PySet_Add(names, name) < 0)
            return NULL;
    }
    return ref_take(&names);
}

int PyConfig_Set(const char *name, PyObject *value)
{
    /* Each is at its index in sys.flags, which does not show the last. */
    static const char *const changeable[] = {"parser_debug",   "inspect",
                                             "interactive",    "optimization_level",
                                             "write_bytecode", [7] = "use_environment",
                                             "verbose",        "bytes_warning",
                                             "quiet",          [17] = "int_max_str_digits",
                                             "cpu_count"};
    const config_option *option =
        PySys_Audit("cpython.PyConfig_Set", "sO", name, value) < 0 ? NULL : require_option(name);
    if (!option)
        return -1;
    if (option->in_sys) {
        bool fits = option->kind == OPTION_TEXT ? PyUnicode_Check(value) || value == Py_None
                    : strcmp(name, "xoptions")  ? PyList_Check(value)
                                                : PyDict_Check(value);
        return fits ? PySys_SetObject(option->in_sys, value)
                    : error_format(PyExc_TypeError, "config option %s cannot be a %T", name, value);
    }
    size_t at = 0;
    while (at < COUNT_OF(changeable) && strcmp(changeable[at] ?: "", name) != 0)
        at++;
    if (at == COUNT_OF(changeable))
        return error_format(PyExc_ValueError, "cannot set read-only option %s", name);
    int number = PyLong_AsInt(value);
    if (number < 0 || (option->setting == &int_max_str_digits && number && number < INT_STR_DIGITS_THRESHOLD))
        return error_occurred() ? -1 : error_format(PyExc_ValueError, "invalid value for config option %s", name);
    option_set_number(option, option->kind == OPTION_BOOL ? number > 0 : number);
    PyObject *flags = PySys_GetObject("flags");
    if (flags && PyTuple_Check(flags) && at < (size_t)PyTuple_GET_SIZE(flags)) {
        PyObject *shown = PyLong_FromLong(option->holding == HELD_NEGATED ? !number : option_get_number(option));
        if (!shown)
            return -1;
        Py_SETREF(PyTuple_GET_ITEM(flags, at), shown);
    }
    return option->setting == &config.dont_write_bytecode ? PySys_SetObject("dont_write_bytecode", bool_from(!number))
                                                          : 0;
}
