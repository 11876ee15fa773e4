/* modules/datetime/local.c: timestamps, and the system's time zone with its folds and gaps (PEP 495). */
#include "modules/datetime/civil.h"

#include <time.h>

int timestamp_read(PyObject *number, bool round_down, time_t *seconds, int *microseconds)
{
    int overflow;
    *microseconds = 0;
    if (PyFloat_Check(number)) {
        double whole, fraction = modf(PyFloat_AS_DOUBLE(number), &whole) * TICKS_PER_SECOND;
        if (isnan(whole))
            return error_format(PyExc_ValueError, "Invalid value NaN (not a number)");
        int64_t ticks = (int64_t)(round_down ? floor(fraction) : rint(fraction));
        overflow = !(whole >= -0x1p63 && whole < 0x1p63);
        *seconds = overflow ? 0 : (time_t)whole + int64_floor_divide(ticks, TICKS_PER_SECOND);
        *microseconds = (int)int64_modulo(ticks, TICKS_PER_SECOND);
    } else if (!round_down && !PyIndex_Check(number)) {
        return error_format(PyExc_TypeError, "argument must be int or float, not %T", number);
    } else if ((*seconds = PyLong_AsLongAndOverflow(number, &overflow)) == -1 && error_occurred()) {
        return -1;
    }
    return overflow ? error_format(PyExc_OverflowError, "timestamp out of range for platform time_t") : 0;
}

static int break_down(time_t timestamp, bool local, struct tm *parts)
{
    return (local ? localtime_r : gmtime_r)(&timestamp, parts) ? 0 : (PyErr_SetFromErrno(PyExc_OSError), -1);
}

int civil_from_timestamp(civil *out, time_t timestamp, bool local)
{
    struct tm parts;
    if (break_down(timestamp, local, &parts) < 0)
        return -1;
    /* There is no room for a leap second. */
    *out = (civil){parts.tm_year + 1900, parts.tm_mon + 1,         parts.tm_mday,  parts.tm_hour,
                   parts.tm_min,         Py_MIN(parts.tm_sec, 59), .zone = Py_None};
    return civil_check(out, CIVIL_DATE);
}

/* What a clock that shows this time would read if it counted from the epoch. */
static int64_t reading_of(const civil *self)
{
    return civil_ticks(self) / TICKS_PER_SECOND - (int64_t)EPOCH_ORDINAL * SECONDS_PER_DAY;
}

/* How far the local clock is ahead of UTC at the timestamp. */
static int offset_at(time_t timestamp, int64_t *offset)
{
    civil shown;
    if (civil_from_timestamp(&shown, timestamp, true) < 0)
        return -1;
    *offset = reading_of(&shown) - timestamp;
    return 0;
}

int civil_from_local_timestamp(civil *out, time_t timestamp)
{
    int64_t day_before, earlier;
    if (civil_from_timestamp(out, timestamp, true) < 0 || offset_at(timestamp - SECONDS_PER_DAY, &day_before) < 0)
        return -1;
    int64_t set_back = day_before - (reading_of(out) - timestamp);
    if (set_back > 0 && offset_at(timestamp - set_back, &earlier) < 0)
        return -1;
    out->fold = set_back > 0 && earlier == day_before;
    return 0;
}

int timestamp_of_local(const civil *self, time_t *timestamp)
{
    /* At most two offsets are in force around the time. An offset fits if it holds at the timestamp that it gives. */
    int64_t reading = reading_of(self), first, second, found;
    if (offset_at(reading, &first) < 0 || offset_at(reading - first, &second) < 0)
        return -1;
    bool first_fits = first == second;
    if (first_fits && offset_at(reading - first + (self->fold ? SECONDS_PER_DAY : -SECONDS_PER_DAY), &second) < 0)
        return -1;
    found = first;
    if (second != first && offset_at(reading - second, &found) < 0)
        return -1;
    int64_t in_gap = self->fold ? Py_MAX(first, second) : Py_MIN(first, second);
    *timestamp = reading - (found == second ? second : first_fits ? first : in_gap);
    return 0;
}

PyObject *timezone_local_at(time_t timestamp)
{
    struct tm parts;
    OWNED PyObject *offset =
        break_down(timestamp, true, &parts) < 0 ? NULL : delta_from_ticks(parts.tm_gmtoff * TICKS_PER_SECOND);
    OWNED PyObject *name = offset ? PyUnicode_DecodeLocale(parts.tm_zone, "surrogateescape") : NULL;
    return name ? timezone_make(offset, name) : NULL;
}
