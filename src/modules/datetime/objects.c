/* modules/datetime/objects.c: the types date, time and datetime.
 *
 * A method that several of them have is written once, on the unpacked form, and asks its receiver what kind it is.
 */
#include "modules/datetime/civil.h"
#include "modules/define.h"
#include "types/float/float.h"
#include "types/tuple.h"

#include <time.h>

/* Storage. The three layouts differ in which of the date's and the time's bytes their data holds. */

ALWAYS_INLINE civil_kind kind_of_type(PyTypeObject *type)
{
    if (type == &datetime_type || type == &date_type || type == &time_type)
        return (type != &time_type) * CIVIL_DATE | (type != &date_type) * CIVIL_TIME;
    return PyType_IsSubtype(type, &datetime_type)
               ? CIVIL_DATETIME
               : PyType_IsSubtype(type, &date_type) * CIVIL_DATE | PyType_IsSubtype(type, &time_type) * CIVIL_TIME;
}

/* Zero for an object of any other type. */
ALWAYS_INLINE civil_kind kind_of(PyObject *object) { return kind_of_type(Py_TYPE(object)); }
ALWAYS_INLINE PyTypeObject *type_for(civil_kind kind)
{
    return kind == CIVIL_DATE ? &date_type : kind == CIVIL_TIME ? &time_type : &datetime_type;
}
ALWAYS_INLINE unsigned char *data_of(PyObject *self) { return (unsigned char *)self + offsetof(PyDateTime_Date, data); }

ALWAYS_INLINE int data_size(civil_kind kind)
{
    return (kind & CIVIL_DATE ? _PyDateTime_DATE_DATASIZE : 0) + (kind & CIVIL_TIME ? _PyDateTime_TIME_DATASIZE : 0);
}

ALWAYS_INLINE PyObject **zone_place(PyObject *self, civil_kind kind)
{
    return (PyObject **)((char *)self + (kind == CIVIL_TIME ? offsetof(PyDateTime_Time, tzinfo)
                                                            : offsetof(PyDateTime_DateTime, tzinfo)));
}

ALWAYS_INLINE PyObject *zone_of(PyObject *self, civil_kind kind)
{
    return _PyDateTime_HAS_TZINFO(self) ? *zone_place(self, kind) : Py_None;
}

/* What the methods of an object's zone are given. */
ALWAYS_INLINE PyObject *moment_for(PyObject *self, civil_kind kind) { return kind == CIVIL_DATETIME ? self : Py_None; }

ALWAYS_INLINE civil unpack(PyObject *self, civil_kind kind)
{
    const unsigned char *data = data_of(self), *clock = data + data_size(kind & CIVIL_DATE);
    civil value = {.zone = Py_None};
    if (kind & CIVIL_DATE)
        value = (civil){_PyDateTime_Number(data, 2), data[2], data[3], .zone = Py_None};
    if (kind & CIVIL_TIME)
        value = (civil){
            value.year, value.month,        value.day, clock[0], clock[1], clock[2], _PyDateTime_Number(clock + 3, 3),
            clock[6],   zone_of(self, kind)};
    return value;
}

civil civil_of(PyObject *self, civil_kind kind) { return unpack(self, kind); }

/* The caller fills in the data. */
ALWAYS_INLINE PyObject *allocate(PyTypeObject *type, civil_kind kind, int fold, PyObject *zone)
{
    PyObject *self = type == type_for(kind) ? object_alloc(type, type->tp_basicsize) : type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    ((PyDateTime_Date *)self)->hashcode = -1;
    _PyDateTime_HAS_TZINFO(self) = kind & CIVIL_TIME && zone != Py_None;
    if (kind & CIVIL_TIME) {
        data_of(self)[data_size(kind)] = (unsigned char)fold;
        *zone_place(self, kind) = Py_NewRef(zone);
    }
    return self;
}

/* The fields must be valid. */
ALWAYS_INLINE PyObject *pack(PyTypeObject *type, civil_kind kind, const civil *value)
{
    PyObject *self = allocate(type, kind, value->fold, value->zone);
    unsigned char date[] = {value->year >> 8, value->year, value->month, value->day};
    unsigned char clock[] = {
        value->hour,       value->minute, value->second, value->microsecond >> 16, value->microsecond >> 8,
        value->microsecond};
    if (self && kind & CIVIL_DATE)
        memcpy(data_of(self), date, sizeof date);
    if (self && kind & CIVIL_TIME)
        memcpy(data_of(self) + data_size(kind & CIVIL_DATE), clock, sizeof clock);
    return self;
}

PyObject *civil_instance(PyTypeObject *type, civil_kind kind, const civil *value)
{
    return civil_check(value, kind) < 0 ? NULL : pack(type, kind, value);
}

