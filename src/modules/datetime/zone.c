/* modules/datetime/zone.c: the types tzinfo and timezone, and the checked ways to question a zone. */
#include "modules/datetime/civil.h"

typedef struct {
    PyObject_HEAD
    PyObject *offset, *name; /* the name may be NULL */
} timezone_object;

static PyDateTime_Delta zero_offset = {PyObject_HEAD_INIT(&delta_type) - 1};
static timezone_object utc_object = {PyObject_HEAD_INIT(&timezone_type)(PyObject *) & zero_offset};
PyObject *const timezone_utc = (PyObject *)&utc_object;

static PyObject *offset_of(PyObject *self) { return ((timezone_object *)self)->offset; }
static PyObject *name_of(PyObject *self) { return ((timezone_object *)self)->name; }

int zone_check(PyObject *zone)
{
    if (zone == Py_None || PyObject_TypeCheck(zone, &tzinfo_type))
        return 0;
    return error_format(PyExc_TypeError, "tzinfo argument must be None or of a tzinfo subclass, not type '%s'",
                        Py_TYPE(zone)->tp_name);
}

static int check_offset(PyObject *offset)
{
    if (Py_ABS(delta_ticks(offset)) < TICKS_PER_DAY)
        return 0;
    return error_format(
        PyExc_ValueError,
        "offset must be a timedelta strictly between -timedelta(hours=24) and timedelta(hours=24), not %R", offset);
}

PyObject *zone_ask_offset(PyObject *zone, PyObject *method, PyObject *moment)
{
    if (zone == Py_None)
        Py_RETURN_NONE;
    if (Py_IS_TYPE(zone, &timezone_type))
        return method == NAME(dst) ? Py_None : Py_NewRef(offset_of(zone));
    OWNED PyObject *offset = PyObject_CallMethodOneArg(zone, method, moment);
    if (offset && offset != Py_None && !is_delta(offset))
        return PyErr_Format(PyExc_TypeError, "tzinfo.%U() must return None or timedelta, not '%.200s'", method,
                            Py_TYPE(offset)->tp_name);
    return offset && (offset == Py_None || check_offset(offset) == 0) ? ref_take(&offset) : NULL;
}

int zone_ask_ticks(PyObject *zone, PyObject *method, PyObject *moment, int64_t *ticks)
{
    OWNED PyObject *offset = zone_ask_offset(zone, method, moment);
    *ticks = offset && offset != Py_None ? (int64_t)delta_ticks(offset) : NO_OFFSET;
    return offset ? 0 : -1;
}

PyObject *zone_ask_name(PyObject *zone, PyObject *moment)
{
    OWNED PyObject *name = zone == Py_None ? Py_None : PyObject_CallMethodOneArg(zone, NAME(tzname), moment);
    if (name && name != Py_None && !PyUnicode_Check(name))
        return PyErr_Format(PyExc_TypeError, "tzinfo.tzname() must return None or a string, not '%s'",
                            Py_TYPE(name)->tp_name);
    return ref_take(&name);
}

/* tzinfo */

static PyObject *unimplemented(const char *method)
{
    return PyErr_Format(PyExc_NotImplementedError, "a tzinfo subclass must implement %s()", method);
}

BUILTIN_METHOD_O(tzinfo, tzname, dt, ZONE_NAME_DOC) { return unimplemented("tzname"); }
BUILTIN_METHOD_O(tzinfo, utcoffset, dt, ZONE_OFFSET_DOC) { return unimplemented("utcoffset"); }
BUILTIN_METHOD_O(tzinfo, dst, dt, ZONE_DST_DOC) { return unimplemented("dst"); }

int zone_check_own_datetime(PyObject *zone, PyObject *moment)
{
    if (!is_datetime(moment))
        return error_format(PyExc_TypeError, "fromutc: argument must be a datetime");
    return PyDateTime_DATE_GET_TZINFO(moment) == zone
               ? 0
               : error_format(PyExc_ValueError, "fromutc: dt.tzinfo is not self");
}

static int require_ticks(PyObject *zone, PyObject *method, PyObject *moment, int64_t *ticks, const char *complaint)
{
    return zone_ask_ticks(zone, method, moment, ticks) < 0 ? -1
           : *ticks == NO_OFFSET                           ? error_format(PyExc_ValueError, "fromutc: %s", complaint)
                                                           : 0;
}

BUILTIN_METHOD_O(tzinfo, fromutc, dt, ZONE_FROMUTC_DOC)
{
    int64_t offset, saving;
    if (zone_check_own_datetime(self, dt) < 0 ||
        require_ticks(self, NAME(utcoffset), dt, &offset, "non-None utcoffset() result required") < 0 ||
        require_ticks(self, NAME(dst), dt, &saving, "non-None dst() result required") < 0)
        return NULL;
    OWNED PyObject *standard = datetime_shifted(dt, offset - saving);
    if (!standard ||
        require_ticks(self, NAME(dst), standard, &saving, "tz.dst() gave inconsistent results; cannot convert") < 0)
        return NULL;
    return saving ? datetime_shifted(standard, saving) : ref_take(&standard);
}

