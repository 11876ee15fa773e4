/* modules/resource.c: the limits on a process, and what it has used. */
#include "modules/posix/posix.h"
#include "runtime/clock.h"

static PyTypeObject *usage_type;

static PyTypeObject *get_usage_type(void)
{
    if (!usage_type)
        usage_type = record_type(
            "resource.struct_rusage",
            "ru_utime ru_stime ru_maxrss ru_ixrss ru_idrss ru_isrss ru_minflt ru_majflt ru_nswap ru_inblock "
            "ru_oublock ru_msgsnd ru_msgrcv ru_nsignals ru_nvcsw ru_nivcsw",
            0, "What a process has used.");
    return usage_type;
}

PyObject *resource_usage_from(const struct rusage *usage)
{
    return record_new(get_usage_type(), "(ddllllllllllllll)", timeval_seconds(usage->ru_utime),
                      timeval_seconds(usage->ru_stime), usage->ru_maxrss, usage->ru_ixrss, usage->ru_idrss,
                      usage->ru_isrss, usage->ru_minflt, usage->ru_majflt, usage->ru_nswap, usage->ru_inblock,
                      usage->ru_oublock, usage->ru_msgsnd, usage->ru_msgrcv, usage->ru_nsignals, usage->ru_nvcsw,
                      usage->ru_nivcsw);
}

#define resource_getrusage_signature(PARAM, MARK) PARAM(int, who) MARK(/)
BUILTIN_FUNCTION(resource, getrusage, "Return what this process, this thread or the ended children have used.")
{
    struct rusage usage;
    return getrusage(args.who, &usage) < 0 ? PyErr_Format(PyExc_ValueError, "invalid who parameter")
                                           : resource_usage_from(&usage);
}

static int read_limits(PyObject *pair, struct rlimit *limits)
{
    OWNED PyObject *items = PySequence_Tuple(pair);
    if (items && PyTuple_GET_SIZE(items) != 2)
        return error_format(PyExc_ValueError, "expected a tuple of 2 integers");
    rlim_t *parts[] = {&limits->rlim_cur, &limits->rlim_max};
    for (int i = 0; items && i < 2 && !error_occurred(); i++) {
        int flags = Py_ASNATIVEBYTES_NATIVE_ENDIAN | Py_ASNATIVEBYTES_UNSIGNED_BUFFER | Py_ASNATIVEBYTES_ALLOW_INDEX;
        /* Of the negative numbers, only RLIM_INFINITY is a limit. */
        if (PyNumber_AsSsize_t(PyTuple_GET_ITEM(items, i), NULL) < -1)
            return error_format(PyExc_ValueError, "Cannot convert negative int");
        if (PyLong_AsNativeBytes(PyTuple_GET_ITEM(items, i), parts[i], sizeof(rlim_t), flags) >
            (Py_ssize_t)sizeof(rlim_t))
            return error_format(PyExc_OverflowError, "Python int too large to convert to C rlim_t");
    }
    return error_occurred() ? -1 : 0;
}

static PyObject *limit_value(rlim_t limit)
{
    return limit == RLIM_INFINITY ? PyLong_FromLong(-1) : PyLong_FromUnsignedLong(limit);
}

/* Returns the previous limits. `pair` is NULL to change nothing. */
static PyObject *exchange_limits(pid_t pid, int resource, PyObject *pair)
{
    struct rlimit wanted, previous;
    if (resource < 0 || resource >= RLIM_NLIMITS)
        return PyErr_Format(PyExc_ValueError, "invalid resource specified");
    if (pair && read_limits(pair, &wanted) < 0)
        return NULL;
    if (prlimit(pid, resource, pair ? &wanted : NULL, &previous) < 0)
        return errno == EINVAL ? PyErr_Format(PyExc_ValueError, "current limit exceeds maximum limit") : os_error();
    return Py_BuildValue("(NN)", limit_value(previous.rlim_cur), limit_value(previous.rlim_max));
}

#define resource_getrlimit_signature(PARAM, MARK) PARAM(int, resource) MARK(/)
BUILTIN_FUNCTION(resource, getrlimit, "Return the soft and hard limits on a resource.")
{
    return exchange_limits(0, args.resource, NULL);
}

#define resource_setrlimit_signature(PARAM, MARK) PARAM(int, resource) PARAM(object, limits) MARK(/)
BUILTIN_FUNCTION(resource, setrlimit, "Set the soft and hard limits on a resource.")
{
    OWNED PyObject *previous = AUDIT("resource.setrlimit", "iO", args.resource, args.limits) < 0
                                   ? NULL
                                   : exchange_limits(0, args.resource, args.limits);
    if (!previous && error_discard(PyExc_PermissionError))
        return PyErr_Format(PyExc_ValueError, "not allowed to raise maximum limit");
    return previous ? Py_None : NULL;
}

#define resource_prlimit_signature(PARAM, MARK) PARAM(int, pid) PARAM(int, resource) PARAM(object, limits, None) MARK(/)
BUILTIN_FUNCTION(resource, prlimit, "Return a process's limits on a resource, and perhaps set them.")
{
    if (AUDIT("resource.prlimit", "iiO", args.pid, args.resource, args.limits) < 0)
        return NULL;
    return exchange_limits(args.pid, args.resource, args.limits == Py_None ? NULL : args.limits);
}

BUILTIN_FUNCTION_NOARGS(resource, getpagesize, "Return the size of a memory page in bytes.")
{
    return PyLong_FromLong(getpagesize());
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(resource, getrusage), BUILTIN_ROW(resource, getrlimit),   BUILTIN_ROW(resource, setrlimit),
    BUILTIN_ROW(resource, prlimit),   BUILTIN_ROW(resource, getpagesize), {0},
};

static int resource_exec(PyObject *module)
{
    static const int_constant constants[] = {
        CONSTANT(RLIMIT_AS),       CONSTANT(RLIMIT_CORE),    CONSTANT(RLIMIT_CPU),        CONSTANT(RLIMIT_DATA),
        CONSTANT(RLIMIT_FSIZE),    CONSTANT(RLIMIT_MEMLOCK), CONSTANT(RLIMIT_MSGQUEUE),   CONSTANT(RLIMIT_NICE),
        CONSTANT(RLIMIT_NOFILE),   CONSTANT(RLIMIT_NPROC),   CONSTANT(RLIMIT_OFILE),      CONSTANT(RLIMIT_RSS),
        CONSTANT(RLIMIT_RTPRIO),   CONSTANT(RLIMIT_RTTIME),  CONSTANT(RLIMIT_SIGPENDING), CONSTANT(RLIMIT_STACK),
        CONSTANT(RUSAGE_CHILDREN), CONSTANT(RUSAGE_SELF),    CONSTANT(RUSAGE_THREAD),     {"RLIM_INFINITY", -1},
    };
    if (!get_usage_type() || PyModule_AddType(module, usage_type) < 0 || module_add_constants(module, constants) < 0)
        return -1;
    return PyModule_AddObjectRef(module, "error", PyExc_OSError);
}

DEFINE_MODULE(resource, "The limits on a process, and what it has used.", functions, resource_exec);
