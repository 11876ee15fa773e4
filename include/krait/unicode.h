/* krait/unicode.h: str. */
#pragma once

typedef struct {
    PyObject_HEAD
    Py_ssize_t length;
    Py_hash_t hash;
    struct {
        unsigned int interned : 2, kind : 3, compact : 1, ascii : 1, statically_allocated : 1, : 24;
    } state;
} PyASCIIObject;
typedef struct {
    PyASCIIObject _base;
    Py_ssize_t utf8_length;
    char *utf8;
} PyCompactUnicodeObject;
typedef struct {
    PyCompactUnicodeObject _base;
    union {
        void *any;
        Py_UCS1 *latin1;
        Py_UCS2 *ucs2;
        Py_UCS4 *ucs4;
    } data;
} PyUnicodeObject;
typedef struct PyUnicodeWriter PyUnicodeWriter;
enum PyUnicode_Kind { PyUnicode_1BYTE_KIND = 1, PyUnicode_2BYTE_KIND = 2, PyUnicode_4BYTE_KIND = 4 };

#define Py_UNICODE_SIZE SIZEOF_WCHAR_T
#define Py_UNICODE_REPLACEMENT_CHARACTER ((Py_UCS4)0xFFFD)
#define SSTATE_NOT_INTERNED 0
#define SSTATE_INTERNED_MORTAL 1
#define SSTATE_INTERNED_IMMORTAL 2
#define SSTATE_INTERNED_IMMORTAL_STATIC 3

PyAPI_DATA(PyTypeObject) PyUnicodeIter_Type;
PyAPI_DATA(PyTypeObject) PyUnicode_Type;
PyAPI_DATA(const unsigned char) _Py_ascii_whitespace[];

PyAPI_FUNC(PyUnicodeWriter *) PyUnicodeWriter_Create(Py_ssize_t);
PyAPI_FUNC(int)
    PyUnicodeWriter_DecodeUTF8Stateful(PyUnicodeWriter *, const char *, Py_ssize_t, const char *, Py_ssize_t *);
