/* capi/config.c: the structures that an embedding program fills in before it starts Krait. */
#include "capi/options.h"
#include "runtime/environment.h"

PyStatus PyStatus_Ok(void) { return (PyStatus){_PyStatus_TYPE_OK}; }
PyStatus PyStatus_Error(const char *message) { return (PyStatus){_PyStatus_TYPE_ERROR, .err_msg = message}; }
PyStatus PyStatus_NoMemory(void) { return PyStatus_Error("memory allocation failed"); }
PyStatus PyStatus_Exit(int code) { return (PyStatus){_PyStatus_TYPE_EXIT, .exitcode = code}; }
int PyStatus_IsError(PyStatus status) { return status._type == _PyStatus_TYPE_ERROR; }
int PyStatus_IsExit(PyStatus status) { return status._type == _PyStatus_TYPE_EXIT; }
int PyStatus_Exception(PyStatus status) { return status._type != _PyStatus_TYPE_OK; }

void Py_ExitStatusException(PyStatus status)
{
    if (!PyStatus_IsExit(status))
        fprintf(stderr, "Fatal Python error: %s\n", status.err_msg ? status.err_msg : "there was no error to report");
    exit(PyStatus_IsExit(status) ? status.exitcode : 1);
}

/* Lists of wide strings. Their memory is raw, since the heap does not exist yet. */

PyStatus PyWideStringList_Insert(PyWideStringList *list, Py_ssize_t index, const wchar_t *text)
{
    if (index < 0)
        return PyStatus_Error("PyWideStringList_Insert index must be >= 0");
    index = Py_MIN(index, list->length);
    wchar_t *copy = wcsdup(text), **items = copy ? reallocarray(list->items, list->length + 1, sizeof *items) : NULL;
    if (!items) {
        free(copy);
        return PyStatus_NoMemory();
    }
    memmove(items + index + 1, items + index, (list->length - index) * sizeof *items);
    items[index] = copy;
    *list = (PyWideStringList){list->length + 1, items};
    return PyStatus_Ok();
}

PyStatus PyWideStringList_Append(PyWideStringList *list, const wchar_t *text)
{
    return PyWideStringList_Insert(list, list->length, text);
}

void wide_list_clear(PyWideStringList *list)
{
    while (list->length)
        free(list->items[--list->length]);
    free(list->items);
    list->items = NULL;
}

/* PyPreConfig. */

void PyPreConfig_InitPythonConfig(PyPreConfig *self)
{
    *self = (PyPreConfig){MADE_FOR_PYTHON,       .parse_argv = 1,       .use_environment = 1,
                          .configure_locale = 1, .coerce_c_locale = -1, .coerce_c_locale_warn = -1,
                          .utf8_mode = -1,       .dev_mode = -1};
}

void PyPreConfig_InitIsolatedConfig(PyPreConfig *self) { *self = (PyPreConfig){MADE_ISOLATED, .isolated = 1}; }

PyStatus Py_PreInitialize(const PyPreConfig *self)
{
    if (!self)
        return PyStatus_Error("preinitialization config is NULL");
    if (!runtime.initialized && environment_locale == LOCALE_UNCHOSEN) {
        environment_locale = self->configure_locale ? LOCALE_FROM_ENVIRONMENT : LOCALE_AS_IT_IS;
        config.utf8_mode = self->utf8_mode;
        config.dev_mode = self->dev_mode > 0;
    }
    return PyStatus_Ok();
}

/* The options that bear on the encoding are read with the rest of the command line. */
PyStatus Py_PreInitializeFromArgs(const PyPreConfig *self, Py_ssize_t count, wchar_t **argv)
{
    return Py_PreInitialize(self);
}
PyStatus Py_PreInitializeFromBytesArgs(const PyPreConfig *self, Py_ssize_t count, char **argv)
{
    return Py_PreInitialize(self);
}

/* PyConfig. -1 leaves a number to the environment. */

#define COMMON_DEFAULTS                                                                                          \
    .code_debug_ranges = 1, .site_import = 1, .write_bytecode = 1, .buffered_stdio = 1, .use_frozen_modules = 1, \
    .int_max_str_digits = -1, .cpu_count = -1, ._install_importlib = 1, ._init_main = 1

