/* modules/select.c: waiting for descriptors, with select, poll and epoll. */
#include "modules/posix/posix.h"
#include "runtime/clock.h"
#include "types/int/int.h"
#include "types/tuple.h"

#include <poll.h>
#include <sys/epoll.h>

/* None gives TIME_FOREVER; a negative time is left to the caller. */
static int read_timeout(PyObject *value, PyTime_t unit, const char *expected, PyTime_t *timeout)
{
    *timeout = TIME_FOREVER;
    if (value == Py_None || time_from_object(value, unit, timeout) == 0)
        return 0;
    return error_discard(PyExc_TypeError) ? error_format(PyExc_TypeError, "timeout must be %s or None", expected) : -1;
}

static int read_poll_deadline(PyObject *value, PyTime_t unit, PyTime_t *deadline)
{
    PyTime_t timeout;
    if (read_timeout(value, unit, "an integer", &timeout) < 0)
        return -1;
    if (timeout > INT_MAX * NS_PER_MILLISECOND || timeout < INT_MIN * NS_PER_MILLISECOND)
        return error_format(PyExc_OverflowError, "timeout is too large");
    *deadline = time_deadline(timeout);
    return 0;
}

/* Returns a list of (descriptor, object). */
static PyObject *watch_all(PyObject *files, fd_set *set, int *limit)
{
    FD_ZERO(set);
    OWNED PyObject *items = PySequence_Fast(files, "arguments 1-3 must be sequences");
    OWNED PyObject *watched = items ? PyList_New(0) : NULL;
    for (Py_ssize_t i = 0; watched && i < PySequence_Fast_GET_SIZE(items); i++) {
        OWNED PyObject *file = Py_NewRef(PySequence_Fast_GET_ITEM(items, i));
        int fd = PyObject_AsFileDescriptor(file);
        if (fd >= FD_SETSIZE || i >= FD_SETSIZE)
            return PyErr_Format(PyExc_ValueError, i < FD_SETSIZE ? "filedescriptor out of range in select()"
                                                                 : "too many file descriptors in select()");
        OWNED PyObject *pair = fd < 0 ? NULL : tuple_pair_steal(int_from_int64(fd), Py_NewRef(file));
        if (!pair || PyList_Append(watched, pair) < 0)
            return NULL;
        FD_SET(fd, set);
        *limit = Py_MAX(*limit, fd + 1);
    }
    return ref_take(&watched);
}

static PyObject *those_ready(PyObject *watched, fd_set *set)
{
    OWNED PyObject *ready = PyList_New(0);
    for (Py_ssize_t i = 0; ready && i < PyList_GET_SIZE(watched); i++) {
        PyObject **pair = _PyTuple_ITEMS(PyList_GET_ITEM(watched, i));
        long fd = PyLong_AsLong(pair[0]);
        if (FD_ISSET(fd, set) && PyList_Append(ready, pair[1]) < 0)
            return NULL;
    }
    return ref_take(&ready);
}

#define select_select_signature(PARAM, MARK) \
    PARAM(object, rlist)                     \
    PARAM(object, wlist)                     \
    PARAM(object, xlist)                     \
    PARAM(object, timeout, None)             \
    MARK(/)
BUILTIN_FUNCTION(select, select, "Wait until some files can be read, written or have an exceptional condition.")
{
    PyTime_t timeout;
    if (read_timeout(args.timeout, NS_PER_SECOND, "a float", &timeout) < 0)
        return NULL;
    if (timeout < 0 && args.timeout != Py_None)
        return PyErr_Format(PyExc_ValueError, "timeout must be non-negative");
    fd_set sets[3];
    int limit = 0;
    OWNED PyObject *readers = watch_all(args.rlist, &sets[0], &limit);
    OWNED PyObject *writers = readers ? watch_all(args.wlist, &sets[1], &limit) : NULL;
    OWNED PyObject *others = writers ? watch_all(args.xlist, &sets[2], &limit) : NULL;
    PyTime_t deadline = time_deadline(timeout);
    if (!others || WAITING(select(limit, &sets[0], &sets[1], &sets[2],
                                  timeout < 0 ? NULL : (struct timeval[]){time_to_timeval(time_left(deadline))})) < 0)
        return os_error();
    PyObject *ready[] = {those_ready(readers, &sets[0]), those_ready(writers, &sets[1]), those_ready(others, &sets[2])};
    return ready[0] && ready[1] && ready[2] ? tuple_from_array_steal(ready, 3) : (refs_release(ready, 3), NULL);
}

