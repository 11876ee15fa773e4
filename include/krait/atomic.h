/* krait/atomic.h: the atomic operations that CPython's headers define, which the output of mypyc and others uses. */
#pragma once

// clang-format off
#define _Py_ATOMIC_ACCESS(name, type, suffix, load_order, store_order)                                               \
    _Py_INLINE type _Py_atomic_load_##name##suffix(const type *at) { return __atomic_load_n(at, load_order); }       \
    _Py_INLINE void _Py_atomic_store_##name##suffix(type *at, type value) { __atomic_store_n(at, value, store_order); }

#define _Py_ATOMIC_UPDATE(operation, builtin, name, type)                                                            \
    _Py_INLINE type _Py_atomic_##operation##_##name(type *at, type value) { return builtin(at, value, __ATOMIC_SEQ_CST); }

#define _Py_ATOMIC_INTEGER(name, type)                                                                               \
    _Py_ATOMIC_ACCESS(name, type, , __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)                                              \
    _Py_ATOMIC_ACCESS(name, type, _relaxed, __ATOMIC_RELAXED, __ATOMIC_RELAXED)                                      \
    _Py_ATOMIC_UPDATE(add, __atomic_fetch_add, name, type)                                                           \
    _Py_ATOMIC_UPDATE(and, __atomic_fetch_and, name, type)                                                           \
    _Py_ATOMIC_UPDATE(or, __atomic_fetch_or, name, type)                                                             \
    _Py_ATOMIC_UPDATE(exchange, __atomic_exchange_n, name, type)                                                     \
    _Py_INLINE type _Py_atomic_load_##name##_acquire(const type *at) { return __atomic_load_n(at, __ATOMIC_ACQUIRE); } \
    _Py_INLINE void _Py_atomic_store_##name##_release(type *at, type value) { __atomic_store_n(at, value, __ATOMIC_RELEASE); } \
    _Py_INLINE int _Py_atomic_compare_exchange_##name(type *at, type *expected, type value)                          \
    { return __atomic_compare_exchange_n(at, expected, value, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); }

_Py_ATOMIC_INTEGER(int, int)
_Py_ATOMIC_INTEGER(int8, int8_t)
_Py_ATOMIC_INTEGER(int16, int16_t)
_Py_ATOMIC_INTEGER(int32, int32_t)
_Py_ATOMIC_INTEGER(int64, int64_t)
_Py_ATOMIC_INTEGER(intptr, intptr_t)
_Py_ATOMIC_INTEGER(ssize, Py_ssize_t)
_Py_ATOMIC_INTEGER(uint, unsigned)
_Py_ATOMIC_INTEGER(uint8, uint8_t)
_Py_ATOMIC_INTEGER(uint16, uint16_t)
_Py_ATOMIC_INTEGER(uint32, uint32_t)
_Py_ATOMIC_INTEGER(uint64, uint64_t)
_Py_ATOMIC_INTEGER(uintptr, uintptr_t)
_Py_ATOMIC_INTEGER(ulong, unsigned long)

#define _Py_atomic_load_ptr(at) __atomic_load_n((void *const *)(at), __ATOMIC_SEQ_CST)
#define _Py_atomic_load_ptr_acquire(at) __atomic_load_n((void *const *)(at), __ATOMIC_ACQUIRE)
#define _Py_atomic_load_ptr_relaxed(at) __atomic_load_n((void *const *)(at), __ATOMIC_RELAXED)
#define _Py_atomic_store_ptr(at, value) __atomic_store_n((void **)(at), (void *)(value), __ATOMIC_SEQ_CST)
#define _Py_atomic_store_ptr_release(at, value) __atomic_store_n((void **)(at), (void *)(value), __ATOMIC_RELEASE)
#define _Py_atomic_store_ptr_relaxed(at, value) __atomic_store_n((void **)(at), (void *)(value), __ATOMIC_RELAXED)
#define _Py_atomic_exchange_ptr(at, value) __atomic_exchange_n((void **)(at), (void *)(value), __ATOMIC_SEQ_CST)
#define _Py_atomic_compare_exchange_ptr(at, expected, value) \
    __atomic_compare_exchange_n((void **)(at), (void **)(expected), (void *)(value), 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)
#define _Py_atomic_fence_acquire() __atomic_thread_fence(__ATOMIC_ACQUIRE)
#define _Py_atomic_fence_release() __atomic_thread_fence(__ATOMIC_RELEASE)
#define _Py_atomic_fence_seq_cst() __atomic_thread_fence(__ATOMIC_SEQ_CST)
    // clang-format on
