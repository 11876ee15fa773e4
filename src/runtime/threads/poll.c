/* runtime/threads/poll.c: serves the requests in the poll word.
 *
 * The word is shared, but signals and pending calls are for the main thread, and an asynchronous exception for one
 * thread. Whoever polls clears the bit regardless; thread_restore_poll sets it again when the right thread runs.
 */
#include "runtime/runtime.h"
#include "runtime/signals.h"
#include "runtime/threads/threads.h"

enum { QUEUE_SIZE = 32 };

typedef struct {
    int (*function)(void *);
    void *argument;
} pending_call;

static pending_call queue[QUEUE_SIZE];
static unsigned queue_head, queue_tail;
static os_lock queue_lock;

static bool calls_are_pending(void) { return queue_head != __atomic_load_n(&queue_tail, __ATOMIC_ACQUIRE); }

int Py_AddPendingCall(int (*function)(void *), void *argument)
{
    lock_wait(&queue_lock, TIME_FOREVER, false);
    bool has_room = queue_tail - __atomic_load_n(&queue_head, __ATOMIC_ACQUIRE) < QUEUE_SIZE;
    if (has_room) {
        queue[queue_tail % QUEUE_SIZE] = (pending_call){function, argument};
        __atomic_store_n(&queue_tail, queue_tail + 1, __ATOMIC_RELEASE);
    }
    lock_release(&queue_lock);
    poll_request(POLL_PENDING_CALLS);
    return has_room ? 0 : -1;
}

static int run_pending_calls(void)
{
    static bool running;
    if (running || !calls_are_pending() || !runtime_in_main_thread())
        return 0;
    running = true;
    int result = 0;
    for (int i = 0; i < QUEUE_SIZE && result == 0 && calls_are_pending(); i++) {
        pending_call call = queue[queue_head % QUEUE_SIZE];
        __atomic_store_n(&queue_head, queue_head + 1, __ATOMIC_RELEASE);
        result = call.function(call.argument);
    }
    running = false;
    if (calls_are_pending())
        poll_request(POLL_PENDING_CALLS);
    return result ? -1 : 0;
}

int Py_MakePendingCalls(void) { return PyErr_CheckSignals() < 0 ? -1 : run_pending_calls(); }

void thread_restore_poll(PyThreadState *thread)
{
    if (thread->async_exc)
        poll_request(POLL_ASYNC_EXCEPTION);
    if (thread->thread_id == runtime.main_thread)
        poll_request((signals_are_due() ? POLL_SIGNALS : 0) | (calls_are_pending() ? POLL_PENDING_CALLS : 0));
}

int runtime_handle_poll(void)
{
    if (poll_pending() & POLL_DROP_GIL) {
        poll_clear(POLL_DROP_GIL);
        gil_yield();
    }
    if (poll_pending() & (POLL_SIGNALS | POLL_PENDING_CALLS)) {
        poll_clear(POLL_SIGNALS | POLL_PENDING_CALLS);
        if (Py_MakePendingCalls() < 0) {
            thread_restore_poll(&thread_current->base);
            return -1;
        }
    }
    if (poll_pending() & POLL_ASYNC_EXCEPTION) {
        poll_clear(POLL_ASYNC_EXCEPTION);
        OWNED PyObject *exception = ref_take(&thread_current->base.async_exc);
        if (exception) {
            PyErr_SetNone(exception);
            return -1;
        }
    }
    return 0;
}

static void queue_after_fork(void) { queue_lock = (os_lock){0}; }
AFTER_FORK(queue_after_fork);