PyAPI_FUNC(void) PyUnicodeWriter_Discard(PyUnicodeWriter *);
PyAPI_FUNC(PyObject *) PyUnicodeWriter_Finish(PyUnicodeWriter *);
PyAPI_FUNC(int) PyUnicodeWriter_Format(PyUnicodeWriter *, const char *, ...);
PyAPI_FUNC(int) PyUnicodeWriter_WriteASCII(PyUnicodeWriter *, const char *, Py_ssize_t);
PyAPI_FUNC(int) PyUnicodeWriter_WriteChar(PyUnicodeWriter *, Py_UCS4);
PyAPI_FUNC(int) PyUnicodeWriter_WriteRepr(PyUnicodeWriter *, PyObject *);
PyAPI_FUNC(int) PyUnicodeWriter_WriteStr(PyUnicodeWriter *, PyObject *);
PyAPI_FUNC(int) PyUnicodeWriter_WriteSubstring(PyUnicodeWriter *, PyObject *, Py_ssize_t, Py_ssize_t);
PyAPI_FUNC(int) PyUnicodeWriter_WriteUCS4(PyUnicodeWriter *, Py_UCS4 *, Py_ssize_t);
PyAPI_FUNC(int) PyUnicodeWriter_WriteUTF8(PyUnicodeWriter *, const char *, Py_ssize_t);
PyAPI_FUNC(int) PyUnicodeWriter_WriteWideChar(PyUnicodeWriter *, const wchar_t *, Py_ssize_t);
PyAPI_FUNC(void) PyUnicode_Append(PyObject **, PyObject *);
PyAPI_FUNC(void) PyUnicode_AppendAndDel(PyObject **, PyObject *);
PyAPI_FUNC(Py_UCS4 *) PyUnicode_AsUCS4(PyObject *, Py_UCS4 *, Py_ssize_t, int);
PyAPI_FUNC(Py_UCS4 *) PyUnicode_AsUCS4Copy(PyObject *);
PyAPI_FUNC(const char *) PyUnicode_AsUTF8(PyObject *);
PyAPI_FUNC(const char *) PyUnicode_AsUTF8AndSize(PyObject *, Py_ssize_t *);
PyAPI_FUNC(Py_ssize_t) PyUnicode_AsWideChar(PyObject *, wchar_t *, Py_ssize_t);
PyAPI_FUNC(wchar_t *) PyUnicode_AsWideCharString(PyObject *, Py_ssize_t *);
PyAPI_FUNC(int) PyUnicode_Compare(PyObject *, PyObject *);
PyAPI_FUNC(int) PyUnicode_CompareWithASCIIString(PyObject *, const char *);
PyAPI_FUNC(PyObject *) PyUnicode_Concat(PyObject *, PyObject *);
PyAPI_FUNC(int) PyUnicode_Contains(PyObject *, PyObject *);
PyAPI_FUNC(Py_ssize_t) PyUnicode_CopyCharacters(PyObject *, Py_ssize_t, PyObject *, Py_ssize_t, Py_ssize_t);
PyAPI_FUNC(Py_ssize_t) PyUnicode_Count(PyObject *, PyObject *, Py_ssize_t, Py_ssize_t);
PyAPI_FUNC(void *) PyUnicode_DATA(PyObject *);
PyAPI_FUNC(int) PyUnicode_Equal(PyObject *, PyObject *);
PyAPI_FUNC(int) PyUnicode_EqualToUTF8(PyObject *, const char *);
PyAPI_FUNC(int) PyUnicode_EqualToUTF8AndSize(PyObject *, const char *, Py_ssize_t);
PyAPI_FUNC(Py_ssize_t) PyUnicode_Fill(PyObject *, Py_ssize_t, Py_ssize_t, Py_UCS4);
PyAPI_FUNC(Py_ssize_t) PyUnicode_Find(PyObject *, PyObject *, Py_ssize_t, Py_ssize_t, int);
PyAPI_FUNC(Py_ssize_t) PyUnicode_FindChar(PyObject *, Py_UCS4, Py_ssize_t, Py_ssize_t, int);
PyAPI_FUNC(PyObject *) PyUnicode_Format(PyObject *, PyObject *);
PyAPI_FUNC(PyObject *) PyUnicode_FromFormat(const char *, ...);
PyAPI_FUNC(PyObject *) PyUnicode_FromFormatV(const char *, va_list);
PyAPI_FUNC(PyObject *) PyUnicode_FromKindAndData(int, const void *, Py_ssize_t);
PyAPI_FUNC(PyObject *) PyUnicode_FromObject(PyObject *);
PyAPI_FUNC(PyObject *) PyUnicode_FromOrdinal(int);
PyAPI_FUNC(PyObject *) PyUnicode_FromString(const char *);
PyAPI_FUNC(PyObject *) PyUnicode_FromStringAndSize(const char *, Py_ssize_t);
PyAPI_FUNC(PyObject *) PyUnicode_FromWideChar(const wchar_t *, Py_ssize_t);
PyAPI_FUNC(Py_ssize_t) PyUnicode_GetLength(PyObject *);
PyAPI_FUNC(PyObject *) PyUnicode_InternFromString(const char *);
PyAPI_FUNC(void) PyUnicode_InternInPlace(PyObject **);
PyAPI_FUNC(int) PyUnicode_IsIdentifier(PyObject *);
PyAPI_FUNC(PyObject *) PyUnicode_Join(PyObject *, PyObject *);
PyAPI_FUNC(int) PyUnicode_KIND(PyObject *);
PyAPI_FUNC(PyObject *) PyUnicode_New(Py_ssize_t, Py_UCS4);
PyAPI_FUNC(PyObject *) PyUnicode_Partition(PyObject *, PyObject *);
PyAPI_FUNC(PyObject *) PyUnicode_RPartition(PyObject *, PyObject *);
PyAPI_FUNC(PyObject *) PyUnicode_RSplit(PyObject *, PyObject *, Py_ssize_t);
PyAPI_FUNC(Py_UCS4) PyUnicode_ReadChar(PyObject *, Py_ssize_t);
PyAPI_FUNC(PyObject *) PyUnicode_Replace(PyObject *, PyObject *, PyObject *, Py_ssize_t);
PyAPI_FUNC(int) PyUnicode_Resize(PyObject **, Py_ssize_t);
PyAPI_FUNC(PyObject *) PyUnicode_RichCompare(PyObject *, PyObject *, int);
PyAPI_FUNC(PyObject *) PyUnicode_Split(PyObject *, PyObject *, Py_ssize_t);
PyAPI_FUNC(PyObject *) PyUnicode_Splitlines(PyObject *, int);
PyAPI_FUNC(PyObject *) PyUnicode_Substring(PyObject *, Py_ssize_t, Py_ssize_t);
PyAPI_FUNC(Py_ssize_t) PyUnicode_Tailmatch(PyObject *, PyObject *, Py_ssize_t, Py_ssize_t, int);
PyAPI_FUNC(PyObject *) PyUnicode_Translate(PyObject *, PyObject *, const char *);
PyAPI_FUNC(int) PyUnicode_WriteChar(PyObject *, Py_ssize_t, Py_UCS4);
PyAPI_FUNC(int) _PyUnicode_IsAlpha(Py_UCS4);
PyAPI_FUNC(int) _PyUnicode_IsDecimalDigit(Py_UCS4);
PyAPI_FUNC(int) _PyUnicode_IsDigit(Py_UCS4);
PyAPI_FUNC(int) _PyUnicode_IsLinebreak(const Py_UCS4);
PyAPI_FUNC(int) _PyUnicode_IsLowercase(Py_UCS4);
PyAPI_FUNC(int) _PyUnicode_IsNumeric(Py_UCS4);
PyAPI_FUNC(int) _PyUnicode_IsPrintable(Py_UCS4);
PyAPI_FUNC(int) _PyUnicode_IsTitlecase(Py_UCS4);
PyAPI_FUNC(int) _PyUnicode_IsUppercase(Py_UCS4);
PyAPI_FUNC(int) _PyUnicode_IsWhitespace(const Py_UCS4);
PyAPI_FUNC(int) _PyUnicode_ToDecimalDigit(Py_UCS4);
PyAPI_FUNC(int) _PyUnicode_ToDigit(Py_UCS4);
PyAPI_FUNC(Py_UCS4) _PyUnicode_ToLowercase(Py_UCS4);
PyAPI_FUNC(double) _PyUnicode_ToNumeric(Py_UCS4);
PyAPI_FUNC(Py_UCS4) _PyUnicode_ToTitlecase(Py_UCS4);
PyAPI_FUNC(Py_UCS4) _PyUnicode_ToUppercase(Py_UCS4);