static int append_event(PyObject *list, int fd, unsigned events)
{
    OWNED PyObject *pair = tuple_pair_steal(int_from_int64(fd), int_from_int64(events));
    return pair ? PyList_Append(list, pair) : -1;
}

/* poll */

typedef struct {
    PyObject_HEAD
    PyObject *masks; /* descriptor -> events, both exact ints */
    bool is_waiting;
} poll_object;

static void poll_dealloc(PyObject *self)
{
    Py_XDECREF(((poll_object *)self)->masks);
    PyObject_Free(self);
}

ARG_KIND(poll_mask, long)
static int arg_convert_poll_mask(PyObject *value, long *out, arg_place place)
{
    uint32_t mask;
    if (PyLong_AsUInt32(value, &mask) < 0)
        return -1;
    *out = mask;
    return mask > USHRT_MAX ? error_format(PyExc_OverflowError, "Python int too large for C unsigned short") : 0;
}

static PyObject *poll_store(PyObject *self, int fd, long mask, bool must_exist)
{
    OWNED PyObject *key = PyLong_FromLong(fd);
    OWNED PyObject *value = key ? PyLong_FromLong(mask) : NULL;
    if (value && must_exist && !PyDict_GetItem(((poll_object *)self)->masks, key))
        return os_error_code(ENOENT);
    return value && PyDict_SetItem(((poll_object *)self)->masks, key, value) == 0 ? Py_None : NULL;
}

#define poll_register_signature(PARAM, MARK) PARAM(file, fd) PARAM(poll_mask, eventmask, 7) MARK(/)
BUILTIN_METHOD(poll, register, "Watch a file, by default for POLLIN | POLLPRI | POLLOUT.")
{
    return poll_store(self, args.fd, args.eventmask, false);
}
#define poll_modify_signature(PARAM, MARK) PARAM(file, fd) PARAM(poll_mask, eventmask) MARK(/)
BUILTIN_METHOD(poll, modify, "Change what a file is watched for.")
{
    return poll_store(self, args.fd, args.eventmask, true);
}

#define poll_unregister_signature(PARAM, MARK) PARAM(file, fd) MARK(/)
BUILTIN_METHOD(poll, unregister, "Stop watching a file.")
{
    OWNED PyObject *key = PyLong_FromLong(args.fd);
    return key && PyDict_DelItem(((poll_object *)self)->masks, key) == 0 ? Py_None : NULL;
}

#define poll_poll_signature(PARAM, MARK) PARAM(object, timeout, None) MARK(/)
BUILTIN_METHOD(poll, poll, "Wait up to timeout milliseconds, and list the (descriptor, events) that are ready.")
{
    poll_object *poller = (poll_object *)self;
    PyTime_t deadline;
    if (read_poll_deadline(args.timeout, NS_PER_MILLISECOND, &deadline) < 0)
        return NULL;
    if (poller->is_waiting)
        return PyErr_Format(PyExc_RuntimeError, "concurrent poll() invocation");
    struct pollfd *files = PyMem_New(struct pollfd, PyDict_GET_SIZE(poller->masks));
    if (!files)
        return PyErr_NoMemory();
    nfds_t count = 0;
    PyObject *fd, *mask;
    for (Py_ssize_t at = 0; PyDict_Next(poller->masks, &at, &fd, &mask);)
        files[count++] = (struct pollfd){PyLong_AsInt(fd), (short)PyLong_AsInt(mask)};
    poller->is_waiting = true;
    PyObject *ready =
        WAITING(poll(files, count, time_to_milliseconds(time_left(deadline)))) < 0 ? os_error() : PyList_New(0);
    poller->is_waiting = false;
    for (nfds_t i = 0; ready && i < count; i++) {
        if (files[i].revents && append_event(ready, files[i].fd, (unsigned short)files[i].revents) < 0)
            Py_CLEAR(ready);
    }
    PyMem_Free(files);
    return ready;
}

