/* modules/posix/processes.c: starting, replacing, signalling and waiting for processes. */
#include "modules/posix/posix.h"
#include "runtime/clock.h"
#include "runtime/signals.h"

#include <pty.h>
#include <sched.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static PyTypeObject *wait_info_type;

/* Forking. */

static PyObject *fork_with(const char *function, const char *event, int *terminal)
{
    if (Py_IsFinalizing())
        return PyErr_Format(PyExc_PythonFinalizationError, "can't fork at interpreter shutdown");
    if (!current_interpreter->settings.allow_fork)
        return PyErr_Format(PyExc_RuntimeError, "fork not supported for isolated subinterpreters");
    if (AUDIT(event, NULL) < 0)
        return NULL;
    PyOS_BeforeFork();
    bool has_threads = current_interpreter->threads->next;
    pid_t child = terminal ? forkpty(terminal, NULL, NULL, NULL) : fork();
    int error = errno;
    if (child == 0)
        PyOS_AfterFork_Child();
    else
        PyOS_AfterFork_Parent();
    if (child < 0)
        return os_error_code(error);
    if (child && terminal)
        os_set_inheritable(*terminal, false);
    /* Raising the warning would lose the child's number. */
    if (child && has_threads &&
        PyErr_WarnFormat(PyExc_DeprecationWarning, 1,
                         "This process (pid=%d) is multi-threaded, use of %s() may lead to deadlocks in the child.",
                         getpid(), function) < 0)
        PyErr_Clear();
    return terminal ? Py_BuildValue("(ii)", child, *terminal) : PyLong_FromLong(child);
}

BUILTIN_FUNCTION_NOARGS(posix, fork, "Split the process, and return 0 in the child and its number in the parent.")
{
    return fork_with("fork", "os.fork", NULL);
}
BUILTIN_FUNCTION_NOARGS(posix, forkpty, "Fork with a new terminal for the child, and return (pid, terminal).")
{
    return fork_with("forkpty", "os.forkpty", &(int){-1});
}

#define posix_register_at_fork_signature(PARAM, MARK) \
    MARK(/)                                           \
    MARK(*)                                           \
    PARAM(object, before, ABSENT)                     \
    PARAM(object, after_in_child, ABSENT)             \
    PARAM(object, after_in_parent, ABSENT)
BUILTIN_FUNCTION(posix, register_at_fork, "Have functions called around every fork.")
{
    static const char *const names[] = {
        [FORK_BEFORE] = "before", [FORK_IN_PARENT] = "after_in_parent", [FORK_IN_CHILD] = "after_in_child"};
    PyObject *given[] = {
        [FORK_BEFORE] = args.before, [FORK_IN_PARENT] = args.after_in_parent, [FORK_IN_CHILD] = args.after_in_child};
    if (!args.before && !args.after_in_child && !args.after_in_parent)
        return PyErr_Format(PyExc_TypeError, "At least one argument is required.");
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        if (given[i] && !PyCallable_Check(given[i]))
            return PyErr_Format(PyExc_TypeError, "'%s' must be callable, not %T", names[i], given[i]);
    }
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        PyObject **list = &runtime.fork_callbacks[i];
        if (given[i] && ((!*list && !(*list = PyList_New(0))) || PyList_Append(*list, given[i]) < 0))
            return NULL;
    }
    return Py_None;
}

/* Running other programs. */

static int read_argv(c_strings *strings, PyObject *argv, const char *subject)
{
    if (!PyList_Check(argv) && !PyTuple_Check(argv))
        return error_format(PyExc_TypeError, "%s must be a tuple or list", subject);
    if (c_strings_from(strings, argv) < 0)
        return -1;
    if (!strings->items[0])
        return error_format(PyExc_ValueError, "%s must not be empty", subject);
    return *strings->items[0] ? 0 : error_format(PyExc_ValueError, "%s first element cannot be empty", subject);
}

