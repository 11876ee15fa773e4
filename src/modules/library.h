/* modules/library.h: system libraries that are loaded when a module needs them, and not at every start.
 *
 *     #define zlib_functions(X) X(deflate) X(deflateEnd) X(deflateInit2_)
 *     DELAYED_LIBRARY(zlib, "libz.so.1");
 *     ... if (library_load(&zlib_library) < 0) return -1;     in the module's exec function
 *
 * Each function listed is defined here, unexported, as a jump through a pointer that library_load() fills in. So the
 * module includes the library's own header and calls it as usual, and the linker names any function left off the list.
 * Two modules may list the same function. The library's header goes on the list in scripts/install-packages.
 */
#pragma once

#include "model/object.h"

typedef struct {
    const char *name;
    void **address;
} library_function;

typedef struct {
    const char *file;
    const library_function *functions; /* ends with a NULL name */
    void *handle;                      /* for dlsym, once loaded */
} delayed_library;

/* Returns -1 with ImportError set if the library, or any of its functions, is missing. Loads only once. */
int library_load(delayed_library *library);

// clang-format off
#define DELAYED_JUMP(name)                                                                      \
    __attribute__((used, weak)) void *delayed_##name;                                           \
    __asm__(".ifndef " #name "\n.pushsection .text\n.weak " #name "\n.hidden " #name "\n"        \
            #name ": jmp *delayed_" #name "(%rip)\n.popsection\n.endif");
#define DELAYED_ROW(name) {#name, &delayed_##name},
#define DELAYED_LIBRARY(name, file)                                                             \
    name##_functions(DELAYED_JUMP)                                                              \
    delayed_library name##_library = {file, (const library_function[]){name##_functions(DELAYED_ROW) {0}}}
// clang-format on