static PyMethodDef poll_methods[] = {
    BUILTIN_ROW(poll, register), BUILTIN_ROW(poll, modify), BUILTIN_ROW(poll, unregister), BUILTIN_ROW(poll, poll), {0},
};

static PyTypeObject poll_type = {
    TYPE_HEAD("select.poll", poll_object),
    .tp_dealloc = poll_dealloc,
    .tp_methods = poll_methods,
};

BUILTIN_FUNCTION_NOARGS(select, poll, "Return an object that files can be registered with and then polled.")
{
    OWNED poll_object *poller = (poll_object *)PyType_GenericAlloc(&poll_type, 0);
    return poller && (poller->masks = PyDict_New()) ? ref_take(&poller) : NULL;
}

/* epoll */

typedef struct {
    PyObject_HEAD
    int fd; /* -1 once closed */
} epoll_object;

#define EPOLL_FD(self) (((epoll_object *)(self))->fd)

static PyObject *closed_error(void) { return PyErr_Format(PyExc_ValueError, "I/O operation on closed epoll object"); }

static PyObject *epoll_wrap(PyTypeObject *type, int fd)
{
    PyObject *self = type->tp_alloc(type, 0);
    if (self)
        EPOLL_FD(self) = fd;
    return self;
}

#define epoll_new_signature(PARAM, MARK) PARAM(int, sizehint, -1) PARAM(int, flags, 0)
BUILTIN_NEW(epoll, "A set of watched files that the kernel keeps.")
{
    if (args.sizehint != -1 && args.sizehint <= 0)
        return PyErr_Format(PyExc_ValueError, "negative sizehint");
    if (args.flags && args.flags != EPOLL_CLOEXEC)
        return PyErr_Format(PyExc_OSError, "invalid flags");
    OWNED PyObject *self = epoll_wrap(type, -1);
    return self && (EPOLL_FD(self) = epoll_create1(EPOLL_CLOEXEC)) >= 0 ? ref_take(&self) : os_error();
}

#define epoll_fromfd_signature FD_SIGNATURE
BUILTIN_CLASSMETHOD(epoll, fromfd, "Take over an existing epoll descriptor.")
{
    return epoll_wrap((PyTypeObject *)self, args.fd);
}
BUILTIN_METHOD_NOARGS(epoll, fileno, "Return the descriptor.")
{
    return EPOLL_FD(self) < 0 ? closed_error() : PyLong_FromLong(EPOLL_FD(self));
}
BUILTIN_METHOD_NOARGS(epoll, __enter__, "Return the object.")
{
    return EPOLL_FD(self) < 0 ? closed_error() : Py_NewRef(self);
}

BUILTIN_METHOD_NOARGS(epoll, close, "Close the descriptor.")
{
    if (EPOLL_FD(self) >= 0)
        close(EPOLL_FD(self));
    EPOLL_FD(self) = -1;
    return Py_None;
}

BUILTIN_METHOD_RAW(epoll, __exit__, "*exc_info", "Close the descriptor.")
{
    return builtin_epoll_close_entry(self, NULL);
}

static PyObject *epoll_change(PyObject *self, int operation, int fd, long mask)
{
    struct epoll_event event = {(uint32_t)mask, {.fd = fd}};
    return EPOLL_FD(self) < 0 ? closed_error() : os_none(epoll_ctl(EPOLL_FD(self), operation, fd, &event));
}

#define epoll_register_signature(PARAM, MARK) MARK(/) PARAM(file, fd) PARAM(long, eventmask, 7)
BUILTIN_METHOD(epoll, register, "Watch a file, by default for EPOLLIN | EPOLLPRI | EPOLLOUT.")
{
    return epoll_change(self, EPOLL_CTL_ADD, args.fd, args.eventmask);
}
#define epoll_modify_signature(PARAM, MARK) MARK(/) PARAM(file, fd) PARAM(long, eventmask)
BUILTIN_METHOD(epoll, modify, "Change what a file is watched for.")
{
    return epoll_change(self, EPOLL_CTL_MOD, args.fd, args.eventmask);
}
#define epoll_unregister_signature(PARAM, MARK) MARK(/) PARAM(file, fd)
BUILTIN_METHOD(epoll, unregister, "Stop watching a file.") { return epoll_change(self, EPOLL_CTL_DEL, args.fd, 0); }

