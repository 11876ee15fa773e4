/* datetime.h: the layouts of the datetime module's types, and the capsule through which extensions make them. */
#pragma once

#include "Python.h"

#define DATETIME_H
#define _PyDateTime_DATE_DATASIZE 4
#define _PyDateTime_TIME_DATASIZE 6
#define _PyDateTime_DATETIME_DATASIZE 10

typedef struct {
    PyObject_HEAD
    Py_hash_t hashcode;
    int days, seconds, microseconds; /* Only the days may be negative. */
} PyDateTime_Delta;
typedef struct {
    PyObject_HEAD
} PyDateTime_TZInfo;

/* The data is big-endian: year (2 bytes), month, day for a date, then hour, minute, second, microsecond (3 bytes) for
 * a time. Without `hastzinfo` the object may end before `tzinfo`. */
#define _PyTZINFO_HEAD  \
    PyObject ob_base;   \
    Py_hash_t hashcode; \
    char hastzinfo;
typedef struct {
    _PyTZINFO_HEAD
} _PyDateTime_BaseTZInfo;
typedef struct {
    _PyTZINFO_HEAD unsigned char data[_PyDateTime_DATE_DATASIZE];
} PyDateTime_Date;
typedef struct {
    _PyTZINFO_HEAD unsigned char data[_PyDateTime_TIME_DATASIZE], fold;
    PyObject *tzinfo;
} PyDateTime_Time;
typedef struct {
    _PyTZINFO_HEAD unsigned char data[_PyDateTime_DATETIME_DATASIZE], fold;
    PyObject *tzinfo;
} PyDateTime_DateTime;

typedef struct {
    PyTypeObject *DateType, *DateTimeType, *TimeType, *DeltaType, *TZInfoType;
    PyObject *TimeZone_UTC;
    PyObject *(*Date_FromDate)(int, int, int, PyTypeObject *);
    PyObject *(*DateTime_FromDateAndTime)(int, int, int, int, int, int, int, PyObject *, PyTypeObject *);
    PyObject *(*Time_FromTime)(int, int, int, int, PyObject *, PyTypeObject *);
    PyObject *(*Delta_FromDelta)(int, int, int, int, PyTypeObject *);
    PyObject *(*TimeZone_FromTimeZone)(PyObject *, PyObject *);
    PyObject *(*DateTime_FromTimestamp)(PyObject *, PyObject *, PyObject *);
    PyObject *(*Date_FromTimestamp)(PyObject *, PyObject *);
    PyObject *(*DateTime_FromDateAndTimeAndFold)(int, int, int, int, int, int, int, PyObject *, int, PyTypeObject *);
    PyObject *(*Time_FromTimeAndFold)(int, int, int, int, PyObject *, int, PyTypeObject *);
} PyDateTime_CAPI;

#define PyDateTime_CAPSULE_NAME "datetime.datetime_CAPI"

_Py_INLINE int _PyDateTime_Number(const unsigned char *at, int size)
{
    return size == 2 ? at[0] << 8 | at[1] : at[0] << 16 | at[1] << 8 | at[2];
}

#define _PyDateTime_HAS_TZINFO(o) (((_PyDateTime_BaseTZInfo *)(o))->hastzinfo)
#define PyDateTime_GET_YEAR(o) _PyDateTime_Number(((PyDateTime_Date *)(o))->data, 2)
#define PyDateTime_GET_MONTH(o) (((PyDateTime_Date *)(o))->data[2])
#define PyDateTime_GET_DAY(o) (((PyDateTime_Date *)(o))->data[3])
#define PyDateTime_DATE_GET_HOUR(o) (((PyDateTime_DateTime *)(o))->data[4])
#define PyDateTime_DATE_GET_MINUTE(o) (((PyDateTime_DateTime *)(o))->data[5])
#define PyDateTime_DATE_GET_SECOND(o) (((PyDateTime_DateTime *)(o))->data[6])
#define PyDateTime_DATE_GET_MICROSECOND(o) _PyDateTime_Number(((PyDateTime_DateTime *)(o))->data + 7, 3)
#define PyDateTime_DATE_GET_FOLD(o) (((PyDateTime_DateTime *)(o))->fold)
#define PyDateTime_DATE_GET_TZINFO(o) (_PyDateTime_HAS_TZINFO(o) ? ((PyDateTime_DateTime *)(o))->tzinfo : Py_None)
#define PyDateTime_TIME_GET_HOUR(o) (((PyDateTime_Time *)(o))->data[0])
#define PyDateTime_TIME_GET_MINUTE(o) (((PyDateTime_Time *)(o))->data[1])
#define PyDateTime_TIME_GET_SECOND(o) (((PyDateTime_Time *)(o))->data[2])
#define PyDateTime_TIME_GET_MICROSECOND(o) _PyDateTime_Number(((PyDateTime_Time *)(o))->data + 3, 3)
#define PyDateTime_TIME_GET_FOLD(o) (((PyDateTime_Time *)(o))->fold)
#define PyDateTime_TIME_GET_TZINFO(o) (_PyDateTime_HAS_TZINFO(o) ? ((PyDateTime_Time *)(o))->tzinfo : Py_None)
#define PyDateTime_DELTA_GET_DAYS(o) (((PyDateTime_Delta *)(o))->days)
#define PyDateTime_DELTA_GET_SECONDS(o) (((PyDateTime_Delta *)(o))->seconds)
#define PyDateTime_DELTA_GET_MICROSECONDS(o) (((PyDateTime_Delta *)(o))->microseconds)

