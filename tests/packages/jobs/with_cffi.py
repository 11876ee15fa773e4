import random
import threading

import cffi

ffi = cffi.FFI()
ffi.cdef("""
    typedef struct { int quot, rem; } div_t;
    div_t div(int, int);
    int snprintf(char *, size_t, const char *, ...);
    void qsort(void *, size_t, size_t, int (*)(int *, int *));
    int pthread_create(unsigned long *, void *, void *(*)(void *), void *);
    int pthread_join(unsigned long, void **);
""")
libc = ffi.dlopen(None)
values = random.Random(1).sample(range(10**6), 2000)
array = ffi.new("int[]", values)
libc.qsort(array, len(array), ffi.sizeof("int"), ffi.callback("int(int *, int *)", lambda a, b: a[0] - b[0]))
assert list(array) == sorted(values)
text = bytearray(16)
print(libc.snprintf(ffi.from_buffer(text), 16, b"%d|%.2f", ffi.cast("int", 7), ffi.cast("double", 0.5)), text)
print(libc.div(17, 5).rem)


@ffi.callback("void *(void *)")
def in_foreign_thread(handle):
    ffi.from_handle(handle).append((threading.get_ident(), sum(n * n for n in range(9000))))
    return ffi.NULL


results = []
handle, threads = ffi.new_handle(results), ffi.new("unsigned long[4]")
assert not any([libc.pthread_create(threads + n, ffi.NULL, in_foreign_thread, handle) for n in range(4)])
assert not any([libc.pthread_join(thread, ffi.NULL) for thread in threads])
assert sorted(results) == [(thread, 242_959_501_500) for thread in sorted(threads)]