void PyConfig_InitPythonConfig(PyConfig *self)
{
    *self = (PyConfig){MADE_FOR_PYTHON,
                       COMMON_DEFAULTS,
                       .use_environment = 1,
                       .dev_mode = -1,
                       .install_signal_handlers = 1,
                       .use_hash_seed = -1,
                       .faulthandler = -1,
                       .tracemalloc = -1,
                       .parse_argv = 1,
                       .user_site_directory = 1,
                       .configure_c_stdio = 1,
                       .pathconfig_warnings = 1};
}

void PyConfig_InitIsolatedConfig(PyConfig *self)
{
    *self = (PyConfig){MADE_ISOLATED, COMMON_DEFAULTS, .isolated = 1, .safe_path = 1};
}

void PyConfig_Clear(PyConfig *self)
{
    for (const config_option *option = config_options; option->name; option++) {
        if (option->kind == OPTION_TEXT)
            PyConfig_SetString(self, option_field(option, self), NULL);
        else if (option->kind == OPTION_LIST)
            wide_list_clear(option_field(option, self));
    }
    self->module_search_paths_set = 0;
}

/* Consumes `copy`, which is NULL after a failure if `wanted`. */
static PyStatus replace_text(wchar_t **field, wchar_t *copy, bool wanted)
{
    if (wanted && !copy)
        return PyStatus_NoMemory();
    free(*field);
    *field = copy;
    return PyStatus_Ok();
}

PyStatus PyConfig_SetString(PyConfig *self, wchar_t **field, const wchar_t *text)
{
    return replace_text(field, text ? wcsdup(text) : NULL, text);
}

PyStatus PyConfig_SetBytesString(PyConfig *self, wchar_t **field, const char *text)
{
    return replace_text(field, text ? Py_DecodeLocale(text, NULL) : NULL, text);
}

PyStatus PyConfig_SetWideStringList(PyConfig *self, PyWideStringList *list, Py_ssize_t count, wchar_t **items)
{
    PyWideStringList copy = {0};
    PyStatus status = PyStatus_Ok();
    for (Py_ssize_t i = 0; i < count && !PyStatus_Exception(status); i++)
        status = PyWideStringList_Append(&copy, items[i]);
    wide_list_clear(list);
    *list = copy;
    return status;
}

PyStatus PyConfig_SetArgv(PyConfig *self, Py_ssize_t count, wchar_t *const *argv)
{
    return PyConfig_SetWideStringList(self, &self->argv, count, (wchar_t **)argv);
}

PyStatus PyConfig_SetBytesArgv(PyConfig *self, Py_ssize_t count, char *const *argv)
{
    return wide_list_decode(&self->argv, count, (const char *const *)argv);
}

PyStatus wide_list_decode(PyWideStringList *list, size_t count, const char *const *items)
{
    PyStatus status = PyStatus_Ok();
    wide_list_clear(list);
    for (size_t i = 0; i < count && !PyStatus_Exception(status); i++) {
        wchar_t *text = Py_DecodeLocale(items[i], NULL);
        status = text ? PyWideStringList_Append(list, text) : PyStatus_NoMemory();
        free(text);
    }
    return status;
}

/* PyInitConfig is an isolated PyConfig whose fields are reached by name. */

PyInitConfig *PyInitConfig_Create(void)
{
    PyInitConfig *self = calloc(1, sizeof *self);
    if (self) {
        PyConfig_InitIsolatedConfig(&self->fields);
        self->early.utf8_mode = -1;
    }
    return self;
}

void PyInitConfig_Free(PyInitConfig *self)
{
    if (self)
        PyConfig_Clear(&self->fields);
    free(self);
}

int init_config_note(PyInitConfig *self, PyStatus status)
{
    if (PyStatus_Exception(status))
        self->status = status;
    return PyStatus_Exception(status) ? -1 : 0;
}