BUILTIN_METHOD_NOARGS(tzinfo, __reduce__, "Return what pickle needs to rebuild the zone.")
{
    OWNED PyObject *method = NULL;
    int found = PyObject_GetOptionalAttr(self, NAME(__getinitargs__), &method);
    OWNED PyObject *arguments = found < 0 ? NULL : found ? PyObject_CallNoArgs(method) : PyTuple_New(0);
    return arguments
               ? Py_BuildValue("OON", Py_TYPE(self), arguments, PyObject_CallMethodNoArgs(self, NAME(__getstate__)))
               : NULL;
}

PyTypeObject tzinfo_type = {
    TYPE_HEAD("datetime.tzinfo", PyDateTime_TZInfo),
    .tp_flags = Py_TPFLAGS_BASETYPE,
    .tp_doc = "The base class of time zones.",
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(tzinfo, tzname),
                                  BUILTIN_ROW(tzinfo, utcoffset),
                                  BUILTIN_ROW(tzinfo, dst),
                                  BUILTIN_ROW(tzinfo, fromutc),
                                  BUILTIN_ROW(tzinfo, __reduce__),
                                  {0}},
    .tp_new = PyType_GenericNew,
};

/* timezone */

PyObject *timezone_make(PyObject *offset, PyObject *name)
{
    if (!name && delta_ticks(offset) == 0)
        return timezone_utc;
    timezone_object *self = check_offset(offset) < 0 ? NULL : object_alloc(&timezone_type, sizeof(timezone_object));
    if (self) {
        self->offset = Py_NewRef(offset);
        self->name = Py_XNewRef(name);
    }
    return (PyObject *)self;
}

#define timezone_new_signature(PARAM, MARK) PARAM(object, offset) PARAM(object, name, ABSENT)
BUILTIN_NEW(timezone, "A zone at a fixed offset from UTC.")
{
    if (!is_delta(args.offset))
        return PyErr_Format(PyExc_TypeError, "timezone() argument 1 must be datetime.timedelta, not %T", args.offset);
    if (args.name && !PyUnicode_Check(args.name))
        return PyErr_Format(PyExc_TypeError, "timezone() argument 2 must be str, not %T", args.name);
    return timezone_make(args.offset, args.name);
}

static void timezone_dealloc(PyObject *self)
{
    Py_DECREF(offset_of(self));
    Py_XDECREF(name_of(self));
    heap_free(self);
}

static PyObject *timezone_repr(PyObject *self)
{
    return PyUnicode_FromFormat(self == timezone_utc ? "%T.utc"
                                : name_of(self)      ? "%T(%R, %R)"
                                                     : "%T(%R)",
                                self, offset_of(self), name_of(self));
}

static PyObject *timezone_str(PyObject *self)
{
    if (name_of(self))
        return Py_NewRef(name_of(self));
    STR_BUILDER(out);
    builder_add_ascii(&out, "UTC");
    if (delta_ticks(offset_of(self)))
        text_add_offset(&out, (int64_t)delta_ticks(offset_of(self)), ":");
    return builder_finish(&out);
}

static Py_hash_t timezone_hash(PyObject *self) { return delta_type.tp_hash(offset_of(self)); }

static PyObject *timezone_richcompare(PyObject *self, PyObject *other, int op)
{
    return (op == Py_EQ || op == Py_NE) && Py_IS_TYPE(other, &timezone_type)
               ? delta_type.tp_richcompare(offset_of(self), offset_of(other), op)
               : Py_NotImplemented;
}

static bool check_moment(PyObject *moment, const char *method)
{
    return moment == Py_None || is_datetime(moment) ||
           PyErr_Format(PyExc_TypeError, "%s(dt) argument must be a datetime instance or None, not %.200s", method,
                        Py_TYPE(moment)->tp_name);
}

BUILTIN_METHOD_O(timezone, tzname, dt, ZONE_NAME_DOC) { return check_moment(dt, "tzname") ? timezone_str(self) : NULL; }
BUILTIN_METHOD_O(timezone, utcoffset, dt, ZONE_OFFSET_DOC)
{
    return check_moment(dt, "utcoffset") ? Py_NewRef(offset_of(self)) : NULL;
}
BUILTIN_METHOD_O(timezone, dst, dt, ZONE_DST_DOC) { return check_moment(dt, "dst") ? Py_None : NULL; }
BUILTIN_METHOD_O(timezone, fromutc, dt, ZONE_FROMUTC_DOC)
{
    return zone_check_own_datetime(self, dt) < 0 ? NULL : datetime_shifted(dt, delta_ticks(offset_of(self)));
}
BUILTIN_METHOD_NOARGS(timezone, __getinitargs__, "Return the arguments that rebuild the zone.")
{
    return PyTuple_Pack(name_of(self) ? 2 : 1, offset_of(self), name_of(self));
}

static PyMethodDef timezone_methods[] = {
    BUILTIN_ROW(timezone, tzname),  BUILTIN_ROW(timezone, utcoffset),       BUILTIN_ROW(timezone, dst),
    BUILTIN_ROW(timezone, fromutc), BUILTIN_ROW(timezone, __getinitargs__), {0},
};

PyTypeObject timezone_type = {
    TYPE_HEAD("datetime.timezone", timezone_object),
    .tp_doc = timezone_doc,
    .tp_base = &tzinfo_type,
    .tp_dealloc = timezone_dealloc,
    .tp_repr = timezone_repr,
    .tp_hash = timezone_hash,
    .tp_str = timezone_str,
    .tp_richcompare = timezone_richcompare,
    .tp_methods = timezone_methods,
    .tp_new = timezone_new,
    .tp_vectorcall = timezone_vectorcall,
};
