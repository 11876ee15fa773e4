/* modules/time.c: clocks, sleeping and calendar time. */
#include "modules/define.h"
#include "runtime/clock.h"
#include "runtime/os.h"
#include "runtime/runtime.h"
#include "types/exception/exception.h"
#include "types/namespace.h"

static PyTypeObject *calendar_type;

static PyObject *seconds_on(clockid_t clock) { return PyFloat_FromDouble(PyTime_AsSecondsDouble(time_now(clock))); }

#define CLOCK_FUNCTIONS(name, clock, what)                                                            \
    BUILTIN_FUNCTION_NOARGS(time, name, "Return " what ", in seconds.") { return seconds_on(clock); } \
    BUILTIN_FUNCTION_NOARGS(time, name##_ns, "Return " what ", in nanoseconds.")                      \
    {                                                                                                 \
        return PyLong_FromLong(time_now(clock));                                                      \
    }
CLOCK_FUNCTIONS(time, CLOCK_REALTIME, "the time since the epoch")
CLOCK_FUNCTIONS(monotonic, CLOCK_MONOTONIC, "the reading of a clock that never goes back")
CLOCK_FUNCTIONS(perf_counter, CLOCK_MONOTONIC, "the reading of the finest clock for measuring durations")
CLOCK_FUNCTIONS(process_time, CLOCK_PROCESS_CPUTIME_ID, "the processor time of this process")
CLOCK_FUNCTIONS(thread_time, CLOCK_THREAD_CPUTIME_ID, "the processor time of this thread")

#define time_get_clock_info_signature(PARAM, MARK) PARAM(utf8, name) MARK(/)
BUILTIN_FUNCTION(time, get_clock_info, "Describe one of this module's clocks.")
{
    static const struct {
        const char *name;
        int_constant clock;
    } clocks[] = {{"time", CONSTANT(CLOCK_REALTIME)},
                  {"monotonic", CONSTANT(CLOCK_MONOTONIC)},
                  {"perf_counter", CONSTANT(CLOCK_MONOTONIC)},
                  {"process_time", CONSTANT(CLOCK_PROCESS_CPUTIME_ID)},
                  {"thread_time", CONSTANT(CLOCK_THREAD_CPUTIME_ID)}};
    for (size_t i = 0; i < COUNT_OF(clocks); i++) {
        struct timespec resolution;
        if (strcmp(args.name, clocks[i].name) != 0)
            continue;
        if (clock_getres((clockid_t)clocks[i].clock.value, &resolution) < 0)
            return os_error();
        bool adjustable = clocks[i].clock.value == CLOCK_REALTIME;
        OWNED PyObject *fields = Py_BuildValue(
            "{sN sp sp sd}", "implementation", PyUnicode_FromFormat("clock_gettime(%s)", clocks[i].clock.name),
            "monotonic", !adjustable, "adjustable", adjustable, "resolution", timespec_seconds(resolution));
        return fields ? _PyNamespace_New(fields) : NULL;
    }
    return PyErr_Format(PyExc_ValueError, "unknown clock");
}

#define CLOCK_SIGNATURE(PARAM, MARK) PARAM(int, clk_id) MARK(/)

#define time_clock_gettime_signature CLOCK_SIGNATURE
BUILTIN_FUNCTION(time, clock_gettime, "Read a system clock, in seconds.")
{
    struct timespec now;
    return clock_gettime(args.clk_id, &now) < 0 ? os_error() : PyFloat_FromDouble(timespec_seconds(now));
}

#define time_clock_gettime_ns_signature CLOCK_SIGNATURE
BUILTIN_FUNCTION(time, clock_gettime_ns, "Read a system clock, in nanoseconds.")
{
    struct timespec now;
    return clock_gettime(args.clk_id, &now) < 0 ? os_error() : PyLong_FromLong(time_from_timespec(now));
}

#define time_clock_getres_signature CLOCK_SIGNATURE
BUILTIN_FUNCTION(time, clock_getres, "Return the resolution of a system clock, in seconds.")
{
    struct timespec resolution;
    return clock_getres(args.clk_id, &resolution) < 0 ? os_error() : PyFloat_FromDouble(timespec_seconds(resolution));
}

#define time_clock_settime_signature(PARAM, MARK) PARAM(int, clk_id) PARAM(object, time) MARK(/)
BUILTIN_FUNCTION(time, clock_settime, "Set a system clock, in seconds.")
{
    struct timespec now;
    return timespec_from_object(args.time, &now) < 0 ? NULL : os_none(clock_settime(args.clk_id, &now));
}

#define time_clock_settime_ns_signature(PARAM, MARK) PARAM(int, clk_id) PARAM(long, time) MARK(/)
BUILTIN_FUNCTION(time, clock_settime_ns, "Set a system clock, in nanoseconds.")
{
    struct timespec now = time_to_timespec(args.time);
    return os_none(clock_settime(args.clk_id, &now));
}

BUILTIN_FUNCTION_O(time, pthread_getcpuclockid, thread_id, "Return the clock that counts a thread's processor time.")
{
    unsigned long thread = PyLong_AsUnsignedLongMask(thread_id);
    clockid_t clock;
    int error = error_occurred() ? EINVAL : pthread_getcpuclockid(thread, &clock);
    return error ? os_error_code(error) : PyLong_FromLong(clock);
}

BUILTIN_FUNCTION_O(time, sleep, seconds, "Wait for the given number of seconds.")
{
    PyTime_t duration;
    if (AUDIT("time.sleep", "O", seconds) < 0 || time_from_object(seconds, NS_PER_SECOND, &duration) < 0)
        return NULL;
    if (duration < 0)
        return PyErr_Format(PyExc_ValueError, "sleep length must be non-negative");
    struct timespec until = time_to_timespec(time_deadline(duration));
    if (PyErr_CheckSignals() < 0) /* one that came since the last poll would not end the sleep */
        return NULL;
    return os_none(WAITING((errno = clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL)) ? -1 : 0));
}