#define PyUnicode_Check(o) PyType_FastSubclass(Py_TYPE(o), Py_TPFLAGS_UNICODE_SUBCLASS)
#define PyUnicode_CheckExact(o) Py_IS_TYPE(o, &PyUnicode_Type)
#define _PyASCIIObject_CAST(o) ((PyASCIIObject *)(o))
#define _PyCompactUnicodeObject_CAST(o) ((PyCompactUnicodeObject *)(o))
#define _PyUnicodeObject_CAST(o) ((PyUnicodeObject *)(o))
#define PyUnicode_GET_LENGTH(o) ((Py_ssize_t)_PyASCIIObject_CAST(o)->length)
#define PyUnicode_KIND(o) ((int)_PyASCIIObject_CAST(o)->state.kind)
#define PyUnicode_CHECK_INTERNED(o) ((unsigned int)_PyASCIIObject_CAST(o)->state.interned)
#define PyUnicode_IS_ASCII(o) ((unsigned int)_PyASCIIObject_CAST(o)->state.ascii)
#define PyUnicode_IS_COMPACT(o) ((unsigned int)_PyASCIIObject_CAST(o)->state.compact)
#define PyUnicode_IS_READY(o) ((void)(o), 1)
_Py_INLINE int _PyUnicode_Ready(PyObject *Py_UNUSED(o)) { return 0; }
#define PyUnicode_READY(o) _PyUnicode_Ready(_PyObject_CAST(o))

_Py_INLINE int _PyUnicode_IsCompactASCII(PyObject *o) { return PyUnicode_IS_ASCII(o) && PyUnicode_IS_COMPACT(o); }

_Py_INLINE void *_PyUnicode_Data(PyObject *o)
{
    if (!PyUnicode_IS_COMPACT(o))
        return _PyUnicodeObject_CAST(o)->data.any;
    return (char *)o + (PyUnicode_IS_ASCII(o) ? sizeof(PyASCIIObject) : sizeof(PyCompactUnicodeObject));
}

_Py_INLINE Py_UCS4 _PyUnicode_Read(int kind, const void *data, Py_ssize_t at)
{
    return kind == 1   ? ((const Py_UCS1 *)data)[at]
           : kind == 2 ? ((const Py_UCS2 *)data)[at]
                       : ((const Py_UCS4 *)data)[at];
}

_Py_INLINE void _PyUnicode_Write(int kind, void *data, Py_ssize_t at, Py_UCS4 c)
{
    if (kind == 1)
        ((Py_UCS1 *)data)[at] = (Py_UCS1)c;
    else if (kind == 2)
        ((Py_UCS2 *)data)[at] = (Py_UCS2)c;
    else
        ((Py_UCS4 *)data)[at] = c;
}

