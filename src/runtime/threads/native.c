/* runtime/threads/native.c: operating-system threads and their local storage. */
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"

#include <gnu/libc-version.h>

/* Half of it is the margin below the stack limit, which must hold the nesting that deallocators are allowed. */
enum { SMALLEST_STACK = 52 << 10 };

static size_t stack_size; /* 0 for the system's default */

int thread_spawn(pthread_t *thread, void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    int error = stack_size ? pthread_attr_setstacksize(&attributes, stack_size) : 0;
    if (!error)
        error = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return error;
}

typedef struct {
    void (*function)(void *);
    void *argument;
} thread_job;

static void *run_job(void *allocated)
{
    thread_job job = *(thread_job *)allocated;
    free(allocated);
    job.function(job.argument);
    return NULL;
}

unsigned long PyThread_start_new_thread(void (*function)(void *), void *argument)
{
    thread_job *job = malloc(sizeof *job);
    if (!job)
        return PYTHREAD_INVALID_THREAD_ID;
    *job = (thread_job){function, argument};
    pthread_t thread;
    if (thread_spawn(&thread, run_job, job)) {
        free(job);
        return PYTHREAD_INVALID_THREAD_ID;
    }
    pthread_detach(thread);
    return thread;
}

void PyThread_init_thread(void) {}
unsigned long PyThread_get_thread_ident(void) { return pthread_self(); }
unsigned long PyThread_get_thread_native_id(void) { return (unsigned long)gettid(); }
size_t PyThread_get_stacksize(void) { return stack_size; }

int PyThread_set_stacksize(size_t size)
{
    if (size && size < SMALLEST_STACK)
        return -1;
    stack_size = size;
    return 0;
}

PyObject *PyThread_GetInfo(void)
{
    static PyTypeObject *type;
    if (!type)
        type = record_type("sys.thread_info", "name lock version", 0, "How threads are implemented.");
    return record_new(type, "(ssN)", "pthread", "semaphore", PyUnicode_FromFormat("NPTL %s", gnu_get_libc_version()));
}

Py_tss_t *PyThread_tss_alloc(void) { return calloc(1, sizeof(Py_tss_t)); }
int PyThread_tss_is_created(Py_tss_t *key) { return key->_is_initialized; }
void *PyThread_tss_get(Py_tss_t *key) { return pthread_getspecific(key->_key); }
int PyThread_tss_set(Py_tss_t *key, void *value) { return pthread_setspecific(key->_key, value) ? -1 : 0; }

int PyThread_tss_create(Py_tss_t *key)
{
    if (!key->_is_initialized && pthread_key_create(&key->_key, NULL))
        return -1;
    key->_is_initialized = 1;
    return 0;
}

void PyThread_tss_delete(Py_tss_t *key)
{
    if (key->_is_initialized)
        pthread_key_delete(key->_key);
    key->_is_initialized = 0;
}

void PyThread_tss_free(Py_tss_t *key)
{
    if (key)
        PyThread_tss_delete(key);
    free(key);
}