static int read_environment(c_strings *strings, PyObject *mapping, const char *function)
{
    if (!PyMapping_Check(mapping))
        return error_format(PyExc_TypeError, "%s: environment must be a mapping object", function);
    OWNED PyObject *listed = PyMapping_Keys(mapping);
    OWNED PyObject *keys = listed ? PySequence_Tuple(listed) : NULL;
    OWNED PyObject *values = keys ? PyMapping_Values(mapping) : NULL;
    C_STRINGS names = {0}, texts = {0};
    if (!values || c_strings_from(&texts, values) < 0 || c_strings_from(&names, keys) < 0)
        return -1;
    OWNED PyObject *lines = PyList_New(0);
    for (size_t i = 0; lines && names.items[i] && texts.items[i]; i++) {
        if (!*names.items[i] || strchr(names.items[i] + 1, '='))
            return error_format(PyExc_ValueError, "illegal environment variable name");
        OWNED PyObject *line = PyBytes_FromFormat("%s=%s", names.items[i], texts.items[i]);
        if (!line || PyList_Append(lines, line) < 0)
            return -1;
    }
    return lines ? c_strings_from(strings, lines) : -1;
}

static int check_exec_allowed(void)
{
    return current_interpreter->settings.allow_exec
               ? 0
               : error_format(PyExc_RuntimeError, "exec not supported for isolated subinterpreters");
}

#define posix_execv_signature(PARAM, MARK) PARAM(path, path) PARAM(object, argv) MARK(/)
BUILTIN_FUNCTION(posix, execv, "Replace this process with a program.")
{
    C_STRINGS argv = {0};
    if (check_exec_allowed() < 0 || read_argv(&argv, args.argv, "execv() arg 2") < 0 ||
        AUDIT("os.exec", "OOO", args.path.object, args.argv, Py_None) < 0)
        return NULL;
    execv(args.path.text, argv.items);
    return os_error();
}

#define posix_execve_signature(PARAM, MARK) MARK(/) PARAM(path_or_fd, path) PARAM(object, argv) PARAM(object, env)
BUILTIN_FUNCTION(posix, execve, "Replace this process with a program, in the given environment.")
{
    C_STRINGS argv = {0}, environment = {0};
    if (check_exec_allowed() < 0 || read_argv(&argv, args.argv, "execve: argv") < 0 ||
        read_environment(&environment, args.env, "execve") < 0 ||
        AUDIT("os.exec", "OOO", args.path.object, args.argv, args.env) < 0)
        return NULL;
    return path_none(args.path.is_fd ? fexecve(args.path.fd, argv.items, environment.items)
                                     : execve(args.path.text, argv.items, environment.items),
                     &args.path);
}

#define posix_system_signature(PARAM, MARK) MARK(/) PARAM(path, command)
BUILTIN_FUNCTION(posix, system, "Run a shell command, and return its wait status.")
{
    return AUDIT("os.system", "(y)", args.command.text) < 0 ? NULL
                                                            : PyLong_FromLong(BLOCKING(system(args.command.text)));
}

enum { SPAWN_OPEN, SPAWN_CLOSE, SPAWN_DUP2, SPAWN_CLOSEFROM };

static int add_file_action(posix_spawn_file_actions_t *actions, PyObject *action)
{
    if (!PyTuple_Check(action) || PyTuple_GET_SIZE(action) == 0)
        return error_format(PyExc_TypeError, "Each file_actions element must be a non-empty tuple");
    OWNED PyObject *path = NULL;
    int kind = PyLong_AsInt(PyTuple_GET_ITEM(action, 0)), fd, other, mode, error = 0;
    switch (kind) {
    case SPAWN_OPEN:
        if (PyArg_ParseTuple(action, "iiO&iI;An open file_action tuple must have 5 elements", &kind, &fd,
                             PyUnicode_FSConverter, &path, &other, &mode))
            error = posix_spawn_file_actions_addopen(actions, fd, PyBytes_AS_STRING(path), other, (mode_t)mode);
        break;
    case SPAWN_CLOSE:
    case SPAWN_CLOSEFROM:
        if (PyArg_ParseTuple(action, "ii;A close file_action tuple must have 2 elements", &kind, &fd))
            error = (kind == SPAWN_CLOSE ? posix_spawn_file_actions_addclose
                                         : posix_spawn_file_actions_addclosefrom_np)(actions, fd);
        break;
    case SPAWN_DUP2:
        if (PyArg_ParseTuple(action, "iii;A dup2 file_action tuple must have 3 elements", &kind, &fd, &other))
            error = posix_spawn_file_actions_adddup2(actions, fd, other);
        break;
    default: return error_occurred() ? -1 : error_format(PyExc_TypeError, "Unknown file_actions identifier");
    }
    if (error)
        os_error_code(error);
    return error_occurred() ? -1 : 0;
}