int PyInitConfig_GetError(PyInitConfig *self, const char **message)
{
    if (PyStatus_IsExit(self->status))
        snprintf(self->message, sizeof self->message, "exit code %i", self->status.exitcode);
    *message = PyStatus_IsExit(self->status) ? self->message : self->status.err_msg;
    return *message != NULL;
}

int PyInitConfig_GetExitCode(PyInitConfig *self, int *code)
{
    if (PyStatus_IsExit(self->status))
        *code = self->status.exitcode;
    return PyStatus_IsExit(self->status);
}

int PyInitConfig_HasOption(PyInitConfig *self, const char *name) { return option_named(name) != NULL; }

/* The field of an option, where OPTION_INT stands for any numeric kind. */
static void *field_named(PyInitConfig *self, const char *name, option_kind kind)
{
    const config_option *option = option_named(name);
    if (option && (option->kind >= OPTION_TEXT ? option->kind : OPTION_INT) == kind)
        return option_field(option, &self->fields);
    self->status = PyStatus_Error(!option               ? "unknown config option name"
                                  : kind == OPTION_INT  ? "config option type is not int"
                                  : kind == OPTION_TEXT ? "config option type is not string"
                                                        : "config option type is not string list");
    return NULL;
}

int PyInitConfig_GetInt(PyInitConfig *self, const char *name, int64_t *value)
{
    int *field = field_named(self, name, OPTION_INT);
    if (field)
        *value = field == (int *)&self->fields.hash_seed ? (int64_t)self->fields.hash_seed : *field;
    return field ? 0 : -1;
}

int PyInitConfig_SetInt(PyInitConfig *self, const char *name, int64_t value)
{
    int *field = field_named(self, name, OPTION_INT);
    if (field == (int *)&self->fields.hash_seed) {
        self->fields.hash_seed = value;
        self->fields.use_hash_seed = 1;
    } else if (field && value != (int)value) {
        return init_config_note(self, PyStatus_Error("config option value is out of int range"));
    } else if (field) {
        *field = (int)value;
    }
    return field ? 0 : -1;
}

static int copy_out(PyInitConfig *self, const wchar_t *text, char **copy)
{
    *copy = text ? setting_from_wide(text) : NULL;
    return text && !*copy ? init_config_note(self, PyStatus_NoMemory()) : 0;
}

int PyInitConfig_GetStr(PyInitConfig *self, const char *name, char **value)
{
    wchar_t **field = field_named(self, name, OPTION_TEXT);
    return field ? copy_out(self, *field, value) : -1;
}

int PyInitConfig_SetStr(PyInitConfig *self, const char *name, const char *value)
{
    wchar_t **field = field_named(self, name, OPTION_TEXT);
    return field ? init_config_note(self, PyConfig_SetBytesString(&self->fields, field, value)) : -1;
}

void PyInitConfig_FreeStrList(size_t count, char **items)
{
    while (count)
        free(items[--count]);
    free(items);
}

int PyInitConfig_GetStrList(PyInitConfig *self, const char *name, size_t *count, char ***items)
{
    PyWideStringList *list = field_named(self, name, OPTION_LIST);
    if (!list || !(*items = calloc(list->length + 1, sizeof **items)))
        return list ? init_config_note(self, PyStatus_NoMemory()) : -1;
    for (*count = 0; *count < (size_t)list->length; ++*count) {
        if (copy_out(self, list->items[*count], *items + *count) < 0) {
            PyInitConfig_FreeStrList(*count, *items);
            return -1;
        }
    }
    return 0;
}

int PyInitConfig_SetStrList(PyInitConfig *self, const char *name, size_t count, char *const *items)
{
    PyWideStringList *list = field_named(self, name, OPTION_LIST);
    self->fields.module_search_paths_set |= list == &self->fields.module_search_paths;
    return list ? init_config_note(self, wide_list_decode(list, count, (const char *const *)items)) : -1;
}

int PyInitConfig_AddModule(PyInitConfig *self, const char *name, PyObject *(*init)(void))
{
    return PyImport_AppendInittab(name, init) < 0 ? init_config_note(self, PyStatus_NoMemory()) : 0;
}