PyObject *civil_construct(void *class, civil_kind kind, const civil *value)
{
    if (class == type_for(kind))
        return civil_instance(class, kind, value);
    OWNED PyObject *all = Py_BuildValue("iiiiiiiO", value->year, value->month, value->day, value->hour, value->minute,
                                        value->second, value->microsecond, value->zone);
    OWNED PyObject *arguments =
        all ? PyTuple_GetSlice(all, kind & CIVIL_DATE ? 0 : 3, kind & CIVIL_TIME ? 8 : 3) : NULL;
    OWNED PyObject *keywords =
        arguments ? Py_BuildValue(value->fold && kind & CIVIL_TIME ? "{si}" : "{}", "fold", value->fold) : NULL;
    return keywords ? PyObject_Call(class, arguments, keywords) : NULL;
}

static void zoned_dealloc(PyObject *self)
{
    if (_PyDateTime_HAS_TZINFO(self))
        Py_DECREF(*zone_place(self, kind_of(self)));
    Py_TYPE(self)->tp_free(self);
}

/* Construction and pickling. A pickle holds the data, with `fold` as the top bit of the month or else the hour. */

ALWAYS_INLINE int fold_byte(civil_kind kind) { return kind & CIVIL_DATE ? 2 : 0; }

static bool is_pickled_state(PyObject *state, civil_kind kind)
{
    bool is_bytes = PyBytes_Check(state);
    if ((!is_bytes && !PyUnicode_Check(state)) ||
        (is_bytes ? Py_SIZE(state) : PyUnicode_GET_LENGTH(state)) != data_size(kind))
        return false;
    Py_UCS4 mark = is_bytes ? (unsigned char)PyBytes_AS_STRING(state)[fold_byte(kind)]
                            : PyUnicode_READ_CHAR(state, fold_byte(kind));
    mark &= kind & CIVIL_TIME ? ~0x80u : ~0u;
    return kind & CIVIL_DATE ? mark - 1 < 12 : mark < 24;
}

static PyObject *unpickle(PyTypeObject *type, civil_kind kind, PyObject *state, PyObject *zone)
{
    OWNED PyObject *bytes = PyBytes_Check(state) ? Py_NewRef(state) : PyUnicode_AsLatin1String(state);
    if (!bytes && error_discard(PyExc_UnicodeEncodeError))
        return PyErr_Format(PyExc_ValueError,
                            "Failed to encode latin1 string when unpickling a %s object. pickle.load(data, "
                            "encoding='latin1') is assumed.",
                            _PyType_Name(type_for(kind)));
    if (bytes && zone_check(zone) < 0)
        return PyErr_Format(PyExc_TypeError, "bad tzinfo state arg");
    PyObject *self =
        bytes ? allocate(type, kind, (unsigned char)PyBytes_AS_STRING(bytes)[fold_byte(kind)] >> 7, zone) : NULL;
    if (self) {
        memcpy(data_of(self), PyBytes_AS_STRING(bytes), data_size(kind));
        data_of(self)[fold_byte(kind)] &= 0x7f;
    }
    return self;
}

static PyObject *reduce(PyObject *self, int protocol)
{
    civil_kind kind = kind_of(self);
    civil value = civil_of(self, kind);
    unsigned char data[_PyDateTime_DATETIME_DATASIZE];
    memcpy(data, data_of(self), data_size(kind));
    data[fold_byte(kind)] |= protocol > 3 ? value.fold << 7 : 0;
    return Py_BuildValue(value.zone == Py_None ? "O(y#)" : "O(y#O)", Py_TYPE(self), data, (Py_ssize_t)data_size(kind),
                         value.zone);
}

#define REDUCE_DOC "Return what pickle needs to rebuild the value."
BUILTIN_METHOD_NOARGS(civil, __reduce__, REDUCE_DOC) { return reduce(self, 2); }
#define civil___reduce_ex___signature(PARAM, MARK) PARAM(int, protocol) MARK(/)
BUILTIN_METHOD(civil, __reduce_ex__, REDUCE_DOC) { return reduce(self, args.protocol); }

#define DATE_FIELDS(PARAM, MARK) PARAM(int, year) PARAM(int, month) PARAM(int, day)
#define TIME_FIELDS(PARAM, MARK) \
    PARAM(int, hour, 0)          \
    PARAM(int, minute, 0)        \
    PARAM(int, second, 0) PARAM(int, microsecond, 0) PARAM(object, tzinfo, None) MARK(*) PARAM(int, fold, 0)
#define DATETIME_FIELDS(PARAM, MARK) DATE_FIELDS(PARAM, MARK) TIME_FIELDS(PARAM, MARK)
#define DATE_VALUES .year = args.year, .month = args.month, .day = args.day
#define TIME_VALUES                                                                                   \
    .hour = args.hour, .minute = args.minute, .second = args.second, .microsecond = args.microsecond, \
    .fold = args.fold, .zone = args.tzinfo

