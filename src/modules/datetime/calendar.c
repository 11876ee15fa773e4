/* modules/datetime/calendar.c: the Gregorian and ISO calendars. */
#include "modules/datetime/civil.h"

int days_in_month(int year, int month)
{
    if (month == 2)
        return 28 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
    return 30 + (month + month / 8) % 2;
}

int weekday_of_ordinal(int ordinal) { return (int)int64_modulo(ordinal - 1, 7); }

/* The first ISO week is the one that holds 4 January. */
static int first_monday(int iso_year)
{
    int ordinal = ordinal_of_date(iso_year, 1, 4);
    return ordinal - weekday_of_ordinal(ordinal);
}

static int check_field(const char *name, int value, int least, int most)
{
    return LIKELY(value >= least && value <= most)
               ? 0
               : error_format(PyExc_ValueError, "%s must be in %d..%d, not %d", name, least, most, value);
}

int civil_from_iso_week(civil *out, int year, int week, int weekday)
{
    if (check_field("year", year, 1, LAST_YEAR) < 0)
        return -1;
    if (week < 1 || week > (first_monday(year + 1) - first_monday(year)) / 7)
        return error_format(PyExc_ValueError, "Invalid week: %d", week);
    if (weekday < 1 || weekday > 7)
        return error_format(PyExc_ValueError, "Invalid weekday: %d (range is [1, 7])", weekday);
    *out = civil_from_ordinal(first_monday(year) + 7 * (week - 1) + weekday - 1);
    return 0;
}

int iso_week_of(const civil *date, int *week)
{
    int ordinal = ordinal_of_date(date->year, date->month, date->day), year = date->year + 1;
    while (ordinal < first_monday(year))
        year--;
    *week = (ordinal - first_monday(year)) / 7 + 1;
    return year;
}

int civil_check(const civil *self, civil_kind kind)
{
    if (kind & CIVIL_DATE) {
        if (check_field("year", self->year, 1, LAST_YEAR) < 0 || check_field("month", self->month, 1, 12) < 0)
            return -1;
        int last = days_in_month(self->year, self->month);
        if (self->day < 1 || self->day > last)
            return error_format(PyExc_ValueError, "day %i must be in range 1..%d for month %i in year %i", self->day,
                                last, self->month, self->year);
    }
    if (!(kind & CIVIL_TIME))
        return 0;
    if (check_field("hour", self->hour, 0, 23) < 0 || check_field("minute", self->minute, 0, 59) < 0 ||
        check_field("second", self->second, 0, 59) < 0 || check_field("microsecond", self->microsecond, 0, 999999) < 0)
        return -1;
    return self->fold & ~1 ? error_format(PyExc_ValueError, "fold must be either 0 or 1, not %i", self->fold)
                           : zone_check(self->zone);
}
