/* modules/posixsubprocess.c: _posixsubprocess, which forks and runs a program for the subprocess module.
 *
 * Invariant: unless there is a preexec_fn, the child makes only calls that are safe in a signal handler, and under
 * vfork it changes no memory of the parent's. It reports failure on a pipe as "Type:errno in hex:detail".
 */
#include "modules/posix/posix.h"

#include <grp.h>
#include <signal.h>

#define subprocess_fork_exec_signature(PARAM, MARK) \
    PARAM(object, args)                             \
    PARAM(object, executable_list)                  \
    PARAM(truth, close_fds)                         \
    PARAM(tuple, pass_fds)                          \
    PARAM(object, cwd)                              \
    PARAM(object, env)                              \
    PARAM(int, p2cread)                             \
    PARAM(int, p2cwrite)                            \
    PARAM(int, c2pread)                             \
    PARAM(int, c2pwrite)                            \
    PARAM(int, errread)                             \
    PARAM(int, errwrite)                            \
    PARAM(int, errpipe_read)                        \
    PARAM(int, errpipe_write)                       \
    PARAM(truth, restore_signals)                   \
    PARAM(truth, call_setsid)                       \
    PARAM(int, pgid_to_set)                         \
    PARAM(object, gid)                              \
    PARAM(object, extra_groups)                     \
    PARAM(object, uid)                              \
    PARAM(int, child_umask)                         \
    PARAM(object, preexec_fn)                       \
    MARK(/)

static PyObject *fork_exec(const void *arguments);
BUILTIN_FUNCTION(subprocess, fork_exec, "Start a program in a new process, and return its number.")
{
    return fork_exec(&args);
}

typedef struct {
    const builtin_subprocess_fork_exec_args *args;
    c_strings argv, executables, environment;
    PyObject *folder, *groups, *kept; /* bytes: a path, an array of gid_t, and a rising array of int */
    uid_t user;
    gid_t group;
    const sigset_t *mask; /* under vfork, what to unblock signals to */
} child_plan;

static void plan_release(child_plan *plan)
{
    c_strings_release(&plan->argv);
    c_strings_release(&plan->executables);
    c_strings_release(&plan->environment);
    Py_XDECREF(plan->folder);
    Py_XDECREF(plan->groups);
    Py_XDECREF(plan->kept);
}

static int connect_streams(const child_plan *plan)
{
    int parent_ends[] = {plan->args->p2cwrite, plan->args->c2pread, plan->args->errread, plan->args->errpipe_read};
    int sources[] = {plan->args->p2cread, plan->args->c2pwrite, plan->args->errwrite};
    for (size_t i = 0; i < COUNT_OF(parent_ends); i++) {
        if (parent_ends[i] != -1 && close(parent_ends[i]) < 0)
            return -1;
    }
    /* A source among the targets before its own would be overwritten first. */
    for (int fd = 1; fd < 3; fd++) {
        if (sources[fd] >= 0 && sources[fd] < fd && (sources[fd] = fcntl(sources[fd], F_DUPFD_CLOEXEC, 3)) < 0)
            return -1;
    }
    for (int fd = 0; fd < 3; fd++) {
        if (sources[fd] != -1 && (sources[fd] == fd ? os_set_inheritable(fd, true) : dup2(sources[fd], fd)) < 0)
            return -1;
    }
    return 0;
}

/* A handler must not run in a child that shares the parent's memory. */
static int reset_signals(const child_plan *plan)
{
    for (int number = 1; number < NSIG; number++) {
        bool restores = plan->args->restore_signals && (number == SIGPIPE || number == SIGXFSZ);
        PyOS_sighandler_t handler = plan->mask ? PyOS_getsig(number) : SIG_DFL;
        if (restores || (handler != SIG_DFL && handler != SIG_IGN && handler != SIG_ERR))
            PyOS_setsig(number, SIG_DFL);
    }
    return plan->mask ? sigprocmask(SIG_SETMASK, plan->mask, NULL) : 0;
}

static int change_identity(const child_plan *plan)
{
    if ((plan->args->call_setsid && setsid() < 0) ||
        (plan->args->pgid_to_set >= 0 && setpgid(0, plan->args->pgid_to_set) < 0) ||
        (plan->groups && setgroups((size_t)PyBytes_GET_SIZE(plan->groups) / sizeof(gid_t),
                                   (gid_t *)PyBytes_AS_STRING(plan->groups)) < 0) ||
        (plan->group != (gid_t)-1 && setregid(plan->group, plan->group) < 0))
        return -1;
    return plan->user == (uid_t)-1 ? 0 : setreuid(plan->user, plan->user);
}