/* Calendar time. */

static int break_down(PyObject *seconds, struct tm *(*convert)(const time_t *, struct tm *), struct tm *out)
{
    struct timespec when;
    if (!seconds || seconds == Py_None)
        clock_gettime(CLOCK_REALTIME, &when);
    else if (timespec_from_object(seconds, &when) < 0)
        return -1;
    return convert(&when.tv_sec, out) ? 0 : (os_error(), -1);
}

static PyObject *calendar_of(PyObject *seconds, struct tm *(*convert)(const time_t *, struct tm *))
{
    struct tm tm;
    if (break_down(seconds, convert, &tm) < 0)
        return NULL;
    return record_new(calendar_type, "(liiiiiiiiNl)", tm.tm_year + 1900L, tm.tm_mon + 1, tm.tm_mday, tm.tm_hour,
                      tm.tm_min, tm.tm_sec, (tm.tm_wday + 6) % 7, tm.tm_yday + 1, tm.tm_isdst,
                      PyUnicode_DecodeLocale(tm.tm_zone, "surrogateescape"), tm.tm_gmtoff);
}

#define SECONDS_SIGNATURE(PARAM, MARK) PARAM(object, seconds, None) MARK(/)
#define time_gmtime_signature SECONDS_SIGNATURE
BUILTIN_FUNCTION(time, gmtime, "Break a time, by default now, into its fields in UTC.")
{
    return calendar_of(args.seconds, gmtime_r);
}
#define time_localtime_signature SECONDS_SIGNATURE
BUILTIN_FUNCTION(time, localtime, "Break a time, by default now, into its fields in the local zone.")
{
    return calendar_of(args.seconds, localtime_r);
}