#define CONSTRUCTOR(name, kind, fields, ...)                                                                     \
    SIGNATURE_PARSER(name##_fields, fields, NULL, #name)                                                         \
    static PyObject *name##_construct(PyObject *type, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames) \
    {                                                                                                            \
        name##_fields_args args;                                                                                 \
        if (argc >= 1 && argc <= (kind & CIVIL_TIME ? 2 : 1) && is_pickled_state(argv[0], kind))                 \
            return unpickle((PyTypeObject *)type, kind, argv[0], argc > 1 ? argv[1] : Py_None);                  \
        return name##_fields_parse(&args, argv, argc, kwnames) < 0                                               \
                   ? NULL                                                                                        \
                   : civil_instance((PyTypeObject *)type, kind, &(civil){__VA_ARGS__});                          \
    }                                                                                                            \
    BUILTIN_NEW_RAW(name, name##_construct)
CONSTRUCTOR(date, CIVIL_DATE, DATE_FIELDS, DATE_VALUES)
CONSTRUCTOR(time, CIVIL_TIME, TIME_FIELDS, TIME_VALUES)
CONSTRUCTOR(datetime, CIVIL_DATETIME, DATETIME_FIELDS, DATE_VALUES, TIME_VALUES)

#define DATE_CHANGES(PARAM, MARK) PARAM(object, year, ABSENT) PARAM(object, month, ABSENT) PARAM(object, day, ABSENT)
#define TIME_CHANGES(PARAM, MARK) \
    PARAM(object, hour, ABSENT)   \
    PARAM(object, minute, ABSENT) \
    PARAM(object, second, ABSENT) \
    PARAM(object, microsecond, ABSENT) PARAM(object, tzinfo, ABSENT) MARK(*) PARAM(object, fold, ABSENT)
#define DATE_GIVEN args.year, args.month, args.day
#define TIME_GIVEN args.hour, args.minute, args.second, args.microsecond, args.fold

/* `changes` follows the order of the fields of a civil, with NULL for those that stay. */
static PyObject *replaced(PyObject *self, civil_kind kind, PyObject *const changes[8], PyObject *zone)
{
    civil value = civil_of(self, kind);
    int *fields[] = {&value.year,   &value.month,  &value.day,         &value.hour,
                     &value.minute, &value.second, &value.microsecond, &value.fold};
    for (size_t at = 0; at < COUNT_OF(fields); at++) {
        if (changes[at] && arg_convert_int(changes[at], fields[at], (arg_place){0}) < 0)
            return NULL;
    }
    value.zone = zone ? zone : value.zone;
    return civil_construct(Py_TYPE(self), kind, &value);
}

#define REPLACE_DOC "Return a copy with these fields changed."
#define date_replace_signature(PARAM, MARK) MARK(/) DATE_CHANGES(PARAM, MARK)
BUILTIN_METHOD(date, replace, REPLACE_DOC) { return replaced(self, CIVIL_DATE, (PyObject *[8]){DATE_GIVEN}, NULL); }
#define time_replace_signature(PARAM, MARK) MARK(/) TIME_CHANGES(PARAM, MARK)
BUILTIN_METHOD(time, replace, REPLACE_DOC)
{
    return replaced(self, CIVIL_TIME, (PyObject *[8]){[3] = TIME_GIVEN}, args.tzinfo);
}
#define datetime_replace_signature(PARAM, MARK) date_replace_signature(PARAM, MARK) TIME_CHANGES(PARAM, MARK)
BUILTIN_METHOD(datetime, replace, REPLACE_DOC)
{
    return replaced(self, CIVIL_DATETIME, (PyObject *[8]){DATE_GIVEN, TIME_GIVEN}, args.tzinfo);
}

/* Offsets, comparison and arithmetic. */

static int utc_offset(PyObject *self, civil_kind kind, int64_t *offset)
{
    return zone_ask_ticks(zone_of(self, kind), NAME(utcoffset), moment_for(self, kind), offset);
}

static int utc_offset_in_fold(PyObject *self, int fold, int64_t *offset)
{
    civil value = civil_of(self, CIVIL_DATETIME);
    if (value.fold == fold || value.zone == Py_None || Py_IS_TYPE(value.zone, &timezone_type))
        return utc_offset(self, CIVIL_DATETIME, offset);
    value.fold = fold;
    OWNED PyObject *twin = civil_instance(Py_TYPE(self), CIVIL_DATETIME, &value);
    return twin ? utc_offset(twin, CIVIL_DATETIME, offset) : -1;
}

ALWAYS_INLINE int64_t ticks_of(PyObject *self, civil_kind kind)
{
    civil value = unpack(self, kind);
    return civil_ticks(&value);
}

/* Sets *gap to a - b, or to NO_OFFSET if just one is naive. Within one zone, offsets are ignored. */
static int find_gap(PyObject *a, PyObject *b, civil_kind kind, int64_t *gap, int64_t offsets[2])
{
    offsets[0] = offsets[1] = 0;
    if (zone_of(a, kind) != zone_of(b, kind) &&
        (utc_offset(a, kind, &offsets[0]) < 0 || utc_offset(b, kind, &offsets[1]) < 0))
        return -1;
    bool mixed = (offsets[0] == NO_OFFSET) != (offsets[1] == NO_OFFSET);
    *gap = mixed ? NO_OFFSET : ticks_of(a, kind) - ticks_of(b, kind) - (offsets[0] - offsets[1]);
    return 0;
}

static PyObject *civil_richcompare(PyObject *self, PyObject *other, int op)
{
    civil_kind kind = kind_of(self);
    if (kind_of(other) != kind)
        Py_RETURN_NOTIMPLEMENTED;
    int64_t gap = memcmp(data_of(self), data_of(other), data_size(kind)), offsets[2], folded;
    bool equality = op == Py_EQ || op == Py_NE, same_zone = zone_of(self, kind) == zone_of(other, kind);
    if (!same_zone && find_gap(self, other, kind, &gap, offsets) < 0)
        return NULL;
    if (gap == NO_OFFSET && !equality)
        return PyErr_Format(PyExc_TypeError, "can't compare offset-naive and offset-aware %ss",
                            _PyType_Name(type_for(kind)));
    /* A datetime whose offset depends on its fold equals none in another zone, so that hashing can ignore the fold. */
    for (int side = 0; side < 2 && gap == 0 && equality && !same_zone && kind == CIVIL_DATETIME; side++) {
        PyObject *operand = side ? other : self;
        if (utc_offset_in_fold(operand, !PyDateTime_DATE_GET_FOLD(operand), &folded) < 0)
            return NULL;
        gap = folded != offsets[side];
    }
    Py_RETURN_RICHCOMPARE(gap, 0, op);
}

static Py_hash_t civil_hash(PyObject *self)
{
    Py_hash_t *cached = &((PyDateTime_Date *)self)->hashcode;
    civil_kind kind = kind_of(self);
    int64_t offset;
    if (*cached != -1 ||
        (kind == CIVIL_DATETIME ? utc_offset_in_fold(self, 0, &offset) : utc_offset(self, kind, &offset)) < 0)
        return *cached;
    if (offset == NO_OFFSET)
        return *cached = Py_HashBuffer(data_of(self), data_size(kind));
    OWNED PyObject *in_utc = delta_from_ticks(ticks_of(self, kind) - offset);
    return *cached = in_utc ? PyObject_Hash(in_utc) : -1;
}

static PyObject *shifted(PyObject *self, civil_kind kind, __int128 ticks)
{
    civil value;
    if (civil_from_ticks(&value, ticks_of(self, kind) + ticks, zone_of(self, kind)) < 0)
        return NULL;
    if (Py_IS_TYPE(self, &datetime_type))
        return pack(&datetime_type, CIVIL_DATETIME, &value);
    if (Py_IS_TYPE(self, &date_type))
        return pack(&date_type, CIVIL_DATE, &value);
    civil copy = value; /* so that `value` can stay in registers */
    return civil_construct(Py_TYPE(self), kind, &copy);
}

PyObject *datetime_shifted(PyObject *self, __int128 ticks)
{
    return is_datetime(self) ? shifted(self, CIVIL_DATETIME, ticks)
                             : PyErr_Format(PyExc_TypeError, "expected a datetime, not %T", self);
}

/* A date takes only the days of a timedelta. */
static __int128 ticks_for(civil_kind kind, PyObject *delta)
{
    return kind == CIVIL_DATE ? (__int128)PyDateTime_DELTA_GET_DAYS(delta) * TICKS_PER_DAY : delta_ticks(delta);
}

static PyObject *civil_add(PyObject *a, PyObject *b)
{
    PyObject *self = kind_of(a) ? a : b, *delta = self == a ? b : a;
    return is_delta(delta) ? shifted(self, kind_of(self), ticks_for(kind_of(self), delta)) : Py_NotImplemented;
}

static PyObject *civil_subtract(PyObject *a, PyObject *b)
{
    civil_kind kind = kind_of(a);
    if (kind && is_delta(b))
        return shifted(a, kind, -ticks_for(kind, b));
    if (kind != kind_of(b))
        Py_RETURN_NOTIMPLEMENTED;
    int64_t gap, offsets[2];
    if (find_gap(a, b, kind, &gap, offsets) < 0)
        return NULL;
    return gap == NO_OFFSET ? PyErr_Format(PyExc_TypeError, "can't subtract offset-naive and offset-aware datetimes")
                            : delta_from_ticks(gap);
}

BUILTIN_METHOD_NOARGS(civil, utcoffset, "Return how far the zone is ahead of UTC, or None.")
{
    return zone_ask_offset(zone_of(self, kind_of(self)), NAME(utcoffset), moment_for(self, kind_of(self)));
}
BUILTIN_METHOD_NOARGS(civil, dst, "Return the part of the offset that is daylight saving, or None.")
{
    return zone_ask_offset(zone_of(self, kind_of(self)), NAME(dst), moment_for(self, kind_of(self)));
}
BUILTIN_METHOD_NOARGS(civil, tzname, "Return the zone's name, or None.")
{
    return zone_ask_name(zone_of(self, kind_of(self)), moment_for(self, kind_of(self)));
}

/* Text. */

static PyObject *object_repr(PyObject *self)
{
    civil value = civil_of(self, kind_of(self));
    return civil_repr(&value, kind_of(self), Py_TYPE(self)->tp_name);
}

static PyObject *object_str(PyObject *self)
{
    return PyObject_VectorcallMethod(NAME(isoformat), (PyObject *[]){self, str_latin1(' ')}, is_datetime(self) ? 2 : 1,
                                     NULL);
}

static PyObject *to_iso(PyObject *self, civil_kind kind, Py_UCS4 separator, const char *timespec)
{
    civil value = civil_of(self, kind);
    int64_t offset = NO_OFFSET;
    return kind & CIVIL_TIME && utc_offset(self, kind, &offset) < 0
               ? NULL
               : civil_to_iso(&value, kind, separator, timespec, offset);
}

#define ISO_DOC "Write the value as ISO 8601 does."
BUILTIN_METHOD_NOARGS(date, isoformat, ISO_DOC) { return to_iso(self, CIVIL_DATE, 0, NULL); }
#define time_isoformat_signature(PARAM, MARK) MARK(/) PARAM(utf8, timespec, "auto")
BUILTIN_METHOD(time, isoformat, ISO_DOC) { return to_iso(self, CIVIL_TIME, 0, args.timespec); }
#define datetime_isoformat_signature(PARAM, MARK) MARK(/) PARAM(character, sep, 'T') PARAM(utf8, timespec, "auto")
BUILTIN_METHOD(datetime, isoformat, ISO_DOC) { return to_iso(self, CIVIL_DATETIME, args.sep, args.timespec); }
BUILTIN_CLASSMETHOD_O(civil, fromisoformat, string, "Read a value that is written as in ISO 8601.")
{
    return civil_from_iso(self, kind_of_type((PyTypeObject *)self), string);
}

BUILTIN_METHOD_NOARGS(civil, ctime, "Write the value as C's ctime does.")
{
    civil value = civil_of(self, kind_of(self));
    return civil_ctime(&value);
}

#define civil_strftime_signature(PARAM, MARK) MARK(/) PARAM(str, format)
BUILTIN_METHOD(civil, strftime, "Write the value as the format says.")
{
    civil_kind kind = kind_of(self);
    civil value = civil_of(self, kind);
    if (kind == CIVIL_TIME)
        value.year = 1900, value.month = value.day = 1;
    OWNED PyObject *parts =
        kind == CIVIL_TIME ? Py_BuildValue("iiiiiiiii", 1900, 1, 1, value.hour, value.minute, value.second, 0, 1, -1)
                           : PyObject_CallMethodNoArgs(self, NAME(timetuple));
    return parts ? civil_strftime(&value, args.format, parts, moment_for(self, kind)) : NULL;
}

BUILTIN_METHOD_O(civil, __format__, format, "Write the value with strftime, or as str does if the format is empty.")
{
    if (!PyUnicode_Check(format))
        return PyErr_Format(PyExc_TypeError, "__format__() argument 1 must be str, not %T", format);
    return PyUnicode_GET_LENGTH(format) ? PyObject_CallMethodOneArg(self, NAME(strftime), format) : PyObject_Str(self);
}

#define civil_strptime_signature(PARAM, MARK) PARAM(str, string) PARAM(str, format) MARK(/)
BUILTIN_CLASSMETHOD(civil, strptime, "Read a value that is written as the format says.")
{
    static const char *const readers[] = {[CIVIL_DATE] = "_strptime_datetime_date",
                                          [CIVIL_TIME] = "_strptime_datetime_time",
                                          [CIVIL_DATETIME] = "_strptime_datetime_datetime"};
    OWNED PyObject *function =
        PyImport_ImportModuleAttrString("_strptime", readers[kind_of_type((PyTypeObject *)self)]);
    return function ? PyObject_CallFunctionObjArgs(function, self, args.string, args.format, NULL) : NULL;
}

/* The calendar. */

static int ordinal_of(PyObject *self)
{
    return ordinal_of_date(PyDateTime_GET_YEAR(self), PyDateTime_GET_MONTH(self), PyDateTime_GET_DAY(self));
}

BUILTIN_METHOD_NOARGS(date, toordinal, "Return the number of the day, where 1 January of year 1 is 1.")
{
    return int_from_int64(ordinal_of(self));
}
BUILTIN_METHOD_NOARGS(date, weekday, "Return the day of the week, from 0 for Monday.")
{
    return int_small(weekday_of_ordinal(ordinal_of(self)));
}
BUILTIN_METHOD_NOARGS(date, isoweekday, "Return the day of the week, from 1 for Monday.")
{
    return int_small(weekday_of_ordinal(ordinal_of(self)) + 1);
}

BUILTIN_METHOD_NOARGS(date, isocalendar, "Return the ISO year, week and weekday.")
{
    civil value = civil_of(self, CIVIL_DATE);
    int week, year = iso_week_of(&value, &week);
    return iso_date_new(year, week, weekday_of_ordinal(ordinal_of(self)) + 1);
}

#define date_fromordinal_signature(PARAM, MARK) PARAM(int, ordinal) MARK(/)
BUILTIN_CLASSMETHOD(date, fromordinal, "Return the day with this number.")
{
    civil value = civil_from_ordinal(Py_MAX(args.ordinal, 1));
    return args.ordinal < 1 ? PyErr_Format(PyExc_ValueError, "ordinal must be >= 1")
                            : civil_construct(self, CIVIL_DATE, &value);
}

#define date_fromisocalendar_signature(PARAM, MARK) MARK(/) PARAM(object, year) PARAM(object, week) PARAM(object, day)
BUILTIN_CLASSMETHOD(date, fromisocalendar, "Return the day with this ISO year, week and weekday.")
{
    int year, week, day;
    civil value;
    if (PyLong_AsInt32(args.year, &year) < 0 || PyLong_AsInt32(args.week, &week) < 0 ||
        PyLong_AsInt32(args.day, &day) < 0)
        return error_discard(PyExc_OverflowError)
                   ? PyErr_Format(PyExc_ValueError, "ISO calendar component out of range")
                   : NULL;
    return civil_from_iso_week(&value, year, week, day) < 0 ? NULL : civil_construct(self, CIVIL_DATE, &value);
}

static PyObject *time_tuple(const civil *value, int saving)
{
    int ordinal = ordinal_of_date(value->year, value->month, value->day);
    OWNED PyObject *class = PyImport_ImportModuleAttrString("time", "struct_time");
    return class ? PyObject_CallFunction(class, "((iiiiiiiii))", value->year, value->month, value->day, value->hour,
                                         value->minute, value->second, weekday_of_ordinal(ordinal),
                                         ordinal - ordinal_of_date(value->year, 1, 0), saving)
                 : NULL;
}

BUILTIN_METHOD_NOARGS(civil, timetuple, "Return the fields as a time.struct_time.")
{
    civil value = civil_of(self, kind_of(self));
    int64_t saving;
    return zone_ask_ticks(value.zone, NAME(dst), self, &saving) < 0
               ? NULL
               : time_tuple(&value, saving == NO_OFFSET ? -1 : saving != 0);
}

BUILTIN_METHOD_NOARGS(datetime, utctimetuple, "Return the fields in UTC as a time.struct_time.")
{
    civil value = civil_of(self, CIVIL_DATETIME);
    int64_t offset;
    bool failed = utc_offset(self, CIVIL_DATETIME, &offset) < 0 ||
                  (offset != NO_OFFSET && civil_from_ticks(&value, civil_ticks(&value) - offset, Py_None) < 0);
    return failed ? NULL : time_tuple(&value, 0);
}

/* Parts of a datetime. */

static PyObject *part_of(PyObject *self, civil_kind kind, bool with_zone)
{
    civil value = civil_of(self, CIVIL_DATETIME);
    value.zone = with_zone ? value.zone : Py_None;
    return civil_instance(type_for(kind), kind, &value);
}

BUILTIN_METHOD_NOARGS(datetime, date, "Return the date.") { return part_of(self, CIVIL_DATE, false); }
BUILTIN_METHOD_NOARGS(datetime, time, "Return the time, without the zone.") { return part_of(self, CIVIL_TIME, false); }
BUILTIN_METHOD_NOARGS(datetime, timetz, "Return the time, with the zone.") { return part_of(self, CIVIL_TIME, true); }

#define datetime_combine_signature(PARAM, MARK) \
    MARK(/) PARAM(object, date) PARAM(object, time) PARAM(object, tzinfo, ABSENT)
BUILTIN_CLASSMETHOD(datetime, combine, "Join a date and a time.")
{
    if (!(kind_of(args.date) & CIVIL_DATE))
        return PyErr_Format(PyExc_TypeError, "combine() argument 1 must be datetime.date, not %T", args.date);
    if (kind_of(args.time) != CIVIL_TIME)
        return PyErr_Format(PyExc_TypeError, "combine() argument 2 must be datetime.time, not %T", args.time);
    civil day = civil_of(args.date, CIVIL_DATE), clock = civil_of(args.time, CIVIL_TIME);
    return civil_construct(self, CIVIL_DATETIME,
                           &(civil){day.year, day.month, day.day, clock.hour, clock.minute, clock.second,
                                    clock.microsecond, clock.fold, args.tzinfo ?: clock.zone});
}

/* Timestamps. */

PyObject *date_from_timestamp(PyObject *class, PyObject *timestamp)
{
    time_t seconds;
    civil value;
    return timestamp_read(timestamp, true, &seconds, &(int){0}) < 0 || civil_from_timestamp(&value, seconds, true) < 0
               ? NULL
               : civil_construct(class, CIVIL_DATE, &value);
}

BUILTIN_CLASSMETHOD_O(date, fromtimestamp, timestamp, "Return the local date at a POSIX timestamp.")
{
    return date_from_timestamp(self, timestamp);
}

BUILTIN_CLASSMETHOD_NOARGS(date, today, "Return the local date, or date and time, now.")
{
    OWNED PyObject *clock = PyImport_ImportModuleAttrString("time", "time");
    OWNED PyObject *now = clock ? PyObject_CallNoArgs(clock) : NULL;
    return now ? PyObject_CallMethodOneArg(self, NAME(fromtimestamp), now) : NULL;
}

/* The time at `timestamp`, or now if that is NULL: in `zone`, local if that is None, or naive UTC if it is NULL. */
static PyObject *datetime_at(PyObject *class, PyObject *timestamp, PyObject *zone)
{
    struct timespec now = {0};
    if (!timestamp)
        clock_gettime(CLOCK_REALTIME, &now);
    int microseconds = (int)(now.tv_nsec / 1000);
    civil value;
    if ((zone && zone_check(zone) < 0) ||
        (timestamp && timestamp_read(timestamp, false, &now.tv_sec, &microseconds) < 0) ||
        (zone == Py_None ? civil_from_local_timestamp(&value, now.tv_sec)
                         : civil_from_timestamp(&value, now.tv_sec, false)) < 0)
        return NULL;
    value.microsecond = microseconds;
    value.zone = zone ? zone : Py_None;
    OWNED PyObject *result = civil_construct(class, CIVIL_DATETIME, &value);
    return result && value.zone != Py_None ? PyObject_CallMethodOneArg(zone, NAME(fromutc), result) : ref_take(&result);
}

#define datetime_now_signature(PARAM, MARK) MARK(/) PARAM(object, tz, None)
BUILTIN_CLASSMETHOD(datetime, now, "Return the time now, in the zone or else locally.")
{
    return datetime_at(self, NULL, args.tz);
}

#define datetime_fromtimestamp_signature(PARAM, MARK) MARK(/) PARAM(object, timestamp) PARAM(object, tz, None)
BUILTIN_CLASSMETHOD(datetime, fromtimestamp, "Return the time at a POSIX timestamp, in the zone or else locally.")
{
    return datetime_at(self, args.timestamp, args.tz);
}

PyObject *datetime_from_timestamp_call(PyObject *class, PyObject *args, PyObject *kwargs)
{
    return signature_call_unpacked(builtin_datetime_fromtimestamp_entry, class, args, kwargs);
}

static PyObject *naive_utc_at(PyObject *class, PyObject *timestamp, const char *method, const char *instead)
{
    int status = PyErr_WarnFormat(
        PyExc_DeprecationWarning, 1,
        "datetime.datetime.%s() is deprecated and scheduled for removal in a future version. Use timezone-aware "
        "objects to represent datetimes in UTC: datetime.datetime.%sdatetime.UTC).",
        method, instead);
    return status < 0 ? NULL : datetime_at(class, timestamp, NULL);
}

BUILTIN_CLASSMETHOD_NOARGS(datetime, utcnow, "Return the time now in UTC, without a zone.")
{
    return naive_utc_at(self, NULL, "utcnow", "now(");
}

BUILTIN_CLASSMETHOD_O(datetime, utcfromtimestamp, timestamp,
                      "Return the time in UTC at a POSIX timestamp, without a zone.")
{
    return naive_utc_at(self, timestamp, "utcfromtimestamp", "fromtimestamp(timestamp, ");
}

#define EPOCH_TICKS (EPOCH_ORDINAL * TICKS_PER_DAY)

BUILTIN_METHOD_NOARGS(datetime, timestamp, "Return the POSIX timestamp, as a float.")
{
    civil value = civil_of(self, CIVIL_DATETIME);
    time_t seconds;
    int64_t offset;
    if (value.zone == Py_None)
        return timestamp_of_local(&value, &seconds) < 0 ? NULL : float_new(seconds + value.microsecond / 1e6);
    if (utc_offset(self, CIVIL_DATETIME, &offset) < 0 || offset == NO_OFFSET)
        return error_occurred()
                   ? NULL
                   : PyErr_Format(PyExc_TypeError, "can't subtract offset-naive and offset-aware datetimes");
    OWNED PyObject *elapsed = delta_from_ticks(civil_ticks(&value) - offset - EPOCH_TICKS);
    return elapsed ? PyObject_CallMethodNoArgs(elapsed, NAME(total_seconds)) : NULL;
}

#define datetime_astimezone_signature datetime_now_signature
BUILTIN_METHOD(datetime, astimezone, "Return the same instant in the zone, or else in the local one.")
{
    civil value = civil_of(self, CIVIL_DATETIME);
    if (zone_check(args.tz) < 0)
        return NULL;
    if (args.tz == value.zone && args.tz != Py_None)
        return Py_NewRef(self);
    int64_t offset;
    time_t seconds = 0;
    if (utc_offset(self, CIVIL_DATETIME, &offset) < 0 ||
        (offset == NO_OFFSET && timestamp_of_local(&value, &seconds) < 0))
        return NULL;
    int64_t ticks = offset == NO_OFFSET ? EPOCH_TICKS + seconds * TICKS_PER_SECOND + value.microsecond
                                        : civil_ticks(&value) - offset;
    OWNED PyObject *zone = args.tz == Py_None
                               ? timezone_local_at(int64_floor_divide(ticks - EPOCH_TICKS, TICKS_PER_SECOND))
                               : Py_NewRef(args.tz);
    OWNED PyObject *in_utc = zone && civil_from_ticks(&value, ticks, zone) == 0
                                 ? civil_construct(Py_TYPE(self), CIVIL_DATETIME, &value)
                                 : NULL;
    return in_utc ? PyObject_CallMethodOneArg(zone, NAME(fromutc), in_utc) : NULL;
}

/* The types. */

#define DATA_AT(index) (offsetof(PyDateTime_Date, data) + (index))

static PyObject *get_byte(PyObject *self, void *offset) { return int_small(((unsigned char *)self)[(size_t)offset]); }
static PyObject *get_year(PyObject *self, void *unused) { return int_from_int64(PyDateTime_GET_YEAR(self)); }
static PyObject *get_microsecond(PyObject *self, void *offset)
{
    return int_from_int64(_PyDateTime_Number((unsigned char *)self + (size_t)offset, 3));
}
static PyObject *get_zone(PyObject *self, void *unused) { return Py_NewRef(zone_of(self, kind_of(self))); }

#define FIELD_ROW(name, getter, index)                   \
    {                                                    \
#name, getter, .closure = (void *)DATA_AT(index) \
    }
#define CLOCK_ROWS(first)                                                                                             \
    FIELD_ROW(hour, get_byte, first), FIELD_ROW(minute, get_byte, first + 1), FIELD_ROW(second, get_byte, first + 2), \
        FIELD_ROW(microsecond, get_microsecond, first + 3), FIELD_ROW(fold, get_byte, first + 6),                     \
    {                                                                                                                 \
        "tzinfo", get_zone                                                                                            \
    }

static PyGetSetDef date_getset[] = {
    {"year", get_year}, FIELD_ROW(month, get_byte, 2), FIELD_ROW(day, get_byte, 3), {0}};
static PyGetSetDef time_getset[] = {CLOCK_ROWS(0), {0}};
static PyGetSetDef datetime_getset[] = {CLOCK_ROWS(_PyDateTime_DATE_DATASIZE), {0}};

#define COMMON_ROWS(name)                                                                             \
    BUILTIN_ROW(civil, fromisoformat), BUILTIN_ROW(civil, strptime), BUILTIN_ROW(civil, strftime),    \
        BUILTIN_ROW(civil, __format__), BUILTIN_ROW(civil, __reduce__), BUILTIN_ROW(name, isoformat), \
        BUILTIN_ROW(name, replace), BUILTIN_ALIAS(__replace__, name, replace)
#define ZONE_ROWS                                                                       \
    BUILTIN_ROW(civil, utcoffset), BUILTIN_ROW(civil, tzname), BUILTIN_ROW(civil, dst), \
        BUILTIN_ROW(civil, __reduce_ex__)

static PyMethodDef date_methods[] = {
    COMMON_ROWS(date),
    BUILTIN_ROW(date, fromtimestamp),
    BUILTIN_ROW(date, fromordinal),
    BUILTIN_ROW(date, fromisocalendar),
    BUILTIN_ROW(date, today),
    BUILTIN_ROW(civil, ctime),
    BUILTIN_ROW(civil, timetuple),
    BUILTIN_ROW(date, isocalendar),
    BUILTIN_ROW(date, isoweekday),
    BUILTIN_ROW(date, toordinal),
    BUILTIN_ROW(date, weekday),
    {0},
};

static PyMethodDef time_methods[] = {COMMON_ROWS(time), ZONE_ROWS, {0}};

static PyMethodDef datetime_methods[] = {
    COMMON_ROWS(datetime),
    ZONE_ROWS,
    BUILTIN_ROW(datetime, now),
    BUILTIN_ROW(datetime, utcnow),
    BUILTIN_ROW(datetime, fromtimestamp),
    BUILTIN_ROW(datetime, utcfromtimestamp),
    BUILTIN_ROW(datetime, combine),
    BUILTIN_ROW(datetime, date),
    BUILTIN_ROW(datetime, time),
    BUILTIN_ROW(datetime, timetz),
    BUILTIN_ROW(datetime, timestamp),
    BUILTIN_ROW(datetime, utctimetuple),
    BUILTIN_ROW(datetime, astimezone),
    {0},
};

static PyNumberMethods civil_as_number = {.nb_add = civil_add, .nb_subtract = civil_subtract};

#define CIVIL_SLOTS(name, layout, fields, doc)                                                                       \
    TYPE_HEAD("datetime." #name, layout),                                                                            \
        ._tp_traits = TYPE_DIES_QUIETLY, .tp_flags = Py_TPFLAGS_BASETYPE,                                            \
        .tp_doc = #name "(" fields(SIGNATURE_DOC_PARAM, SIGNATURE_DOC_MARK) ")\n--\n\n" doc, .tp_repr = object_repr, \
        .tp_hash = civil_hash, .tp_str = object_str, .tp_richcompare = civil_richcompare,                            \
        .tp_methods = name##_methods, .tp_getset = name##_getset, .tp_new = name##_new,                              \
        .tp_vectorcall = name##_vectorcall

PyTypeObject date_type = {CIVIL_SLOTS(date, PyDateTime_Date, DATE_FIELDS, "A day in the Gregorian calendar."),
                          .tp_as_number = &civil_as_number};
PyTypeObject time_type = {CIVIL_SLOTS(time, PyDateTime_Time, TIME_FIELDS, "A time of day, perhaps in a zone."),
                          .tp_dealloc = zoned_dealloc};
PyTypeObject datetime_type = {
    CIVIL_SLOTS(datetime, PyDateTime_DateTime, DATETIME_FIELDS, "A date and a time of day, perhaps in a zone."),
    .tp_base = &date_type,
    .tp_dealloc = zoned_dealloc,
    .tp_as_number = &civil_as_number,
};
