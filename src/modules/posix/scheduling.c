/* modules/posix/scheduling.c: the niceness, scheduling policy and processors of a process. */
#include "modules/posix/posix.h"
#include "runtime/clock.h"

#include <sched.h>

#define PID_SIGNATURE(PARAM, MARK) PARAM(int, pid) MARK(/)

static PyTypeObject *schedule_type;

int sched_param_from(PyObject *parameters, struct sched_param *out)
{
    if (!Py_IS_TYPE(parameters, schedule_type))
        return error_format(PyExc_TypeError, "must have a sched_param object");
    out->sched_priority = PyLong_AsInt(PyTuple_GET_ITEM(parameters, 0));
    return error_occurred() ? -1 : 0;
}

/* For calls whose result may be -1 without failing. */
#define CHECKED_BY_ERRNO(call)                       \
    ({                                               \
        errno = 0;                                   \
        long value = (call);                         \
        errno ? os_error() : PyLong_FromLong(value); \
    })

#define posix_nice_signature(PARAM, MARK) PARAM(int, increment) MARK(/)
BUILTIN_FUNCTION(posix, nice, "Add to this process's niceness, and return it.")
{
    return CHECKED_BY_ERRNO(nice(args.increment));
}
#define posix_getpriority_signature(PARAM, MARK) MARK(/) PARAM(int, which) PARAM(int, who)
BUILTIN_FUNCTION(posix, getpriority, "Return the niceness of a process, group or user.")
{
    return CHECKED_BY_ERRNO(getpriority(args.which, (id_t)args.who));
}
#define posix_setpriority_signature(PARAM, MARK) MARK(/) PARAM(int, which) PARAM(int, who) PARAM(int, priority)
BUILTIN_FUNCTION(posix, setpriority, "Set the niceness of a process, group or user.")
{
    return os_none(setpriority(args.which, (id_t)args.who, args.priority));
}

#define POLICY_SIGNATURE(PARAM, MARK) MARK(/) PARAM(int, policy)
#define posix_sched_get_priority_max_signature POLICY_SIGNATURE
BUILTIN_FUNCTION(posix, sched_get_priority_max, "Return a policy's highest priority.")
{
    return os_int(sched_get_priority_max(args.policy));
}
#define posix_sched_get_priority_min_signature POLICY_SIGNATURE
BUILTIN_FUNCTION(posix, sched_get_priority_min, "Return a policy's lowest priority.")
{
    return os_int(sched_get_priority_min(args.policy));
}
#define posix_sched_getscheduler_signature PID_SIGNATURE
BUILTIN_FUNCTION(posix, sched_getscheduler, "Return a process's scheduling policy.")
{
    return os_int(sched_getscheduler(args.pid));
}
BUILTIN_FUNCTION_NOARGS(posix, sched_yield, "Give up the processor.") { return os_none(BLOCKING(sched_yield())); }

#define posix_sched_getparam_signature PID_SIGNATURE
BUILTIN_FUNCTION(posix, sched_getparam, "Return a process's scheduling parameters.")
{
    struct sched_param schedule;
    return sched_getparam(args.pid, &schedule) < 0 ? os_error()
                                                   : record_new(schedule_type, "(i)", schedule.sched_priority);
}

#define posix_sched_setparam_signature(PARAM, MARK) PARAM(int, pid) PARAM(object, param) MARK(/)
BUILTIN_FUNCTION(posix, sched_setparam, "Set a process's scheduling parameters.")
{
    struct sched_param schedule;
    return sched_param_from(args.param, &schedule) < 0 ? NULL : os_none(sched_setparam(args.pid, &schedule));
}

#define posix_sched_setscheduler_signature(PARAM, MARK) PARAM(int, pid) PARAM(int, policy) PARAM(object, param) MARK(/)
BUILTIN_FUNCTION(posix, sched_setscheduler, "Set a process's scheduling policy and parameters.")
{
    struct sched_param schedule;
    return sched_param_from(args.param, &schedule) < 0 ? NULL
                                                       : os_none(sched_setscheduler(args.pid, args.policy, &schedule));
}