_Py_INLINE Py_UCS4 _PyUnicode_CharAt(PyObject *o, Py_ssize_t at)
{
    return _PyUnicode_Read(PyUnicode_KIND(o), _PyUnicode_Data(o), at);
}

_Py_INLINE Py_UCS4 _PyUnicode_Ceiling(PyObject *o)
{
    return PyUnicode_IS_ASCII(o) ? 0x7f : PyUnicode_KIND(o) == 1 ? 0xff : PyUnicode_KIND(o) == 2 ? 0xffff : 0x10ffff;
}

#define PyUnicode_IS_COMPACT_ASCII(o) _PyUnicode_IsCompactASCII(_PyObject_CAST(o))
#define PyUnicode_DATA(o) _PyUnicode_Data(_PyObject_CAST(o))
#define PyUnicode_1BYTE_DATA(o) ((Py_UCS1 *)PyUnicode_DATA(o))
#define PyUnicode_2BYTE_DATA(o) ((Py_UCS2 *)PyUnicode_DATA(o))
#define PyUnicode_4BYTE_DATA(o) ((Py_UCS4 *)PyUnicode_DATA(o))
#define PyUnicode_READ(kind, data, at) _PyUnicode_Read((int)(kind), (const void *)(data), at)
#define PyUnicode_WRITE(kind, data, at, c) _PyUnicode_Write((int)(kind), (void *)(data), at, (Py_UCS4)(c))
#define PyUnicode_READ_CHAR(o, at) _PyUnicode_CharAt(_PyObject_CAST(o), at)
#define PyUnicode_MAX_CHAR_VALUE(o) _PyUnicode_Ceiling(_PyObject_CAST(o))

#define Py_UNICODE_ISLOWER _PyUnicode_IsLowercase
#define Py_UNICODE_ISUPPER _PyUnicode_IsUppercase
#define Py_UNICODE_ISTITLE _PyUnicode_IsTitlecase
#define Py_UNICODE_ISLINEBREAK _PyUnicode_IsLinebreak
#define Py_UNICODE_ISDECIMAL _PyUnicode_IsDecimalDigit
#define Py_UNICODE_ISDIGIT _PyUnicode_IsDigit
#define Py_UNICODE_ISNUMERIC _PyUnicode_IsNumeric
#define Py_UNICODE_ISPRINTABLE _PyUnicode_IsPrintable
#define Py_UNICODE_ISALPHA _PyUnicode_IsAlpha
#define Py_UNICODE_TOLOWER _PyUnicode_ToLowercase
#define Py_UNICODE_TOUPPER _PyUnicode_ToUppercase
#define Py_UNICODE_TOTITLE _PyUnicode_ToTitlecase
#define Py_UNICODE_TODECIMAL _PyUnicode_ToDecimalDigit
#define Py_UNICODE_TODIGIT _PyUnicode_ToDigit
#define Py_UNICODE_TONUMERIC _PyUnicode_ToNumeric
_Py_INLINE int Py_UNICODE_ISSPACE(Py_UCS4 c) { return c < 128 ? _Py_ascii_whitespace[c] : _PyUnicode_IsWhitespace(c); }
_Py_INLINE int Py_UNICODE_ISALNUM(Py_UCS4 c) { return Py_UNICODE_ISALPHA(c) || Py_UNICODE_ISNUMERIC(c); }
_Py_INLINE int Py_UNICODE_IS_SURROGATE(Py_UCS4 c) { return c >> 11 == 0xd800 >> 11; }
_Py_INLINE int Py_UNICODE_IS_HIGH_SURROGATE(Py_UCS4 c) { return c >> 10 == 0xd800 >> 10; }
_Py_INLINE int Py_UNICODE_IS_LOW_SURROGATE(Py_UCS4 c) { return c >> 10 == 0xdc00 >> 10; }
_Py_INLINE Py_UCS4 Py_UNICODE_HIGH_SURROGATE(Py_UCS4 c) { return 0xd7c0 + (c >> 10); }
_Py_INLINE Py_UCS4 Py_UNICODE_LOW_SURROGATE(Py_UCS4 c) { return 0xdc00 + c % 1024; }
_Py_INLINE Py_UCS4 Py_UNICODE_JOIN_SURROGATES(Py_UCS4 high, Py_UCS4 low)
{
    return 0x10000 + high % 1024 * 1024 + low % 1024;
}
