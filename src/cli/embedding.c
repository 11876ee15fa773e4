/* cli/embedding.c: starts Krait from a PyConfig, which may hold a command line to parse. */
#include "capi/options.h"
#include "cli/options.h"
#include "runtime/old_flags.h"

/* Moves the configuration into Krait's settings. */
static PyStatus adopt(const PyConfig *source)
{
    PyStatus status = options_apply(source);
    if (PyStatus_Exception(status) || source->parse_argv != 1 || !config.argv.count)
        return status;
    string_list line = config.argv;
    config.argv = config.original_argv = (string_list){0};
    const char *program_name = source->program_name ? config.program_name : line.items[0];
    int code = options_parse((int)line.count, (char **)line.items);
    config.program_name = program_name;
    vector_free(&line);
    return code < 0 ? status : PyStatus_Exit(code);
}

PyStatus PyConfig_Read(PyConfig *self)
{
    PyStatus status = runtime.initialized ? PyStatus_Ok() : adopt(self);
    if (PyStatus_Exception(status))
        return status;
    self->parse_argv += self->parse_argv == 1;
    return options_collect(self);
}

PyStatus Py_InitializeFromConfig(const PyConfig *source)
{
    if (runtime.initialized)
        return PyStatus_Error("Krait is running already");
    PyStatus status = adopt(source);
    if (!PyStatus_Exception(status)) {
        old_flags_publish(); /* which a PyConfig overrules */
        Py_InitializeEx(source->install_signal_handlers);
    }
    return status;
}

int Py_InitializeFromInitConfig(PyInitConfig *source)
{
    Py_PreInitialize(&source->early);
    return init_config_note(source, Py_InitializeFromConfig(&source->fields));
}

int Py_Main(int argc, wchar_t **argv)
{
    PyConfig settings;
    PyConfig_InitPythonConfig(&settings);
    PyStatus status = PyConfig_SetArgv(&settings, argc, argv);
    if (!PyStatus_Exception(status))
        status = Py_InitializeFromConfig(&settings);
    PyConfig_Clear(&settings);
    if (PyStatus_IsError(status))
        Py_ExitStatusException(status);
    return PyStatus_IsExit(status) ? status.exitcode : Py_RunMain();
}