static int read_fields(PyObject *fields, const char *format, struct tm *tm)
{
    *tm = (struct tm){0};
    if (!PyTuple_Check(fields))
        return error_format(PyExc_TypeError, "Tuple or struct_time argument required");
    if (!PyArg_ParseTuple(fields, format, &tm->tm_year, &tm->tm_mon, &tm->tm_mday, &tm->tm_hour, &tm->tm_min,
                          &tm->tm_sec, &tm->tm_wday, &tm->tm_yday, &tm->tm_isdst))
        return -1;
    if (__builtin_sub_overflow(tm->tm_year, 1900, &tm->tm_year))
        return error_format(PyExc_OverflowError, "year out of range");
    tm->tm_mon--;
    tm->tm_yday--;
    tm->tm_wday = (tm->tm_wday + 1) % 7;
    if (!Py_IS_TYPE(fields, calendar_type))
        return 0;
    PyObject *zone = PyStructSequence_GetItem(fields, 9), *offset = PyStructSequence_GetItem(fields, 10);
    if (zone != Py_None && !(tm->tm_zone = PyUnicode_AsUTF8(zone)))
        return -1;
    tm->tm_gmtoff = offset == Py_None ? 0 : PyLong_AsLong(offset);
    return error_occurred() ? -1 : 0;
}

/* The fields to be shown: those given, where a zero stands for the least value, or else those of this moment. */
static int fields_to_show(PyObject *fields, const char *format, struct tm *tm)
{
    if (!fields)
        return break_down(NULL, localtime_r, tm);
    if (read_fields(fields, format, tm) < 0)
        return -1;
    tm->tm_mon += tm->tm_mon == -1;
    tm->tm_mday += tm->tm_mday == 0;
    tm->tm_yday += tm->tm_yday == -1;
    tm->tm_isdst = Py_MAX(-1, Py_MIN(tm->tm_isdst, 1));
    const char *wrong = (unsigned)tm->tm_mon > 11          ? "month"
                        : (unsigned)(tm->tm_mday - 1) > 30 ? "day of month"
                        : (unsigned)tm->tm_hour > 23       ? "hour"
                        : (unsigned)tm->tm_min > 59        ? "minute"
                        : (unsigned)tm->tm_sec > 61        ? "seconds"
                        : tm->tm_wday < 0                  ? "day of week"
                        : (unsigned)tm->tm_yday > 365      ? "day of year"
                                                           : NULL;
    return wrong ? error_format(PyExc_ValueError, "%s out of range", wrong) : 0;
}

static PyObject *classic_text(const struct tm *tm)
{
    return PyUnicode_FromFormat("%.3s %.3s%3d %.2d:%.2d:%.2d %ld", &"SunMonTueWedThuFriSat"[3 * tm->tm_wday],
                                &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * tm->tm_mon], tm -> tm_mday, tm -> tm_hour,
                                tm -> tm_min, tm -> tm_sec, tm -> tm_year + 1900L);
}

#define time_asctime_signature(PARAM, MARK) PARAM(object, fields, ABSENT) MARK(/)
BUILTIN_FUNCTION(time, asctime, "Write the fields of a time as in 'Sat Jun  6 16:26:11 1998'.")
{
    struct tm tm;
    return fields_to_show(args.fields, "iiiiiiiii;asctime(): illegal time tuple argument", &tm) < 0 ? NULL
                                                                                                    : classic_text(&tm);
}

#define time_ctime_signature SECONDS_SIGNATURE
BUILTIN_FUNCTION(time, ctime, "Write a time in the local zone as in 'Sat Jun  6 16:26:11 1998'.")
{
    struct tm tm;
    return break_down(args.seconds, localtime_r, &tm) < 0 ? NULL : classic_text(&tm);
}

