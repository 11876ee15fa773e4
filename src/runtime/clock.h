/* runtime/clock.h: times as 64-bit counts of nanoseconds, and their conversion from Python's numbers. */
#pragma once

#include "model/object.h"

#include <sys/time.h>
#include <time.h>

#define NS_PER_SECOND INT64_C(1000000000)
#define NS_PER_MILLISECOND INT64_C(1000000)

/* For a timeout or deadline: never. */
#define TIME_FOREVER INT64_C(-1)

/* Converts an int or float that counts `unit` nanoseconds, rounding away from zero as a timeout must. */
int time_from_object(PyObject *number, PyTime_t unit, PyTime_t *out);
/* Converts seconds over the whole range of time_t, rounding down. */
int timespec_from_object(PyObject *seconds, struct timespec *out);

PyTime_t time_now(clockid_t clock);
/* The monotonic time at which a timeout ends, and the time left until then (never negative). Both keep TIME_FOREVER. */
PyTime_t time_deadline(PyTime_t timeout);
PyTime_t time_left(PyTime_t deadline);

static inline PyTime_t time_from_timespec(struct timespec time) { return time.tv_sec * NS_PER_SECOND + time.tv_nsec; }
static inline double timeval_seconds(struct timeval time) { return (double)time.tv_sec + (double)time.tv_usec / 1e6; }
static inline double timespec_seconds(struct timespec time)
{
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

struct timespec time_to_timespec(PyTime_t time);
/* Rounds up. */
struct timeval time_to_timeval(PyTime_t time);
/* Rounds up, saturates, and gives -1 for a negative time, as poll() wants. */
int time_to_milliseconds(PyTime_t time);
