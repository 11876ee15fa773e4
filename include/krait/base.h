/* krait/base.h: linkage, basic typedefs and utility macros. */
#pragma once

#ifdef __cplusplus
#define _Py_EXTERN extern "C"
#define PY_CXX_CONST const
#else
#define _Py_EXTERN extern
#define PY_CXX_CONST
#endif
#define Py_EXPORTED_SYMBOL __attribute__((visibility("default")))
#define Py_IMPORTED_SYMBOL Py_EXPORTED_SYMBOL
#define Py_LOCAL_SYMBOL __attribute__((visibility("hidden")))
#define PyAPI_FUNC(type) _Py_EXTERN Py_EXPORTED_SYMBOL type
#define PyAPI_DATA(type) _Py_EXTERN Py_EXPORTED_SYMBOL type
#define PyMODINIT_FUNC PyAPI_FUNC(PyObject *)

#define Py_ALWAYS_INLINE __attribute__((always_inline))
#define Py_NO_INLINE __attribute__((noinline))
#define _Py_NO_RETURN __attribute__((noreturn))
#define _Py_INLINE static inline Py_ALWAYS_INLINE
#define Py_LOCAL(type) static type
#define Py_LOCAL_INLINE(type) static inline type
#define Py_DEPRECATED(version) __attribute__((deprecated))
#define Py_GCC_ATTRIBUTE(list) __attribute__(list)
#define Py_ALIGNED(bytes) __attribute__((aligned(bytes)))
#define Py_UNUSED(name) name##_unused __attribute__((unused))
#define Py_UNREACHABLE() __builtin_unreachable()
#define _Py_COMP_DIAG_PUSH _Pragma("GCC diagnostic push")
#define _Py_COMP_DIAG_IGNORE_DEPR_DECLS _Pragma("GCC diagnostic ignored \"-Wdeprecated-declarations\"")
#define _Py_COMP_DIAG_POP _Pragma("GCC diagnostic pop")

typedef ssize_t Py_ssize_t, Py_ssize_clean_t, Py_hash_t;
typedef size_t Py_uhash_t;
typedef intptr_t Py_intptr_t;
typedef uintptr_t Py_uintptr_t;
typedef uint8_t Py_UCS1;
typedef uint16_t Py_UCS2;
typedef uint32_t Py_UCS4;
typedef struct _object PyObject;
typedef struct _typeobject PyTypeObject;
typedef struct _longobject PyLongObject;
typedef struct _frame PyFrameObject;
typedef struct _ts PyThreadState;
typedef struct _is PyInterpreterState;
typedef struct PyCodeObject PyCodeObject;
typedef struct PyMethodDef PyMethodDef;
typedef struct PyMemberDef PyMemberDef;
typedef struct PyGetSetDef PyGetSetDef;
typedef struct PyModuleDef PyModuleDef;

#define HAVE_LONG_LONG 1
#define PY_LONG_LONG long long
#define PY_LLONG_MIN LLONG_MIN
#define PY_LLONG_MAX LLONG_MAX
#define PY_ULLONG_MAX ULLONG_MAX
#define PY_UINT32_T uint32_t
#define PY_UINT64_T uint64_t
#define PY_INT32_T int32_t
#define PY_INT64_T int64_t
#define PY_SSIZE_T_MAX SSIZE_MAX
#define PY_SSIZE_T_MIN (-PY_SSIZE_T_MAX - 1)
#define PY_SIZE_MAX SIZE_MAX
#define PY_FORMAT_SIZE_T "z"
#define Py_MEMCPY memcpy
#define Py_VA_COPY va_copy
#define PY_BIG_ENDIAN 0
#define PY_LITTLE_ENDIAN 1
#define Py_MATH_PI 3.14159265358979323846
#define Py_MATH_E 2.7182818284590452354
#define Py_MATH_TAU 6.2831853071795864769252867665590057683943L
#define Py_INFINITY ((double)INFINITY)
#define Py_HUGE_VAL HUGE_VAL
#define Py_NAN ((double)NAN)

#define _Py_CAST(type, value) ((type)(value))
#define _Py_STATIC_CAST(type, value) ((type)(value))
#define _Py_FUNC_CAST(type, function) ((type)(void (*)(void))(function))
#define Py_SAFE_DOWNCAST(value, wide, narrow) ((narrow)(value))
#define Py_ARITHMETIC_RIGHT_SHIFT(type, value, count) ((value) >> (count))
#define Py_MIN(a, b) ((a) > (b) ? (b) : (a))
#define Py_MAX(a, b) ((a) > (b) ? (a) : (b))
#define Py_ABS(a) ((a) < 0 ? -(a) : (a))
#define Py_IS_NAN(x) isnan(x)
#define Py_IS_INFINITY(x) isinf(x)
#define Py_IS_FINITE(x) isfinite(x)
#define _Py_QUOTE(text) #text
#define Py_STRINGIFY(text) _Py_QUOTE(text)
#define Py_CHARMASK(c) ((unsigned char)(c))
#define Py_ARRAY_LENGTH(array) (sizeof(array) / sizeof(*(array)))
#define Py_MEMBER_SIZE(type, member) sizeof(((type *)0)->member)
#define Py_BUILD_ASSERT_EXPR(truth) (0 * sizeof(char[(truth) ? 1 : -1]))
#define Py_BUILD_ASSERT(truth) ((void)Py_BUILD_ASSERT_EXPR(truth))
#define PyDoc_STR(text) text
#define PyDoc_VAR(name) static const char name[]
#define PyDoc_STRVAR(name, text) PyDoc_VAR(name) = text
