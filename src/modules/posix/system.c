/* modules/posix/system.c: the environment, and facts about the machine and its limits. */
#include "modules/posix/posix.h"

#include <sys/random.h>
#include <sys/times.h>
#include <sys/utsname.h>

static PyTypeObject *uname_type, *times_type;

BUILTIN_FUNCTION_NOARGS(posix, _create_environ, "Return the environment as a dict of bytes.")
{
    OWNED PyObject *variables = PyDict_New();
    for (char **line = environ; variables && line && *line; line++) {
        const char *equals = strchr(*line, '=');
        if (!equals)
            continue;
        OWNED PyObject *name = PyBytes_FromStringAndSize(*line, equals - *line);
        OWNED PyObject *value = name ? PyBytes_FromString(equals + 1) : NULL;
        if (!value || !PyDict_SetDefault(variables, name, value))
            return NULL;
    }
    return ref_take(&variables);
}

#define posix_putenv_signature(PARAM, MARK) PARAM(path, name) PARAM(path, value) MARK(/)
BUILTIN_FUNCTION(posix, putenv, "Set an environment variable.")
{
    if (strchr(args.name.text, '='))
        return PyErr_Format(PyExc_ValueError, "illegal environment variable name");
    return AUDIT("os.putenv", "yy", args.name.text, args.value.text) < 0
               ? NULL
               : os_none(setenv(args.name.text, args.value.text, true));
}

#define posix_unsetenv_signature(PARAM, MARK) PARAM(path, name) MARK(/)
BUILTIN_FUNCTION(posix, unsetenv, "Remove an environment variable.")
{
    return AUDIT("os.unsetenv", "(y)", args.name.text) < 0 ? NULL : os_none(unsetenv(args.name.text));
}

#define posix_strerror_signature(PARAM, MARK) PARAM(int, code) MARK(/)
BUILTIN_FUNCTION(posix, strerror, "Return the message for an error number.")
{
    return PyUnicode_DecodeLocale(strerror(args.code), "surrogateescape");
}

BUILTIN_FUNCTION_NOARGS(posix, uname, "Return the names of the system and the machine.")
{
    struct utsname names;
    if (uname(&names) < 0)
        return os_error();
    return record_new(uname_type, "(sNsss)", names.sysname, PyUnicode_DecodeFSDefault(names.nodename), names.release,
                      names.version, names.machine);
}

BUILTIN_FUNCTION_NOARGS(posix, times,
                        "Return the processor time of this process and its children, and the time elapsed.")
{
    struct tms used;
    double elapsed = (double)times(&used), ticks = (double)sysconf(_SC_CLK_TCK);
    return record_new(times_type, "(ddddd)", (double)used.tms_utime / ticks, (double)used.tms_stime / ticks,
                      (double)used.tms_cutime / ticks, (double)used.tms_cstime / ticks, elapsed / ticks);
}

BUILTIN_FUNCTION_NOARGS(posix, cpu_count, "Return the number of logical processors, or None.")
{
    long count = config.cpu_count > 0 ? config.cpu_count : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? PyLong_FromLong(count) : Py_None;
}

BUILTIN_FUNCTION_NOARGS(posix, getloadavg, "Return the load over the last 1, 5 and 15 minutes.")
{
    double load[3];
    return getloadavg(load, 3) == 3 ? Py_BuildValue("(ddd)", load[0], load[1], load[2])
                                    : PyErr_Format(PyExc_OSError, "Load averages are unobtainable");
}

#define posix_urandom_signature(PARAM, MARK) PARAM(ssize, size) MARK(/)
BUILTIN_FUNCTION(posix, urandom, "Return random bytes that are fit for cryptography.")
{
    OWNED PyObject *data = args.size < 0 ? PyErr_Format(PyExc_ValueError, "negative argument not allowed")
                                         : PyBytes_FromStringAndSize(NULL, args.size);
    for (Py_ssize_t done = 0, got; data && done < args.size; done += got) {
        if (poll_signals() < 0 ||
            (got = RETRYING(getrandom(PyBytes_AS_STRING(data) + done, (size_t)(args.size - done), 0))) < 0)
            return os_error();
    }
    return ref_take(&data);
}

