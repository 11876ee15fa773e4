/* modules/datetime/civil.h: the one unpacked form of dates, times and datetimes, and what the module's files share.
 *
 * Arithmetic is done on ticks, which are microseconds. A point in time counts them from the start of day 0, the day
 * before 1 January of year 1.
 */
#pragma once

#include "datetime.h"
#include "model/quiet.h"
#include "model/signature.h"
#include "types/exception/exception.h"
#include "types/int/int.h"
#include "types/str/str.h"

enum { LAST_YEAR = 9999, LAST_ORDINAL = 3652059, EPOCH_ORDINAL = 719163, SECONDS_PER_DAY = 86400 };
#define TICKS_PER_SECOND INT64_C(1000000)
#define TICKS_PER_DAY (SECONDS_PER_DAY * TICKS_PER_SECOND)

extern PyTypeObject date_type, time_type, datetime_type, delta_type, tzinfo_type, timezone_type;

/* Which fields an object has. */
typedef enum { CIVIL_DATE = 1, CIVIL_TIME = 2, CIVIL_DATETIME = CIVIL_DATE | CIVIL_TIME } civil_kind;

typedef struct {
    int year, month, day, hour, minute, second, microsecond, fold;
    PyObject *zone; /* borrowed; None if naive */
} civil;

/* With years that start in March, the leap day comes last, and every five months take 153 days. The count starts
 * 400 years early so that nothing is negative. */
enum { DAYS_PER_400_YEARS = 146097, ORDINAL_BIAS = DAYS_PER_400_YEARS + 305 };

ALWAYS_INLINE int ordinal_of_date(int year, int month, int day)
{
    unsigned years = year + 400 - (month < 3), months = month < 3 ? month + 9 : month - 3;
    return (int)(years * 365 + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5) + day - 1 - ORDINAL_BIAS;
}

/* Midnight, and naive. */
ALWAYS_INLINE civil civil_from_ordinal(int ordinal)
{
    uint64_t quarters = 4 * ((int64_t)ordinal + ORDINAL_BIAS) + 3;
    unsigned centuries = quarters / DAYS_PER_400_YEARS, within = quarters % DAYS_PER_400_YEARS | 3;
    unsigned day_of_year = within % 1461 / 4, months = (5 * day_of_year + 2) / 153;
    return (civil){(int)(100 * centuries + within / 1461 - 400 + (months >= 10)),
                   (int)(months >= 10 ? months - 9 : months + 3), (int)(day_of_year - (153 * months + 2) / 5 + 1),
                   .zone = Py_None};
}

/* Raises OverflowError outside the years 1 to 9999. */
ALWAYS_INLINE int civil_from_ticks(civil *out, __int128 ticks, PyObject *zone)
{
    if (UNLIKELY(ticks < TICKS_PER_DAY || ticks >= (LAST_ORDINAL + 1) * TICKS_PER_DAY))
        return error_format(PyExc_OverflowError, "date value out of range"), -1;
    unsigned seconds = (uint64_t)ticks / TICKS_PER_SECOND % SECONDS_PER_DAY;
    *out = civil_from_ordinal((int)((uint64_t)ticks / TICKS_PER_DAY));
    out->hour = (int)(seconds / 3600);
    out->minute = (int)(seconds / 60 % 60);
    out->second = (int)(seconds % 60);
    out->microsecond = (int)((uint64_t)ticks % TICKS_PER_SECOND);
    out->zone = zone;
    return 0;
}

ALWAYS_INLINE int64_t civil_ticks(const civil *self)
{
    int64_t days = self->month ? ordinal_of_date(self->year, self->month, self->day) : 0;
    return (((days * 24 + self->hour) * 60 + self->minute) * 60 + self->second) * TICKS_PER_SECOND + self->microsecond;
}

/* calendar.c */

int days_in_month(int year, int month);
int weekday_of_ordinal(int ordinal); /* Monday is 0 */
/* Raises ValueError for a week or weekday that the year does not have. */
int civil_from_iso_week(civil *out, int year, int week, int weekday);
/* Returns the ISO year, and sets the week, counted from 1. */
int iso_week_of(const civil *date, int *week);
int civil_check(const civil *self, civil_kind kind);

