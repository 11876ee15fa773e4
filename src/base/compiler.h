/* base/compiler.h: short names for the compiler attributes that the runtime uses. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
#define MAYBE_UNUSED __attribute__((unused))
#define FALLTHROUGH __attribute__((fallthrough))
#define UNREACHABLE() (assert(!"unreachable"), __builtin_unreachable())

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define ROUND_UP(value, power_of_two) (((value) + ((power_of_two)-1)) & ~(size_t)((power_of_two)-1))

/* Adds a pointer to a list that the linker gathers, so that no central table names every entry. */
#define LINKER_LIST_ADD(list, label, pointer) \
    static const void *const list##_##label __attribute__((used, section(#list))) = (pointer)
#define LINKER_LIST_DECLARE(list) extern const void *const __start_##list[], *const __stop_##list[]
#define LINKER_LIST_BEGIN(list) __start_##list
#define LINKER_LIST_END(list) __stop_##list

/* Whether something lies in the file that holds Krait, as its static types and functions do. */
ALWAYS_INLINE bool is_built_in(const void *address)
{
    extern __attribute__((visibility("hidden"))) const char __ehdr_start[], _end[];
    return (const char *)address >= __ehdr_start && (const char *)address < _end;
}