#define posix_getrandom_signature(PARAM, MARK) MARK(/) PARAM(ssize, size) PARAM(int, flags, 0)
BUILTIN_FUNCTION(posix, getrandom, "Return up to size random bytes.")
{
    OWNED PyObject *data = args.size < 0 ? os_error_code(EINVAL) : PyBytes_FromStringAndSize(NULL, args.size);
    ssize_t got = data ? RETRYING(getrandom(PyBytes_AS_STRING(data), (size_t)args.size, (unsigned)args.flags)) : -1;
    return got < 0 ? os_error() : _PyBytes_Resize(&data, got) < 0 ? NULL : ref_take(&data);
}

BUILTIN_FUNCTION_NOARGS(posix, _inputhook, "Call PyOS_InputHook, if there is one.")
{
    return PyLong_FromLong(PyOS_InputHook ? BLOCKING(PyOS_InputHook()) : 0);
}
BUILTIN_FUNCTION_NOARGS(posix, _is_inputhook_installed, "Tell whether there is a PyOS_InputHook.")
{
    return bool_from(PyOS_InputHook);
}

/* Configuration values, which go by a name or by its number. */

// clang-format off
#define SETTING(name) {#name, _##name}
// clang-format on
static const int_constant system_settings[] = {
    SETTING(SC_2_CHAR_TERM),
    SETTING(SC_2_C_BIND),
    SETTING(SC_2_C_DEV),
    SETTING(SC_2_C_VERSION),
    SETTING(SC_2_FORT_DEV),
    SETTING(SC_2_FORT_RUN),
    SETTING(SC_2_LOCALEDEF),
    SETTING(SC_2_SW_DEV),
    SETTING(SC_2_UPE),
    SETTING(SC_2_VERSION),
    SETTING(SC_AIO_LISTIO_MAX),
    SETTING(SC_AIO_MAX),
    SETTING(SC_AIO_PRIO_DELTA_MAX),
    SETTING(SC_ARG_MAX),
    SETTING(SC_ASYNCHRONOUS_IO),
    SETTING(SC_ATEXIT_MAX),
    SETTING(SC_AVPHYS_PAGES),
    SETTING(SC_BC_BASE_MAX),
    SETTING(SC_BC_DIM_MAX),
    SETTING(SC_BC_SCALE_MAX),
    SETTING(SC_BC_STRING_MAX),
    SETTING(SC_CHARCLASS_NAME_MAX),
    SETTING(SC_CHAR_BIT),
    SETTING(SC_CHAR_MAX),
    SETTING(SC_CHAR_MIN),
    SETTING(SC_CHILD_MAX),
    SETTING(SC_CLK_TCK),
    SETTING(SC_COLL_WEIGHTS_MAX),
    SETTING(SC_DELAYTIMER_MAX),
    SETTING(SC_EQUIV_CLASS_MAX),
    SETTING(SC_EXPR_NEST_MAX),
    SETTING(SC_FSYNC),
    SETTING(SC_GETGR_R_SIZE_MAX),
    SETTING(SC_GETPW_R_SIZE_MAX),
    SETTING(SC_INT_MAX),
    SETTING(SC_INT_MIN),
    SETTING(SC_IOV_MAX),
    SETTING(SC_JOB_CONTROL),
    SETTING(SC_LINE_MAX),
    SETTING(SC_LOGIN_NAME_MAX),
    SETTING(SC_LONG_BIT),
    SETTING(SC_MAPPED_FILES),
    SETTING(SC_MB_LEN_MAX),
    SETTING(SC_MEMLOCK),
    SETTING(SC_MEMLOCK_RANGE),
    SETTING(SC_MEMORY_PROTECTION),
    SETTING(SC_MESSAGE_PASSING),
    SETTING(SC_MQ_OPEN_MAX),
    SETTING(SC_MQ_PRIO_MAX),
    SETTING(SC_NGROUPS_MAX),
    SETTING(SC_NL_ARGMAX),
    SETTING(SC_NL_LANGMAX),
    SETTING(SC_NL_MSGMAX),
    SETTING(SC_NL_NMAX),
    SETTING(SC_NL_SETMAX),
    SETTING(SC_NL_TEXTMAX),
    SETTING(SC_NPROCESSORS_CONF),
    SETTING(SC_NPROCESSORS_ONLN),
    SETTING(SC_NZERO),
    SETTING(SC_OPEN_MAX),
    SETTING(SC_PAGESIZE),
    SETTING(SC_PAGE_SIZE),
    SETTING(SC_PASS_MAX),
    SETTING(SC_PHYS_PAGES),
    SETTING(SC_POLL),
    SETTING(SC_PRIORITIZED_IO),
    SETTING(SC_PRIORITY_SCHEDULING),
    SETTING(SC_REALTIME_SIGNALS),
    SETTING(SC_RE_DUP_MAX),
    SETTING(SC_RTSIG_MAX),
    SETTING(SC_SAVED_IDS),
    SETTING(SC_SCHAR_MAX),
    SETTING(SC_SCHAR_MIN),
    SETTING(SC_SELECT),
    SETTING(SC_SEMAPHORES),
    SETTING(SC_SEM_NSEMS_MAX),
    SETTING(SC_SEM_VALUE_MAX),
    SETTING(SC_SHARED_MEMORY_OBJECTS),
    SETTING(SC_SHRT_MAX),
    SETTING(SC_SHRT_MIN),
    SETTING(SC_SIGQUEUE_MAX),
    SETTING(SC_SSIZE_MAX),
    SETTING(SC_STREAM_MAX),
    SETTING(SC_SYNCHRONIZED_IO),
    SETTING(SC_THREADS),
    SETTING(SC_THREAD_ATTR_STACKADDR),
    SETTING(SC_THREAD_ATTR_STACKSIZE),
    SETTING(SC_THREAD_DESTRUCTOR_ITERATIONS),
    SETTING(SC_THREAD_KEYS_MAX),
    SETTING(SC_THREAD_PRIORITY_SCHEDULING),
    SETTING(SC_THREAD_PRIO_INHERIT),
    SETTING(SC_THREAD_PRIO_PROTECT),
    SETTING(SC_THREAD_PROCESS_SHARED),
    SETTING(SC_THREAD_SAFE_FUNCTIONS),
    SETTING(SC_THREAD_STACK_MIN),
    SETTING(SC_THREAD_THREADS_MAX),
    SETTING(SC_TIMERS),
    SETTING(SC_TIMER_MAX),
    SETTING(SC_TTY_NAME_MAX),
    SETTING(SC_TZNAME_MAX),
    SETTING(SC_UCHAR_MAX),
    SETTING(SC_UINT_MAX),
    SETTING(SC_UIO_MAXIOV),
    SETTING(SC_ULONG_MAX),
    SETTING(SC_USHRT_MAX),
    SETTING(SC_VERSION),
    SETTING(SC_WORD_BIT),
    SETTING(SC_XOPEN_CRYPT),
    SETTING(SC_XOPEN_ENH_I18N),
    SETTING(SC_XOPEN_LEGACY),
    SETTING(SC_XOPEN_REALTIME),
    SETTING(SC_XOPEN_REALTIME_THREADS),
    SETTING(SC_XOPEN_SHM),
    SETTING(SC_XOPEN_UNIX),
    SETTING(SC_XOPEN_VERSION),
    SETTING(SC_XOPEN_XCU_VERSION),
    SETTING(SC_XOPEN_XPG2),
    SETTING(SC_XOPEN_XPG3),
    SETTING(SC_XOPEN_XPG4),
};
static const int_constant path_settings[] = {
    SETTING(PC_ALLOC_SIZE_MIN),
    SETTING(PC_ASYNC_IO),
    SETTING(PC_CHOWN_RESTRICTED),
    SETTING(PC_FILESIZEBITS),
    SETTING(PC_LINK_MAX),
    SETTING(PC_MAX_CANON),
    SETTING(PC_MAX_INPUT),
    SETTING(PC_NAME_MAX),
    SETTING(PC_NO_TRUNC),
    SETTING(PC_PATH_MAX),
    SETTING(PC_PIPE_BUF),
    SETTING(PC_PRIO_IO),
    SETTING(PC_REC_INCR_XFER_SIZE),
    SETTING(PC_REC_MAX_XFER_SIZE),
    SETTING(PC_REC_MIN_XFER_SIZE),
    SETTING(PC_REC_XFER_ALIGN),
    SETTING(PC_SOCK_MAXBUF),
    SETTING(PC_SYMLINK_MAX),
    SETTING(PC_SYNC_IO),
    SETTING(PC_VDISABLE),
};
static const int_constant text_settings[] = {
    SETTING(CS_GNU_LIBC_VERSION),
    SETTING(CS_GNU_LIBPTHREAD_VERSION),
    SETTING(CS_PATH),
};