BUILTIN_FUNCTION_O(time, mktime, fields, "Turn the fields of a local time into seconds since the epoch.")
{
    struct tm tm;
    if (read_fields(fields, "iiiiiiiii;mktime(): illegal time tuple argument", &tm) < 0)
        return NULL;
    tm.tm_wday = -1; /* stays so only if mktime fails, since -1 is also a time */
    time_t seconds = mktime(&tm);
    return tm.tm_wday < 0 ? PyErr_Format(PyExc_OverflowError, "mktime argument out of range")
                          : PyFloat_FromDouble((double)seconds);
}

/* Expands a run of ASCII. An empty result looks like lack of room, so the room stops growing at some point. */
static int expand_run(PyUnicodeWriter *out, PyObject *format, Py_ssize_t start, Py_ssize_t end, const struct tm *tm)
{
    OWNED PyObject *run = PyUnicode_Substring(format, start, end);
    for (size_t room = 256; run; room *= 4) {
        OWNED PyObject *buffer = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)room);
        if (!buffer)
            break;
        if (strftime(PyBytes_AS_STRING(buffer), room, PyUnicode_DATA(run), tm)) {
            OWNED PyObject *text = PyUnicode_DecodeLocale(PyBytes_AS_STRING(buffer), "surrogateescape");
            return text ? PyUnicodeWriter_WriteStr(out, text) : -1;
        }
        if (room >= 256 * (size_t)(end - start))
            return 0;
    }
    return -1;
}

#define time_strftime_signature(PARAM, MARK) PARAM(str, format) PARAM(object, fields, ABSENT) MARK(/)
BUILTIN_FUNCTION(time, strftime, "Write the fields of a time as the format's % directives say.")
{
    struct tm tm;
    if (fields_to_show(args.fields, "iiiiiiiii;strftime(): illegal time tuple argument", &tm) < 0)
        return NULL;
    PyUnicodeWriter *out = PyUnicodeWriter_Create(0);
    for (Py_ssize_t at = 0, length = PyUnicode_GET_LENGTH(args.format); out && at < length;) {
        Py_ssize_t start = at;
        while (at < length && PyUnicode_READ_CHAR(args.format, at) - 1 < 0x7f)
            at++;
        if ((at > start ? expand_run(out, args.format, start, at, &tm)
                        : PyUnicodeWriter_WriteChar(out, PyUnicode_READ_CHAR(args.format, at++))) < 0) {
            PyUnicodeWriter_Discard(out);
            return NULL;
        }
    }
    return out ? PyUnicodeWriter_Finish(out) : NULL;
}

BUILTIN_FUNCTION_RAW(time, strptime, "string, format='%a %b %d %H:%M:%S %Y', /", "Read the fields of a time from text.")
{
    OWNED PyObject *parse = PyImport_ImportModuleAttrString("_strptime", "_strptime_time");
    return parse ? PyObject_Vectorcall(parse, argv, (size_t)argc, kwnames) : NULL;
}

/* Summer time is whichever of January and July is further ahead. */
static int add_zone(PyObject *module)
{
    const time_t year = (365 * 24 + 6) * 3600L, january = time(NULL) / year * year, july = january + year / 2;
    struct tm winter = {.tm_zone = ""}, summer = winter;
    localtime_r(&january, &winter);
    localtime_r(&july, &summer);
    const struct tm *standard = summer.tm_gmtoff < winter.tm_gmtoff ? &summer : &winter,
                    *ahead = standard == &winter ? &summer : &winter;
    const int_constant zone[] = {{"timezone", -standard->tm_gmtoff},
                                 {"altzone", -ahead->tm_gmtoff},
                                 {"daylight", standard->tm_gmtoff != ahead->tm_gmtoff}};
    if (module_add_constants(module, zone) < 0)
        return -1;
    return PyModule_Add(module, "tzname",
                        Py_BuildValue("(NN)", PyUnicode_DecodeLocale(standard->tm_zone, "surrogateescape"),
                                      PyUnicode_DecodeLocale(ahead->tm_zone, "surrogateescape")));
}