/* local.c: the system's time zone. A timestamp counts seconds from the epoch. */

int timestamp_read(PyObject *number, bool round_down, time_t *seconds, int *microseconds);
int civil_from_timestamp(civil *out, time_t timestamp, bool local);
/* The same in local time, with `fold` set if the clock has shown that time before. */
int civil_from_local_timestamp(civil *out, time_t timestamp);
int timestamp_of_local(const civil *self, time_t *timestamp);
/* A timezone with the offset and name in force at the timestamp. */
PyObject *timezone_local_at(time_t timestamp);

/* delta.c */

ALWAYS_INLINE bool is_delta(PyObject *object) { return PyObject_TypeCheck(object, &delta_type); }

ALWAYS_INLINE __int128 delta_ticks(PyObject *self)
{
    const PyDateTime_Delta *delta = (PyDateTime_Delta *)self;
    return (__int128)delta->days * TICKS_PER_DAY + delta->seconds * TICKS_PER_SECOND + delta->microseconds;
}

PyObject *delta_of_type(PyTypeObject *type, __int128 ticks);
ALWAYS_INLINE PyObject *delta_from_ticks(__int128 ticks) { return delta_of_type(&delta_type, ticks); }

/* zone.c */

extern PyObject *const timezone_utc;
#define NO_OFFSET INT64_MIN

#define ZONE_NAME_DOC "Return the zone's name at that time."
#define ZONE_OFFSET_DOC "Return how far the zone is ahead of UTC at that time."
#define ZONE_DST_DOC "Return the part of the offset that is daylight saving."
#define ZONE_FROMUTC_DOC "Convert a datetime that is in this zone but shows UTC."

int zone_check(PyObject *zone);
/* For fromutc(): the moment must be a datetime in this very zone. */
int zone_check_own_datetime(PyObject *zone, PyObject *moment);
PyObject *timezone_make(PyObject *offset, PyObject *name);
/* zone.utcoffset(moment) or zone.dst(moment), checked; None if the zone is None. */
PyObject *zone_ask_offset(PyObject *zone, PyObject *method, PyObject *moment);
/* The same in ticks, or NO_OFFSET for None. */
int zone_ask_ticks(PyObject *zone, PyObject *method, PyObject *moment, int64_t *ticks);
PyObject *zone_ask_name(PyObject *zone, PyObject *moment);

/* objects.c */

ALWAYS_INLINE bool is_datetime(PyObject *object) { return PyObject_TypeCheck(object, &datetime_type); }
civil civil_of(PyObject *self, civil_kind kind);
/* Checks the fields, and makes an instance without calling the class. */
PyObject *civil_instance(PyTypeObject *type, civil_kind kind, const civil *value);
/* The same, but a subclass is called. */
PyObject *civil_construct(void *class, civil_kind kind, const civil *value);
/* self + ticks, of the same class. */
PyObject *datetime_shifted(PyObject *self, __int128 ticks);
PyObject *date_from_timestamp(PyObject *class, PyObject *timestamp);
PyObject *datetime_from_timestamp_call(PyObject *class, PyObject *args, PyObject *kwargs);

/* module.c */

PyObject *iso_date_new(int year, int week, int weekday);

/* text.c */

/* Adds "+HH:MM", with seconds and microseconds if there are any. */
void text_add_offset(text_builder *out, int64_t ticks, const char *colon);
/* `timespec` says how much of a time to show. */
PyObject *civil_to_iso(const civil *value, civil_kind kind, Py_UCS4 separator, const char *timespec, int64_t offset);
PyObject *civil_from_iso(PyObject *class, civil_kind kind, PyObject *text);
PyObject *civil_repr(const civil *value, civil_kind kind, const char *name);
PyObject *civil_ctime(const civil *value);
/* `moment` is what the zone's methods are given. */
PyObject *civil_strftime(const civil *value, PyObject *format, PyObject *time_tuple, PyObject *moment);