static int find_setting(PyObject *name, const int_constant *table, size_t count, int *number)
{
    if (PyIndex_Check(name))
        return arg_convert_int(name, number, (arg_place){0});
    if (!PyUnicode_Check(name))
        return error_format(PyExc_TypeError, "configuration names must be strings or integers");
    for (size_t i = 0; i < count; i++) {
        *number = (int)table[i].value;
        if (PyUnicode_EqualToUTF8(name, table[i].name))
            return 0;
    }
    return error_format(PyExc_ValueError, "unrecognized configuration name");
}

BUILTIN_FUNCTION_O(posix, sysconf, name, "Return a number from the system's configuration.")
{
    int number;
    if (find_setting(name, system_settings, COUNT_OF(system_settings), &number) < 0)
        return NULL;
    errno = 0;
    long value = sysconf(number);
    return value == -1 && errno ? os_error() : PyLong_FromLong(value);
}

static PyObject *path_setting(const os_path *path, PyObject *name)
{
    int number;
    if (find_setting(name, path_settings, COUNT_OF(path_settings), &number) < 0)
        return NULL;
    errno = 0;
    long value = path->is_fd ? fpathconf(path->fd, number) : pathconf(path->text, number);
    return value == -1 && errno ? path_error(path) : PyLong_FromLong(value);
}

