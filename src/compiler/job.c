/* compiler/job.c: the services that a compilation's stages share. */
#include "compiler/job.h"

PyObject *job_run(job *job, job_work *work, void *input)
{
    PyObject *volatile result = NULL;
    if (!setjmp(job->escape))
        result = Py_NewRef(work(job, input));
    EACH(object, job->kept)
        Py_DECREF(object);
    arena_free(&job->scratch);
    arena_free(&job->memory);
    return result;
}

/* Errors */

void job_fail(job *job) { longjmp(job->escape, 1); }

void job_out_of_memory(job *job)
{
    PyErr_NoMemory();
    job_fail(job);
}

void job_raise(job *job, PyObject *type, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    PyErr_FormatV(type, format, arguments);
    va_end(arguments);
    job_fail(job);
}

/* The line is shown only if the source is a file. It is taken from the decoded text, whose line ends are plain. */
static PyObject *line_to_show(job *job, int line)
{
    PyObject *in_file = PyErr_ProgramTextObject(job->filename, line);
    if (!in_file)
        return Py_None;
    job_keep(job, in_file);
    const char *start = job->text;
    while (start && --line > 0 && (start = strchr(start, '\n')))
        start++;
    if (!start || !*start)
        return in_file;
    size_t length = strcspn(start, "\n");
    return job_keep(job, PyUnicode_DecodeUTF8(start, length + !!start[length], NULL));
}

static _Noreturn void fail_with_syntax_error(job *job, span at, PyObject *message)
{
    PyObject *text = line_to_show(job, at.line);
    PyObject *arguments = job_keep(job, Py_BuildValue("O(OiiOii)", message, job->filename, at.line, at.column + 1, text,
                                                      at.end_line, at.end_column + 1));
    PyErr_SetObject(PyExc_SyntaxError, arguments);
    job_fail(job);
}

void job_syntax_error(job *job, span at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    PyObject *message = PyUnicode_FromFormatV(format, arguments);
    va_end(arguments);
    fail_with_syntax_error(job, at, job_keep(job, message));
}

void job_warn(job *job, span at, const char *format, ...)
{
    if (job->muted)
        return;
    va_list arguments;
    va_start(arguments, format);
    PyObject *message = PyUnicode_FromFormatV(format, arguments);
    va_end(arguments);
    job_keep(job, message);
    if (PyErr_WarnExplicitObject(PyExc_SyntaxWarning, message, job->filename, at.line, NULL, NULL) == 0)
        return;
    if (!PyErr_ExceptionMatches(PyExc_SyntaxWarning))
        job_fail(job);
    /* A warning that was made an error is more use as a SyntaxError, which shows the place. */
    PyErr_Clear();
    fail_with_syntax_error(job, at, message);
}

/* Memory */

void *job_grow(job *job, arena *arena, void *items, int *capacity, size_t item_size)
{
    if (*capacity > INT_MAX / 4)
        job_out_of_memory(job);
    int larger = *capacity < 4 ? 8 : 2 * *capacity;
    void *moved = job_alloc_in(job, arena, larger * item_size);
    if (items)
        memcpy(moved, items, *capacity * item_size);
    *capacity = larger;
    return moved;
}

PyObject *job_keep(job *job, PyObject *object)
{
    if (!object)
        job_fail(job);
    /* A slot is always free, so the object is safe before anything else can fail. */
    if (!job->kept.capacity) {
        enum { FIRST_CAPACITY = 64 };
        job->kept.items = arena_alloc(&job->memory, FIRST_CAPACITY * sizeof(PyObject *));
        if (!job->kept.items) {
            Py_DECREF(object);
            job_out_of_memory(job);
        }
        job->kept.capacity = FIRST_CAPACITY;
    }
    job->kept.items[job->kept.count++] = object;
    if (job->kept.count == job->kept.capacity)
        job->kept.items = job_grow(job, &job->memory, job->kept.items, &job->kept.capacity, sizeof(PyObject *));
    return object;
}

PyObject *job_intern(job *job, PyObject *text)
{
    if (text)
        PyUnicode_InternInPlace(&text);
    return job_keep(job, text);
}

PyObject *job_tuple(job *job, PyObject *const *items, int count)
{
    PyObject *tuple = job_keep(job, PyTuple_New(count));
    for (int i = 0; i < count; i++)
        PyTuple_SET_ITEM(tuple, i, Py_NewRef(items[i]));
    return tuple;
}

/* Tables */

enum { SMALL_TABLE = 8 };

static size_t hash_address(const void *address) { return (uintptr_t)address * 0x9E3779B97F4A7C15u >> 32; }

static int *table_slot(const table *table, PyObject *key)
{
    size_t mask = 2 * (size_t)table->capacity - 1;
    for (size_t i = hash_address(key);; i++) {
        int *slot = &table->slots[i & mask];
        if (!*slot || table->items[*slot - 1].key == key)
            return slot;
    }
}

int table_find(const table *table, PyObject *key)
{
    if (table->slots)
        return *table_slot(table, key) - 1;
    for (int i = 0; i < table->count; i++)
        if (table->items[i].key == key)
            return i;
    return -1;
}

int table_add(job *job, arena *arena, table *table, PyObject *key)
{
    int position = table_find(table, key);
    if (position >= 0)
        return position;
    if (table->count == table->capacity) {
        table->items = job_grow(job, arena, table->items, &table->capacity, sizeof *table->items);
        if (table->capacity > SMALL_TABLE) {
            size_t size = 2 * (size_t)table->capacity * sizeof(int);
            table->slots = memset(job_alloc_in(job, arena, size), 0, size);
            for (int i = 0; i < table->count; i++)
                *table_slot(table, table->items[i].key) = i + 1;
        }
    }
    table->items[table->count++] = (table_entry){key, 0};
    if (table->slots)
        *table_slot(table, key) = table->count;
    return table->count - 1;
}

PyObject *table_keys(job *job, const table *table)
{
    PyObject *tuple = job_keep(job, PyTuple_New(table->count));
    for (int i = 0; i < table->count; i++)
        PyTuple_SET_ITEM(tuple, i, Py_NewRef(table->items[i].key));
    return tuple;
}

/* Text */

void job_text_add(job *job, job_text *text, const char *bytes, size_t length)
{
    if (!length)
        return;
    while ((size_t)(text->capacity - text->count) < length)
        text->items = job_grow(job, &job->memory, text->items, &text->capacity, 1);
    memcpy(text->items + text->count, bytes, length);
    text->count += length;
}

void job_text_add_str(job *job, job_text *text, PyObject *str)
{
    if (PyUnicode_IS_ASCII(str))
        return job_text_add(job, text, PyUnicode_DATA(str), PyUnicode_GET_LENGTH(str));
    PyObject *bytes = job_keep(job, PyUnicode_AsEncodedString(str, "utf-8", "surrogatepass"));
    job_text_add(job, text, PyBytes_AS_STRING(bytes), PyBytes_GET_SIZE(bytes));
}

PyObject *job_text_finish(job *job, const job_text *text)
{
    return job_keep(job, PyUnicode_DecodeUTF8(text->items ? text->items : "", text->count, "surrogatepass"));
}