#define epoll_poll_signature(PARAM, MARK) MARK(/) PARAM(object, timeout, None) PARAM(int, maxevents, -1)
BUILTIN_METHOD(epoll, poll, "Wait up to timeout seconds, and list the (descriptor, events) that are ready.")
{
    PyTime_t deadline;
    if (read_poll_deadline(args.timeout, NS_PER_SECOND, &deadline) < 0)
        return NULL;
    if (EPOLL_FD(self) < 0)
        return closed_error();
    int room = args.maxevents == -1 ? FD_SETSIZE - 1 : args.maxevents;
    if (room < 1)
        return PyErr_Format(PyExc_ValueError, "maxevents must be greater than 0, got %d", room);
    struct epoll_event *events = PyMem_New(struct epoll_event, room);
    if (!events)
        return PyErr_NoMemory();
    int count = WAITING(epoll_wait(EPOLL_FD(self), events, room, time_to_milliseconds(time_left(deadline))));
    PyObject *ready = count < 0 ? os_error() : PyList_New(0);
    for (int i = 0; ready && i < count; i++) {
        if (append_event(ready, events[i].data.fd, events[i].events) < 0)
            Py_CLEAR(ready);
    }
    PyMem_Free(events);
    return ready;
}

static PyObject *epoll_is_closed(PyObject *self, void *unused) { return bool_from(EPOLL_FD(self) < 0); }

static void epoll_dealloc(PyObject *self)
{
    builtin_epoll_close_entry(self, NULL);
    PyObject_Free(self);
}

static PyMethodDef epoll_methods[] = {
    BUILTIN_ROW(epoll, fromfd),    BUILTIN_ROW(epoll, fileno),
    BUILTIN_ROW(epoll, __enter__), BUILTIN_ROW(epoll, close),
    BUILTIN_ROW(epoll, __exit__),  BUILTIN_ROW(epoll, register),
    BUILTIN_ROW(epoll, modify),    BUILTIN_ROW(epoll, unregister),
    BUILTIN_ROW(epoll, poll),      {0},
};
static PyGetSetDef epoll_getsets[] = {{"closed", epoll_is_closed}, {0}};

static PyTypeObject epoll_type = {
    TYPE_HEAD("select.epoll", epoll_object),
    .tp_doc = epoll_doc,
    .tp_new = epoll_new,
    .tp_dealloc = epoll_dealloc,
    .tp_methods = epoll_methods,
    .tp_getset = epoll_getsets,
};

static PyMethodDef functions[] = {
    BUILTIN_ROW(select, select),
    BUILTIN_ROW(select, poll),
    {0},
};

static int select_exec(PyObject *module)
{
    static const int_constant constants[] = {
        CONSTANT(EPOLLERR),       CONSTANT(EPOLLET),      CONSTANT(EPOLLHUP),      CONSTANT(EPOLLIN),
        CONSTANT(EPOLLMSG),       CONSTANT(EPOLLONESHOT), CONSTANT(EPOLLOUT),      CONSTANT(EPOLLPRI),
        CONSTANT(EPOLLRDBAND),    CONSTANT(EPOLLRDHUP),   CONSTANT(EPOLLRDNORM),   CONSTANT(EPOLLWAKEUP),
        CONSTANT(EPOLLWRBAND),    CONSTANT(EPOLLWRNORM),  CONSTANT(EPOLL_CLOEXEC), CONSTANT(PIPE_BUF),
        CONSTANT(POLLERR),        CONSTANT(POLLHUP),      CONSTANT(POLLIN),        CONSTANT(POLLMSG),
        CONSTANT(POLLNVAL),       CONSTANT(POLLOUT),      CONSTANT(POLLPRI),       CONSTANT(POLLRDBAND),
        CONSTANT(POLLRDHUP),      CONSTANT(POLLRDNORM),   CONSTANT(POLLWRBAND),    CONSTANT(POLLWRNORM),
        CONSTANT(EPOLLEXCLUSIVE),
    };
    if (PyType_Ready(&poll_type) < 0 || PyModule_AddType(module, &epoll_type) < 0 ||
        module_add_constants(module, constants) < 0)
        return -1;
    return PyModule_AddObjectRef(module, "error", PyExc_OSError);
}

DEFINE_MODULE(select, "Waiting for files to be ready.", functions, select_exec);