#define posix_pathconf_signature(PARAM, MARK) MARK(/) PARAM(path_or_fd, path) PARAM(object, name)
BUILTIN_FUNCTION(posix, pathconf, "Return a limit that applies to a file.")
{
    return path_setting(&args.path, args.name);
}
#define posix_fpathconf_signature(PARAM, MARK) PARAM(file, fd) PARAM(object, name) MARK(/)
BUILTIN_FUNCTION(posix, fpathconf, "Return a limit that applies to an open file.")
{
    return path_setting(&(os_path){.fd = args.fd, .is_fd = true}, args.name);
}

BUILTIN_FUNCTION_O(posix, confstr, name, "Return a string from the system's configuration, or None.")
{
    int number;
    char text[PATH_MAX];
    if (find_setting(name, text_settings, COUNT_OF(text_settings), &number) < 0)
        return NULL;
    errno = 0;
    return confstr(number, text, sizeof text) ? PyUnicode_DecodeFSDefault(text) : errno ? os_error() : Py_None;
}

static int add_names(PyObject *module, const char *name, const int_constant *table, size_t count)
{
    OWNED PyObject *dict = PyDict_New();
    return !dict || dict_add_constants(dict, table, count) < 0 ? -1 : PyModule_AddObjectRef(module, name, dict);
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(posix, _create_environ),
    BUILTIN_ROW(posix, putenv),
    BUILTIN_ROW(posix, unsetenv),
    BUILTIN_ROW(posix, strerror),
    BUILTIN_ROW(posix, uname),
    BUILTIN_ROW(posix, times),
    BUILTIN_ROW(posix, cpu_count),
    BUILTIN_ROW(posix, getloadavg),
    BUILTIN_ROW(posix, urandom),
    BUILTIN_ROW(posix, getrandom),
    BUILTIN_ROW(posix, _inputhook),
    BUILTIN_ROW(posix, _is_inputhook_installed),
    BUILTIN_ROW(posix, sysconf),
    BUILTIN_ROW(posix, pathconf),
    BUILTIN_ROW(posix, fpathconf),
    BUILTIN_ROW(posix, confstr),
    {0},
};

int posix_add_system(PyObject *module)
{
    if (record_add_type(module, &uname_type, "posix.uname_result", "sysname nodename release version machine", 0,
                        "The names of the system.") < 0 ||
        record_add_type(module, &times_type, "posix.times_result", "user system children_user children_system elapsed",
                        0, "Times in seconds.") < 0 ||
        add_names(module, "sysconf_names", system_settings, COUNT_OF(system_settings)) < 0 ||
        add_names(module, "pathconf_names", path_settings, COUNT_OF(path_settings)) < 0 ||
        add_names(module, "confstr_names", text_settings, COUNT_OF(text_settings)) < 0 ||
        PyModule_Add(module, "environ", builtin_posix__create_environ_entry(module, NULL)) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