#define posix_posix_spawn_signature(PARAM, MARK) \
    PARAM(path, path)                            \
    PARAM(object, argv)                          \
    PARAM(object, env)                           \
    MARK(/)                                      \
    MARK(*)                                      \
    PARAM(object, file_actions, (), Py_None)     \
    PARAM(object, setpgroup, None)               \
    PARAM(truth, resetids, False)                \
    PARAM(truth, setsid, False)                  \
    PARAM(object, setsigmask, (), NULL)          \
    PARAM(object, setsigdef, (), NULL)           \
    PARAM(object, scheduler, None)
#define posix_posix_spawnp_signature posix_posix_spawn_signature

static PyObject *spawn(__typeof__(posix_spawn) *start, const void *arguments);
BUILTIN_FUNCTION(posix, posix_spawn, "Start a program, and return its process number.")
{
    return spawn(posix_spawn, &args);
}
BUILTIN_FUNCTION(posix, posix_spawnp, "Start a program found on PATH, and return its process number.")
{
    return spawn(posix_spawnp, &args);
}

/* One signature gives the arguments of both the same layout. */
typedef builtin_posix_posix_spawn_args spawn_args;

static int set_spawn_attributes(posix_spawnattr_t *attributes, const spawn_args *args)
{
    int flags = (args->resetids ? POSIX_SPAWN_RESETIDS : 0) | (args->setsid ? POSIX_SPAWN_SETSID : 0), number;
    sigset_t mask;
    if (args->setpgroup != Py_None) {
        if (arg_convert_int(args->setpgroup, &number, (arg_place){0}) < 0)
            return -1;
        posix_spawnattr_setpgroup(attributes, number);
        flags |= POSIX_SPAWN_SETPGROUP;
    }
    if (args->setsigmask) {
        if (arg_convert_signal_set(args->setsigmask, &mask, (arg_place){0}) < 0)
            return -1;
        posix_spawnattr_setsigmask(attributes, &mask);
        flags |= POSIX_SPAWN_SETSIGMASK;
    }
    if (args->setsigdef) {
        if (arg_convert_signal_set(args->setsigdef, &mask, (arg_place){0}) < 0)
            return -1;
        posix_spawnattr_setsigdefault(attributes, &mask);
        flags |= POSIX_SPAWN_SETSIGDEF;
    }
    if (args->scheduler != Py_None) {
        struct sched_param schedule;
        if (!PyTuple_Check(args->scheduler) || PyTuple_GET_SIZE(args->scheduler) != 2)
            return error_format(PyExc_TypeError, "posix_spawn: scheduler must be a tuple or None");
        PyObject *policy = PyTuple_GET_ITEM(args->scheduler, 0);
        if (sched_param_from(PyTuple_GET_ITEM(args->scheduler, 1), &schedule) < 0 ||
            (policy != Py_None && arg_convert_int(policy, &number, (arg_place){0}) < 0))
            return -1;
        if (policy != Py_None && (errno = posix_spawnattr_setschedpolicy(attributes, number)))
            return os_error(), -1;
        posix_spawnattr_setschedparam(attributes, &schedule);
        flags |= POSIX_SPAWN_SETSCHEDPARAM | (policy == Py_None ? 0 : POSIX_SPAWN_SETSCHEDULER);
    }
    posix_spawnattr_setflags(attributes, (short)flags);
    return 0;
}

static PyObject *spawn(__typeof__(posix_spawn) *start, const void *arguments)
{
    const spawn_args *args = arguments;
    __attribute__((cleanup(posix_spawn_file_actions_destroy))) posix_spawn_file_actions_t actions;
    __attribute__((cleanup(posix_spawnattr_destroy))) posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    C_STRINGS argv = {0}, environment = {0};
    OWNED PyObject *steps = args->file_actions == Py_None ? PyTuple_New(0) : PySequence_Tuple(args->file_actions);
    if (!steps || read_argv(&argv, args->argv, "posix_spawn: argv") < 0 ||
        (args->env != Py_None && read_environment(&environment, args->env, "posix_spawn") < 0) ||
        set_spawn_attributes(&attributes, args) < 0)
        return NULL;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(steps); i++) {
        if (add_file_action(&actions, PyTuple_GET_ITEM(steps, i)) < 0)
            return NULL;
    }
    if (AUDIT("os.posix_spawn", "OOO", args->path.object, args->argv, args->env) < 0)
        return NULL;
    pid_t child;
    errno = start(&child, args->path.text, &actions, &attributes, argv.items, environment.items ?: environ);
    return errno ? path_error(&args->path) : PyLong_FromLong(child);
}

/* Ending and waiting. */