BUILTIN_FUNCTION_NOARGS(time, tzset, "Take the local zone from the variable TZ again.")
{
    tzset();
    return add_zone(self) < 0 ? NULL : Py_None;
}

/* Extensions that fake the time, such as time-machine, put their own C functions in place of those that read the
 * clock, and call the originals. So these are called as CPython's are. */
#define TAKING_ONE(name)                                                   \
    static PyObject *name##_taking_one(PyObject *self, PyObject *argument) \
    {                                                                      \
        return builtin_time_##name##_entry(self, &argument, 1, NULL);      \
    }
#define TAKING_TUPLE(name)                                                                             \
    static PyObject *name##_taking_tuple(PyObject *self, PyObject *arguments)                          \
    {                                                                                                  \
        return builtin_time_##name##_entry(self, _PyTuple_ITEMS(arguments), Py_SIZE(arguments), NULL); \
    }
TAKING_ONE(clock_gettime)
TAKING_ONE(clock_gettime_ns)
TAKING_TUPLE(gmtime)
TAKING_TUPLE(localtime)
TAKING_TUPLE(strftime)

static PyMethodDef functions[] = {
    BUILTIN_ROW(time, time),
    BUILTIN_ROW(time, time_ns),
    BUILTIN_ROW(time, monotonic),
    BUILTIN_ROW(time, monotonic_ns),
    BUILTIN_ROW(time, perf_counter),
    BUILTIN_ROW(time, perf_counter_ns),
    BUILTIN_ROW(time, process_time),
    BUILTIN_ROW(time, process_time_ns),
    BUILTIN_ROW(time, thread_time),
    BUILTIN_ROW(time, thread_time_ns),
    BUILTIN_ROW(time, get_clock_info),
    {"clock_gettime", clock_gettime_taking_one, METH_O, builtin_time_clock_gettime_doc},
    {"clock_gettime_ns", clock_gettime_ns_taking_one, METH_O, builtin_time_clock_gettime_ns_doc},
    BUILTIN_ROW(time, clock_getres),
    BUILTIN_ROW(time, clock_settime),
    BUILTIN_ROW(time, clock_settime_ns),
    BUILTIN_ROW(time, pthread_getcpuclockid),
    BUILTIN_ROW(time, sleep),
    {"gmtime", gmtime_taking_tuple, METH_VARARGS, builtin_time_gmtime_doc},
    {"localtime", localtime_taking_tuple, METH_VARARGS, builtin_time_localtime_doc},
    BUILTIN_ROW(time, asctime),
    BUILTIN_ROW(time, ctime),
    BUILTIN_ROW(time, mktime),
    {"strftime", strftime_taking_tuple, METH_VARARGS, builtin_time_strftime_doc},
    BUILTIN_ROW(time, strptime),
    BUILTIN_ROW(time, tzset),
    {0},
};

static int time_exec(PyObject *module)
{
    static const int_constant constants[] = {
        CONSTANT(CLOCK_REALTIME),
        CONSTANT(CLOCK_MONOTONIC),
        CONSTANT(CLOCK_MONOTONIC_RAW),
        CONSTANT(CLOCK_PROCESS_CPUTIME_ID),
        CONSTANT(CLOCK_THREAD_CPUTIME_ID),
        CONSTANT(CLOCK_BOOTTIME),
        CONSTANT(CLOCK_TAI),
        {"_STRUCT_TM_ITEMS", 11},
    };
    if (module_add_constants(module, constants) < 0 || add_zone(module) < 0)
        return -1;
    return record_add_type(module, &calendar_type, "time.struct_time",
                           "tm_year tm_mon tm_mday tm_hour tm_min tm_sec tm_wday tm_yday tm_isdst tm_zone tm_gmtoff", 2,
                           "A time broken into its fields.");
}

DEFINE_MODULE(time, "Clocks, sleeping and calendar time.", functions, time_exec);