/* The rest needs PyDateTime_IMPORT to have run in the same file. */
static PyDateTime_CAPI *PyDateTimeAPI __attribute__((unused));
#define PyDateTime_IMPORT PyDateTimeAPI = (PyDateTime_CAPI *)PyCapsule_Import(PyDateTime_CAPSULE_NAME, 0)

#define PyDateTime_TimeZone_UTC PyDateTimeAPI->TimeZone_UTC
#define PyDate_Check(o) PyObject_TypeCheck(o, PyDateTimeAPI->DateType)
#define PyDate_CheckExact(o) Py_IS_TYPE(o, PyDateTimeAPI->DateType)
#define PyDateTime_Check(o) PyObject_TypeCheck(o, PyDateTimeAPI->DateTimeType)
#define PyDateTime_CheckExact(o) Py_IS_TYPE(o, PyDateTimeAPI->DateTimeType)
#define PyTime_Check(o) PyObject_TypeCheck(o, PyDateTimeAPI->TimeType)
#define PyTime_CheckExact(o) Py_IS_TYPE(o, PyDateTimeAPI->TimeType)
#define PyDelta_Check(o) PyObject_TypeCheck(o, PyDateTimeAPI->DeltaType)
#define PyDelta_CheckExact(o) Py_IS_TYPE(o, PyDateTimeAPI->DeltaType)
#define PyTZInfo_Check(o) PyObject_TypeCheck(o, PyDateTimeAPI->TZInfoType)
#define PyTZInfo_CheckExact(o) Py_IS_TYPE(o, PyDateTimeAPI->TZInfoType)

#define PyDate_FromDate(year, month, day) PyDateTimeAPI->Date_FromDate(year, month, day, PyDateTimeAPI->DateType)
#define PyDateTime_FromDateAndTimeAndFold(year, month, day, hour, minute, second, microsecond, fold)                   \
    PyDateTimeAPI->DateTime_FromDateAndTimeAndFold(year, month, day, hour, minute, second, microsecond, Py_None, fold, \
                                                   PyDateTimeAPI->DateTimeType)
#define PyDateTime_FromDateAndTime(year, month, day, hour, minute, second, microsecond) \
    PyDateTime_FromDateAndTimeAndFold(year, month, day, hour, minute, second, microsecond, 0)
#define PyTime_FromTimeAndFold(hour, minute, second, microsecond, fold) \
    PyDateTimeAPI->Time_FromTimeAndFold(hour, minute, second, microsecond, Py_None, fold, PyDateTimeAPI->TimeType)
#define PyTime_FromTime(hour, minute, second, microsecond) PyTime_FromTimeAndFold(hour, minute, second, microsecond, 0)
#define PyDelta_FromDSU(days, seconds, microseconds) \
    PyDateTimeAPI->Delta_FromDelta(days, seconds, microseconds, 1, PyDateTimeAPI->DeltaType)
#define PyTimeZone_FromOffset(offset) PyDateTimeAPI->TimeZone_FromTimeZone(offset, NULL)
#define PyTimeZone_FromOffsetAndName(offset, name) PyDateTimeAPI->TimeZone_FromTimeZone(offset, name)
#define PyDateTime_FromTimestamp(args) \
    PyDateTimeAPI->DateTime_FromTimestamp((PyObject *)PyDateTimeAPI->DateTimeType, args, NULL)
#define PyDate_FromTimestamp(args) PyDateTimeAPI->Date_FromTimestamp((PyObject *)PyDateTimeAPI->DateType, args)
