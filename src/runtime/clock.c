/* runtime/clock.c: reading clocks and converting times. */
#include "runtime/clock.h"

static int refuse_nan(double value)
{
    if (!isnan(value))
        return 0;
    PyErr_SetString(PyExc_ValueError, "Invalid value NaN (not a number)");
    return -1;
}

static int out_of_range(const char *message)
{
    PyErr_SetString(PyExc_OverflowError, message);
    return -1;
}

int time_from_object(PyObject *number, PyTime_t unit, PyTime_t *out)
{
    if (PyFloat_Check(number)) {
        double value = PyFloat_AS_DOUBLE(number) * (double)unit;
        if (refuse_nan(value) < 0)
            return -1;
        value = value < 0 ? floor(value) : ceil(value);
        if (value < -0x1p63 || value >= 0x1p63)
            return out_of_range("timestamp out of range for platform time_t");
        *out = (PyTime_t)value;
        return 0;
    }
    if (!PyIndex_Check(number)) {
        PyErr_Format(PyExc_TypeError, "'%T' object cannot be interpreted as an integer or float", number);
        return -1;
    }
    int overflow;
    long whole = PyLong_AsLongAndOverflow(number, &overflow);
    if (whole == -1 && error_occurred())
        return -1;
    if (overflow || __builtin_mul_overflow(whole, unit, out))
        return out_of_range("timestamp too large to convert to C PyTime_t");
    return 0;
}

int timespec_from_object(PyObject *seconds, struct timespec *out)
{
    int overflow = 0;
    if (PyFloat_Check(seconds)) {
        double whole, nanoseconds = floor(modf(PyFloat_AS_DOUBLE(seconds), &whole) * 1e9);
        if (refuse_nan(whole) < 0)
            return -1;
        if (nanoseconds < 0) {
            nanoseconds += 1e9;
            whole -= 1;
        }
        overflow = whole < -0x1p63 || whole >= 0x1p63;
        if (!overflow)
            *out = (struct timespec){(time_t)whole, (long)nanoseconds};
    } else {
        *out = (struct timespec){PyLong_AsLongAndOverflow(seconds, &overflow), 0};
        if (out->tv_sec == -1 && error_occurred())
            return -1;
    }
    return overflow ? out_of_range("timestamp out of range for platform time_t") : 0;
}

PyTime_t time_now(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return time_from_timespec(now);
}

PyTime_t time_deadline(PyTime_t timeout)
{
    PyTime_t deadline;
    if (timeout < 0)
        return TIME_FOREVER;
    return __builtin_add_overflow(time_now(CLOCK_MONOTONIC), timeout, &deadline) ? PyTime_MAX : deadline;
}

PyTime_t time_left(PyTime_t deadline)
{
    if (deadline < 0)
        return TIME_FOREVER;
    PyTime_t left = deadline - time_now(CLOCK_MONOTONIC);
    return left < 0 ? 0 : left;
}

struct timespec time_to_timespec(PyTime_t time)
{
    PyTime_t rest = time % NS_PER_SECOND;
    return (struct timespec){time / NS_PER_SECOND - (rest < 0), rest < 0 ? rest + NS_PER_SECOND : rest};
}

struct timeval time_to_timeval(PyTime_t time)
{
    struct timespec exact = time_to_timespec(time);
    long microseconds = (exact.tv_nsec + 999) / 1000;
    return (struct timeval){exact.tv_sec + microseconds / 1000000, microseconds % 1000000};
}

int time_to_milliseconds(PyTime_t time)
{
    if (time < 0)
        return -1;
    PyTime_t milliseconds = time / NS_PER_MILLISECOND + (time % NS_PER_MILLISECOND != 0);
    return (int)Py_MIN(milliseconds, INT_MAX);
}

double PyTime_AsSecondsDouble(PyTime_t time)
{
    PyTime_t seconds = time / NS_PER_SECOND;
    return time % NS_PER_SECOND ? (double)time / 1e9 : (double)seconds;
}

#define CLOCK_READER(name, clock) \
    int name(PyTime_t *out)       \
    {                             \
        *out = time_now(clock);   \
        return 0;                 \
    }
CLOCK_READER(PyTime_Time, CLOCK_REALTIME)
CLOCK_READER(PyTime_TimeRaw, CLOCK_REALTIME)
CLOCK_READER(PyTime_Monotonic, CLOCK_MONOTONIC)
CLOCK_READER(PyTime_MonotonicRaw, CLOCK_MONOTONIC)
CLOCK_READER(PyTime_PerfCounter, CLOCK_MONOTONIC)
CLOCK_READER(PyTime_PerfCounterRaw, CLOCK_MONOTONIC)
