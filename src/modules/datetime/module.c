/* modules/datetime/module.c: the _datetime module, with its constants and the capsule for extensions. */
#include "modules/datetime/civil.h"
#include "modules/define.h"
#include "types/tuple.h"

/* The result of isocalendar(): a named tuple that pickles as a plain one. */

static PyTypeObject iso_date_type;

PyObject *iso_date_new(int year, int week, int weekday)
{
    const int fields[] = {year, week, weekday};
    OWNED PyObject *self = PyTuple_New(COUNT_OF(fields));
    for (size_t at = 0; self && at < COUNT_OF(fields); at++) {
        if (!(PyTuple_GET_ITEM(self, at) = int_from_int64(fields[at])))
            return NULL;
    }
    if (self)
        Py_SET_TYPE(self, &iso_date_type); /* a static type with the layout of a tuple */
    return ref_take(&self);
}

#define IsoCalendarDate_new_signature(PARAM, MARK) PARAM(int, year) PARAM(int, week) PARAM(int, weekday)
BUILTIN_NEW(IsoCalendarDate, "An ISO year, week and weekday.")
{
    return iso_date_new(args.year, args.week, args.weekday);
}

static PyObject *get_item(PyObject *self, void *index) { return Py_XNewRef(PyTuple_GetItem(self, (Py_ssize_t)index)); }

static PyObject *iso_date_repr(PyObject *self)
{
    PyObject **items = _PyTuple_ITEMS(self);
    return Py_SIZE(self) == 3
               ? PyUnicode_FromFormat("%T(year=%R, week=%R, weekday=%R)", self, items[0], items[1], items[2])
               : PyTuple_Type.tp_repr(self);
}

BUILTIN_METHOD_NOARGS(IsoCalendarDate, __reduce__, "Return what pickle needs to rebuild a plain tuple.")
{
    return Py_BuildValue("O(N)", &PyTuple_Type, PyTuple_GetSlice(self, 0, Py_SIZE(self)));
}

static PyTypeObject iso_date_type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = "datetime.IsoCalendarDate",
    .tp_doc = IsoCalendarDate_doc,
    .tp_base = &PyTuple_Type,
    .tp_repr = iso_date_repr,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(IsoCalendarDate, __reduce__), {0}},
    .tp_getset = (PyGetSetDef[]){{"year", get_item, .closure = (void *)0},
                                 {"week", get_item, .closure = (void *)1},
                                 {"weekday", get_item, .closure = (void *)2},
                                 {0}},
    .tp_new = IsoCalendarDate_new,
};

/* The capsule. */

static PyObject *make_date(int year, int month, int day, PyTypeObject *type)
{
    return civil_instance(type, CIVIL_DATE, &(civil){year, month, day});
}

static PyObject *make_folded_datetime(int year, int month, int day, int hour, int minute, int second, int microsecond,
                                      PyObject *zone, int fold, PyTypeObject *type)
{
    return civil_instance(type, CIVIL_DATETIME,
                          &(civil){year, month, day, hour, minute, second, microsecond, fold, zone});
}

static PyObject *make_datetime(int year, int month, int day, int hour, int minute, int second, int microsecond,
                               PyObject *zone, PyTypeObject *type)
{
    return make_folded_datetime(year, month, day, hour, minute, second, microsecond, zone, 0, type);
}

static PyObject *make_folded_time(int hour, int minute, int second, int microsecond, PyObject *zone, int fold,
                                  PyTypeObject *type)
{
    return civil_instance(type, CIVIL_TIME, &(civil){0, 0, 0, hour, minute, second, microsecond, fold, zone});
}

static PyObject *make_time(int hour, int minute, int second, int microsecond, PyObject *zone, PyTypeObject *type)
{
    return make_folded_time(hour, minute, second, microsecond, zone, 0, type);
}

static PyObject *make_delta(int days, int seconds, int microseconds, int normalise, PyTypeObject *type)
{
    return delta_of_type(type, (__int128)days * TICKS_PER_DAY + seconds * TICKS_PER_SECOND + microseconds);
}

static PyObject *make_date_at(PyObject *class, PyObject *args)
{
    PyObject *timestamp;
    return PyArg_UnpackTuple(args, "fromtimestamp", 1, 1, &timestamp) ? date_from_timestamp(class, timestamp) : NULL;
}

static PyDateTime_CAPI interface = {
    &date_type,   &datetime_type,       &time_type,       &delta_type, &tzinfo_type,  NULL,
    make_date,    make_datetime,        make_time,        make_delta,  timezone_make, datetime_from_timestamp_call,
    make_date_at, make_folded_datetime, make_folded_time,
};

/* The module. */

/* Consumes the values, which may be NULL. `third` goes by `third_name`. */
static int set_limits(PyTypeObject *type, PyObject *least, PyObject *most, const char *third_name, PyObject *third)
{
    OWNED PyObject *constants = Py_BuildValue("{sNsNsN}", "min", least, "max", most, third_name, third);
    return constants ? PyDict_Update(type->tp_dict, constants) : -1;
}

static PyObject *timezone_at_minutes(int minutes)
{
    OWNED PyObject *offset = delta_from_ticks(minutes * 60 * TICKS_PER_SECOND);
    return offset ? timezone_make(offset, NULL) : NULL;
}

static int set_all_limits(void)
{
    static const civil first = {1, 1, 1, .zone = Py_None},
                       last = {LAST_YEAR, 12, 31, 23, 59, 59, 999999, .zone = Py_None};
    PyTypeObject *const types[] = {
        [CIVIL_DATE] = &date_type, [CIVIL_TIME] = &time_type, [CIVIL_DATETIME] = &datetime_type};
    for (civil_kind kind = CIVIL_DATE; kind <= CIVIL_DATETIME; kind++) {
        PyObject *resolution = delta_from_ticks(kind == CIVIL_DATE ? TICKS_PER_DAY : 1);
        if (set_limits(types[kind], civil_instance(types[kind], kind, &first), civil_instance(types[kind], kind, &last),
                       "resolution", resolution) < 0)
            return -1;
    }
    if (set_limits(&delta_type, make_delta(-999999999, 0, 0, true, &delta_type),
                   make_delta(1000000000, 0, -1, true, &delta_type), "resolution", delta_from_ticks(1)) < 0)
        return -1;
    return set_limits(&timezone_type, timezone_at_minutes(1 - 24 * 60), timezone_at_minutes(24 * 60 - 1), "utc",
                      timezone_utc);
}

static int datetime_exec(PyObject *module)
{
    PyTypeObject *const types[] = {&date_type, &datetime_type, &time_type, &delta_type, &tzinfo_type, &timezone_type};
    for (size_t at = 0; at < COUNT_OF(types); at++) {
        if (PyModule_AddType(module, types[at]) < 0)
            return -1;
    }
    if (!interface.TimeZone_UTC && (PyType_Ready(&iso_date_type) < 0 || set_all_limits() < 0))
        return -1;
    interface.TimeZone_UTC = timezone_utc;
    static const int_constant constants[] = {{"MINYEAR", 1}, {"MAXYEAR", LAST_YEAR}};
    bool failed = module_add_constants(module, constants) < 0 || PyModule_AddObjectRef(module, "UTC", timezone_utc) < 0;
    return failed ? -1
                  : PyModule_Add(module, "datetime_CAPI", PyCapsule_New(&interface, PyDateTime_CAPSULE_NAME, NULL));
}

DEFINE_MODULE(_datetime, "Dates, times and time zones.", NULL, datetime_exec);