/* Returns only on failure, with the detail to report. */
static const char *become_program(const child_plan *plan)
{
    const int *kept = (int *)PyBytes_AS_STRING(plan->kept), *kept_end = kept + PyTuple_GET_SIZE(plan->args->pass_fds);
    for (const int *fd = kept; fd < kept_end; fd++) {
        if (*fd != plan->args->errpipe_write && os_set_inheritable(*fd, true) < 0)
            return "noexec";
    }
    if (connect_streams(plan) < 0)
        return "noexec";
    if (plan->folder && chdir(PyBytes_AS_STRING(plan->folder)) < 0)
        return "noexec:chdir";
    if (plan->args->child_umask >= 0)
        umask((mode_t)plan->args->child_umask);
    if (reset_signals(plan) < 0 || change_identity(plan) < 0)
        return "noexec";
    if (plan->args->preexec_fn != Py_None && !PyObject_CallNoArgs(plan->args->preexec_fn)) {
        errno = 0;
        return "Exception occurred in preexec_fn.";
    }
    if (plan->args->close_fds) {
        int first = 3;
        for (const int *fd = kept; fd < kept_end; fd++) {
            os_close_range(first, *fd);
            first = Py_MAX(first, *fd + 1);
        }
        os_close_range(first, INT_MAX);
    }
    /* The first failure that is more than "not here" is the one to report. */
    int failure = 0;
    for (char **path = plan->executables.items; *path; path++) {
        execve(*path, plan->argv.items, plan->environment.items ?: environ);
        if (!failure && errno != ENOENT && errno != ENOTDIR)
            failure = errno;
    }
    errno = failure ?: errno;
    return "";
}

static NOINLINE _Noreturn void run_child(const child_plan *plan)
{
    const char *detail = become_program(plan);
    char report[96], *end = stpcpy(report, errno ? "OSError:" : "SubprocessError:");
    for (int shift = 8; shift >= 0; shift -= 4)
        *end++ = "0123456789abcdef"[errno >> shift & 15];
    end = stpcpy(stpcpy(end, ":"), detail);
    _exit(write(plan->args->errpipe_write, report, (size_t)(end - report)) < 0 ? 254 : 255);
}

static NOINLINE pid_t start_sharing_memory(child_plan *plan)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    plan->mask = &previous;
    pid_t child = vfork(); // NOLINT: it is what makes starting a program cheap in a large process
    if (child == 0)
        run_child(plan); // NOLINT
    plan->mask = NULL;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return child;
}

static pid_t start_with_copy(const child_plan *plan)
{
    bool runs_python = plan->args->preexec_fn != Py_None;
    if (runs_python)
        PyOS_BeforeFork();
    pid_t child = fork();
    int error = errno;
    if (runs_python)
        (child == 0 ? PyOS_AfterFork_Child : PyOS_AfterFork_Parent)();
    if (child == 0)
        run_child(plan);
    errno = error;
    return child;
}

static PyObject *descriptor_array(PyObject *numbers)
{
    OWNED PyObject *array = PyBytes_FromStringAndSize(NULL, PyTuple_GET_SIZE(numbers) * (Py_ssize_t)sizeof(int));
    for (Py_ssize_t i = 0, previous = -1; array && i < PyTuple_GET_SIZE(numbers); i++) {
        PyObject *number = PyTuple_GET_ITEM(numbers, i);
        int fd = PyLong_Check(number) ? PyLong_AsInt(number) : -1;
        if (fd <= previous || fd == INT_MAX)
            return PyErr_Format(PyExc_ValueError, "bad value(s) in fds_to_keep");
        previous = ((int *)PyBytes_AS_STRING(array))[i] = fd;
    }
    return ref_take(&array);
}

static PyObject *read_groups(PyObject *groups)
{
    return group_array_from(groups)
               ?: error_discard(PyExc_OverflowError) ? PyErr_Format(PyExc_ValueError, "invalid group id")
                                                     : NULL;
}

static PyObject *fork_exec(const void *arguments)
{
    const builtin_subprocess_fork_exec_args *args = arguments;
    __attribute__((cleanup(plan_release))) child_plan plan = {args, .user = (uid_t)-1, .group = (gid_t)-1};
    if (args->preexec_fn != Py_None && !interpreter_is_main())
        return PyErr_Format(PyExc_RuntimeError, "preexec_fn not supported within subinterpreters");
    if (args->preexec_fn != Py_None && Py_IsFinalizing())
        return PyErr_Format(PyExc_PythonFinalizationError, "preexec_fn not supported at interpreter shutdown");
    if (args->close_fds && args->errpipe_write < 3)
        return PyErr_Format(PyExc_ValueError, "errpipe_write must be >= 3");
    if (AUDIT("_posixsubprocess.fork_exec", "OOO", args->executable_list, args->args, args->env) < 0 ||
        !(plan.kept = descriptor_array(args->pass_fds)) ||
        c_strings_from(&plan.executables, args->executable_list) < 0 ||
        c_strings_from(&plan.argv,
                       args->args == Py_None ? Py_GetConstantBorrowed(Py_CONSTANT_EMPTY_TUPLE) : args->args) < 0 ||
        (args->env != Py_None && c_strings_from(&plan.environment, args->env) < 0) ||
        (args->cwd != Py_None && !PyUnicode_FSConverter(args->cwd, &plan.folder)) ||
        (args->extra_groups != Py_None && !(plan.groups = read_groups(args->extra_groups))) ||
        (args->gid != Py_None && arg_convert_gid(args->gid, &plan.group, (arg_place){0}) < 0) ||
        (args->uid != Py_None && arg_convert_uid(args->uid, &plan.user, (arg_place){0}) < 0))
        return NULL;
    /* The C library changes identity in every thread it knows of, which under vfork are the parent's. */
    bool needs_copy = args->preexec_fn != Py_None || plan.groups || args->gid != Py_None || args->uid != Py_None;
    return os_int(needs_copy ? start_with_copy(&plan) : BLOCKING(start_sharing_memory(&plan)));
}

static PyMethodDef functions[] = {BUILTIN_ROW(subprocess, fork_exec), {0}};

DEFINE_MODULE(_posixsubprocess, "The native side of the subprocess module.", functions, NULL);