#define posix__exit_signature(PARAM, MARK) MARK(/) PARAM(int, status)
BUILTIN_FUNCTION(posix, _exit, "End the process at once, with no clean-up.") { _exit(args.status); }
BUILTIN_FUNCTION_NOARGS(posix, abort, "End the process with SIGABRT.") { abort(); }

#define posix_kill_signature(PARAM, MARK) PARAM(int, pid) PARAM(int, signal) MARK(/)
BUILTIN_FUNCTION(posix, kill, "Send a signal to a process.")
{
    if (AUDIT("os.kill", "ii", args.pid, args.signal) < 0 || kill(args.pid, args.signal) < 0)
        return os_error();
    return PyErr_CheckSignals() < 0 ? NULL : Py_None;
}

#define posix_killpg_signature(PARAM, MARK) PARAM(int, pgid) PARAM(int, signal) MARK(/)
BUILTIN_FUNCTION(posix, killpg, "Send a signal to a process group.")
{
    return AUDIT("os.killpg", "ii", args.pgid, args.signal) < 0 ? NULL : os_none(killpg(args.pgid, args.signal));
}

#define posix_pidfd_open_signature(PARAM, MARK) MARK(/) PARAM(int, pid) PARAM(int, flags, 0)
BUILTIN_FUNCTION(posix, pidfd_open, "Return a descriptor that stands for a process.")
{
    return os_int(syscall(SYS_pidfd_open, args.pid, args.flags));
}

static PyObject *wait_for(pid_t pid, int options, bool with_usage)
{
    int status = 0;
    struct rusage usage = {0};
    pid_t child = WAITING(wait4(pid, &status, options, &usage));
    if (child < 0)
        return os_error();
    return with_usage ? Py_BuildValue("(iiN)", child, status, resource_usage_from(&usage))
                      : Py_BuildValue("(ii)", child, status);
}

BUILTIN_FUNCTION_NOARGS(posix, wait, "Wait for any child, and return (pid, status).") { return wait_for(-1, 0, false); }
#define posix_waitpid_signature(PARAM, MARK) PARAM(int, pid) PARAM(int, options) MARK(/)
BUILTIN_FUNCTION(posix, waitpid, "Wait for a child, and return (pid, status).")
{
    return wait_for(args.pid, args.options, false);
}
#define posix_wait3_signature(PARAM, MARK) MARK(/) PARAM(int, options)
BUILTIN_FUNCTION(posix, wait3, "Wait for any child, and return (pid, status, rusage).")
{
    return wait_for(-1, args.options, true);
}
#define posix_wait4_signature(PARAM, MARK) MARK(/) PARAM(int, pid) PARAM(int, options)
BUILTIN_FUNCTION(posix, wait4, "Wait for a child, and return (pid, status, rusage).")
{
    return wait_for(args.pid, args.options, true);
}

#define posix_waitid_signature(PARAM, MARK) PARAM(int, idtype) PARAM(int, id) PARAM(int, options) MARK(/)
BUILTIN_FUNCTION(posix, waitid, "Wait for a child to change state and describe the change, or return None.")
{
    siginfo_t info = {0};
    if (WAITING(waitid((idtype_t)args.idtype, (id_t)args.id, &info, args.options)) < 0)
        return os_error();
    return info.si_pid ? record_new(wait_info_type, "(iIiii)", info.si_pid, info.si_uid, info.si_signo, info.si_status,
                                    info.si_code)
                       : Py_None;
}

#define STATUS_SIGNATURE(PARAM, MARK) MARK(/) PARAM(int, status)
#define posix_WCOREDUMP_signature STATUS_SIGNATURE
BUILTIN_FUNCTION(posix, WCOREDUMP, "Tell whether the child dumped core.") { return bool_from(WCOREDUMP(args.status)); }
#define posix_WIFCONTINUED_signature STATUS_SIGNATURE
BUILTIN_FUNCTION(posix, WIFCONTINUED, "Tell whether the child was continued.")
{
    return bool_from(WIFCONTINUED(args.status));
}
#define posix_WIFSTOPPED_signature STATUS_SIGNATURE
BUILTIN_FUNCTION(posix, WIFSTOPPED, "Tell whether the child was stopped.")
{
    return bool_from(WIFSTOPPED(args.status));
}
#define posix_WIFSIGNALED_signature STATUS_SIGNATURE
BUILTIN_FUNCTION(posix, WIFSIGNALED, "Tell whether a signal ended the child.")
{
    return bool_from(WIFSIGNALED(args.status));
}
#define posix_WIFEXITED_signature STATUS_SIGNATURE
BUILTIN_FUNCTION(posix, WIFEXITED, "Tell whether the child exited by itself.")
{
    return bool_from(WIFEXITED(args.status));
}
#define posix_WEXITSTATUS_signature STATUS_SIGNATURE
BUILTIN_FUNCTION(posix, WEXITSTATUS, "Return the child's exit status.")
{
    return PyLong_FromLong(WEXITSTATUS(args.status));
}
#define posix_WTERMSIG_signature STATUS_SIGNATURE
BUILTIN_FUNCTION(posix, WTERMSIG, "Return the signal that ended the child.")
{
    return PyLong_FromLong(WTERMSIG(args.status));
}
#define posix_WSTOPSIG_signature STATUS_SIGNATURE
BUILTIN_FUNCTION(posix, WSTOPSIG, "Return the signal that stopped the child.")
{
    return PyLong_FromLong(WSTOPSIG(args.status));
}

