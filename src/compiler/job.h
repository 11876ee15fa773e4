/* compiler/job.h: the memory and the error handling that every stage of one compilation shares.
 *
 * Invariants:
 *  - Whatever a stage allocates lives in the job's arenas, and every object it makes is handed to job_keep() at
 *    once. So nothing needs releasing on the way out, and a failure simply leaves through longjmp.
 *  - A function that takes a job therefore never returns an error. It must not hold an OWNED variable or any other
 *    resource across a call that takes the job.
 */
#pragma once

#include "base/arena.h"
#include "types/str/str.h"

#include <setjmp.h>

/* A stretch of source. Lines count from 1, and columns are UTF-8 bytes from 0. */
typedef struct {
    int line, column, end_line, end_column;
} span;

#define NO_SPAN ((span){-1, -1, -1, -1})

static inline span span_join(span first, span last)
{
    return (span){first.line, first.column, last.end_line, last.end_column};
}

/* A growing array in an arena. Zeroed, it is empty. */
#define ARENA_LIST(type)     \
    struct {                 \
        type *items;         \
        int count, capacity; \
    }

/* Maps objects, by identity, to their position in the order of arrival and to an int. Zeroed, it is empty. */
typedef struct {
    PyObject *key;
    int value;
} table_entry;

typedef struct {
    table_entry *items;
    int count, capacity;
    int *slots; /* 2 * capacity positions, each plus one; NULL while the table is small */
} table;

typedef struct job {
    arena memory;  /* lasts as long as the job */
    arena scratch; /* rewound after each code object */
    jmp_buf escape;
    ARENA_LIST(PyObject *) kept;
    struct constant_slot *constants;
    size_t constant_count, constant_capacity;
    PyObject *filename;
    const char *text; /* the decoded source, or NULL when compiling a tree */
    int mode, flags, optimize, feature_version;
    span last_future; /* the last of the leading `from __future__` statements */
    int muted;        /* warnings are dropped while positive */
} job;

typedef PyObject *job_work(job *job, void *input);

/* Runs work, frees what the job holds and returns a new reference to work's result, or NULL with an exception set. */
PyObject *job_run(job *job, job_work *work, void *input);

/* Leaves the job with the exception that is set. */
_Noreturn void job_fail(job *job);
_Noreturn void job_out_of_memory(job *job);
_Noreturn void job_raise(job *job, PyObject *type, const char *format, ...);
_Noreturn void job_syntax_error(job *job, span at, const char *format, ...);
void job_warn(job *job, span at, const char *format, ...);

static inline int job_check(job *job, int status)
{
    if (status < 0)
        job_fail(job);
    return status;
}

static inline void job_check_stack(job *job)
{
    if (stack_check(" during compilation") < 0)
        job_fail(job);
}

/* Takes over the result of a call that returns a new reference or fails. */
PyObject *job_keep(job *job, PyObject *object);

/* Returns the interned str equal to text, whose reference is taken over. */
PyObject *job_intern(job *job, PyObject *text);

/* Returns the job's one copy of a constant, so that constants which no program can tell apart are identical. */
PyObject *job_constant(job *job, PyObject *value);

static inline void *job_alloc_in(job *job, arena *arena, size_t size)
{
    void *block = arena_alloc(arena, size ? size : 1);
    if (!block)
        job_out_of_memory(job);
    return block;
}

#define JOB_ARRAY(job, arena, type, count) ((type *)job_alloc_in(job, &(job)->arena, (size_t)(count) * sizeof(type)))
#define JOB_ZEROED(job, arena, type, count) \
    ((type *)memset(JOB_ARRAY(job, arena, type, count), 0, (size_t)(count) * sizeof(type)))

void *job_grow(job *job, arena *arena, void *items, int *capacity, size_t item_size);

/* Adds a slot to an ARENA_LIST and returns its address. Compute the value first if that may push to the same list. */
#define LIST_SLOT(job, arena, list)                                                                                  \
    ((list).count == (list).capacity                                                                                 \
         ? (void)((list).items = job_grow(job, &(job)->arena, (list).items, &(list).capacity, sizeof *(list).items)) \
         : (void)0,                                                                                                  \
     &(list).items[(list).count++])

#define LIST_PUSH(job, arena, list, value)       \
    do {                                         \
        typeof(*(list).items) pushed_ = (value); \
        *LIST_SLOT(job, arena, list) = pushed_;  \
    } while (0)

/* Visits each item of anything that has `items` and `count`. */
#define EACH(item, list)                                                                                \
    for (typeof(*(list).items) *item##_at = (list).items, *item##_end = item##_at + (list).count, item; \
         item##_at != item##_end && (item = *item##_at, true); item##_at++)

/* Returns the position of key, or -1. */
int table_find(const table *table, PyObject *key);

/* Returns the position of key, adding it with the value 0 if it is new. */
int table_add(job *job, arena *arena, table *table, PyObject *key);

static inline int table_get(const table *table, PyObject *key)
{
    int position = table_find(table, key);
    return position < 0 ? 0 : table->items[position].value;
}

/* Returns the address of key's value, which is good until the next addition. */
static inline int *table_value(job *job, arena *arena, table *table, PyObject *key)
{
    int position = table_add(job, arena, table, key);
    return &table->items[position].value;
}

PyObject *job_tuple(job *job, PyObject *const *items, int count);
PyObject *table_keys(job *job, const table *table);

/* UTF-8 text that is built up in the job's memory. */
typedef ARENA_LIST(char) job_text;

void job_text_add(job *job, job_text *text, const char *bytes, size_t length);
void job_text_add_str(job *job, job_text *text, PyObject *str);
PyObject *job_text_finish(job *job, const job_text *text);