#define posix_sched_rr_get_interval_signature PID_SIGNATURE
BUILTIN_FUNCTION(posix, sched_rr_get_interval, "Return a process's round-robin time slice in seconds.")
{
    struct timespec slice;
    return sched_rr_get_interval(args.pid, &slice) < 0 ? os_error() : PyFloat_FromDouble(timespec_seconds(slice));
}

/* Room for as many processors as Linux can be built for. */
typedef cpu_set_t processor_set[8192 / CPU_SETSIZE];

#define posix_sched_getaffinity_signature PID_SIGNATURE
BUILTIN_FUNCTION(posix, sched_getaffinity, "Return the set of processors that a process may run on.")
{
    processor_set allowed;
    OWNED PyObject *set = sched_getaffinity(args.pid, sizeof allowed, allowed) < 0 ? os_error() : PySet_New(NULL);
    for (size_t cpu = 0; set && cpu < 8 * sizeof allowed; cpu++) {
        OWNED PyObject *number = CPU_ISSET_S(cpu, sizeof allowed, allowed) ? PyLong_FromSize_t(cpu) : NULL;
        if (error_occurred() || (number && PySet_Add(set, number) < 0))
            return NULL;
    }
    return ref_take(&set);
}

#define posix_sched_setaffinity_signature(PARAM, MARK) PARAM(int, pid) PARAM(object, mask) MARK(/)
BUILTIN_FUNCTION(posix, sched_setaffinity, "Set the processors that a process may run on.")
{
    processor_set allowed = {0};
    OWNED PyObject *numbers = PySequence_Tuple(args.mask);
    for (Py_ssize_t i = 0; numbers && i < PyTuple_GET_SIZE(numbers); i++) {
        PyObject *number = PyTuple_GET_ITEM(numbers, i);
        if (!PyLong_Check(number))
            return PyErr_Format(PyExc_TypeError, "expected an iterator of ints, but iterator yielded %R",
                                Py_TYPE(number));
        int cpu = PyLong_AsInt(number);
        if (cpu < 0)
            return error_occurred() ? NULL : PyErr_Format(PyExc_ValueError, "negative CPU number");
        CPU_SET_S((size_t)cpu, sizeof allowed, allowed);
    }
    return numbers ? os_none(sched_setaffinity(args.pid, sizeof allowed, allowed)) : NULL;
}

/* Unlike other records, sched_param is made from its one field and not from a sequence. */
#undef sched_priority
#define sched_param_new_signature(PARAM, MARK) PARAM(object, (priority, sched_priority))
BUILTIN_NEW(sched_param, "The parameters of a scheduling policy.") { return record_new(type, "(O)", args.priority); }

BUILTIN_METHOD_NOARGS(sched_param, __reduce__, "Return what pickle needs.")
{
    return Py_BuildValue("(O(O))", Py_TYPE(self), PyTuple_GET_ITEM(self, 0));
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(posix, nice),
    BUILTIN_ROW(posix, getpriority),
    BUILTIN_ROW(posix, setpriority),
    BUILTIN_ROW(posix, sched_get_priority_max),
    BUILTIN_ROW(posix, sched_get_priority_min),
    BUILTIN_ROW(posix, sched_getscheduler),
    BUILTIN_ROW(posix, sched_yield),
    BUILTIN_ROW(posix, sched_getparam),
    BUILTIN_ROW(posix, sched_setparam),
    BUILTIN_ROW(posix, sched_setscheduler),
    BUILTIN_ROW(posix, sched_rr_get_interval),
    BUILTIN_ROW(posix, sched_getaffinity),
    BUILTIN_ROW(posix, sched_setaffinity),
    {0},
};

int posix_add_scheduling(PyObject *module)
{
    static PyMethodDef reduce = BUILTIN_ROW(sched_param, __reduce__);
    if (record_add_type(module, &schedule_type, "posix.sched_param", "sched_priority", 0, sched_param_doc) < 0)
        return -1;
    schedule_type->tp_new = sched_param_new;
    schedule_type->tp_vectorcall = sched_param_vectorcall;
    OWNED PyObject *method = PyDescr_NewMethod(schedule_type, &reduce);
    if (!method || PyDict_SetItem(schedule_type->tp_dict, NAME(__reduce__), method) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