#define posix_waitstatus_to_exitcode_signature STATUS_SIGNATURE
BUILTIN_FUNCTION(posix, waitstatus_to_exitcode, "Return the exit status, or minus the signal that ended the child.")
{
    if (WIFEXITED(args.status) || WIFSIGNALED(args.status))
        return PyLong_FromLong(WIFEXITED(args.status) ? WEXITSTATUS(args.status) : -WTERMSIG(args.status));
    if (WIFSTOPPED(args.status))
        return PyErr_Format(PyExc_ValueError, "process stopped by delivery of signal %i", WSTOPSIG(args.status));
    return PyErr_Format(PyExc_ValueError, "unknown wait status: %i", args.status);
}

/* Namespaces. */

#define posix_unshare_signature(PARAM, MARK) MARK(/) PARAM(int, flags)
BUILTIN_FUNCTION(posix, unshare, "Stop sharing parts of this process's context with others.")
{
    return os_none(BLOCKING(unshare(args.flags)));
}
#define posix_setns_signature(PARAM, MARK) MARK(/) PARAM(file, fd) PARAM(int, nstype, 0)
BUILTIN_FUNCTION(posix, setns, "Move this thread into a namespace.")
{
    return os_none(BLOCKING(setns(args.fd, args.nstype)));
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(posix, fork),        BUILTIN_ROW(posix, forkpty),      BUILTIN_ROW(posix, register_at_fork),
    BUILTIN_ROW(posix, execv),       BUILTIN_ROW(posix, execve),       BUILTIN_ROW(posix, system),
    BUILTIN_ROW(posix, posix_spawn), BUILTIN_ROW(posix, posix_spawnp), BUILTIN_ROW(posix, _exit),
    BUILTIN_ROW(posix, abort),       BUILTIN_ROW(posix, kill),         BUILTIN_ROW(posix, killpg),
    BUILTIN_ROW(posix, pidfd_open),  BUILTIN_ROW(posix, wait),         BUILTIN_ROW(posix, waitpid),
    BUILTIN_ROW(posix, wait3),       BUILTIN_ROW(posix, wait4),        BUILTIN_ROW(posix, waitid),
    BUILTIN_ROW(posix, WCOREDUMP),   BUILTIN_ROW(posix, WIFCONTINUED), BUILTIN_ROW(posix, WIFSTOPPED),
    BUILTIN_ROW(posix, WIFSIGNALED), BUILTIN_ROW(posix, WIFEXITED),    BUILTIN_ROW(posix, WEXITSTATUS),
    BUILTIN_ROW(posix, WTERMSIG),    BUILTIN_ROW(posix, WSTOPSIG),     BUILTIN_ROW(posix, waitstatus_to_exitcode),
    BUILTIN_ROW(posix, unshare),     BUILTIN_ROW(posix, setns),        {0},
};

int posix_add_processes(PyObject *module)
{
    static const int_constant actions[] = {{"POSIX_SPAWN_OPEN", SPAWN_OPEN},
                                           {"POSIX_SPAWN_CLOSE", SPAWN_CLOSE},
                                           {"POSIX_SPAWN_DUP2", SPAWN_DUP2},
                                           {"POSIX_SPAWN_CLOSEFROM", SPAWN_CLOSEFROM}};
    if (record_add_type(module, &wait_info_type, "posix.waitid_result", "si_pid si_uid si_signo si_status si_code", 0,
                        "How a child changed state.") < 0 ||
        module_add_constants(module, actions) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
