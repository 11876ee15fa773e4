/* runtime/import/import.h: the native half of importing. The other half is importlib, in the library. */
#pragma once

#include "runtime/runtime.h"
#include "runtime/threads/threads.h"

#include "krait/uncommon.h"

/* The first four bytes of a bytecode file, as a little-endian number. */
#define IMPORT_MAGIC (3627 | '\r' << 16 | '\n' << 24)

extern recursive_lock import_lock;

/* Starts importlib, with the importers of native and embedded modules only; then adds those that read files. */
int import_start(void);
int import_start_files(void);

/* native.c: modules written in C. */

/* The sorted tuple of the names of those that are linked in. */
PyObject *native_module_names(void);
bool native_module_exists(PyObject *name);
/* The module, not yet executed, or None if there is none of that name. */
PyObject *native_module_create(PyObject *spec);
PyObject *extension_module_create(PyObject *spec);
int native_module_execute(PyObject *module);
/* Imports one without importlib. */
PyObject *native_module_import(PyObject *name);
/* For shutdown: the first drops the dicts kept for importing a module again, the second what PyState_FindModule finds.
 */
void native_modules_release(void);
void native_modules_forget(void);
extern int extension_dlopen_flags;

/* embedded.c: library modules whose bytecode is part of the executable. */

/* Krait's own have no `code` here. Those of PyImport_FrozenModules do, and come first. */
typedef struct _frozen embedded_module;
extern const embedded_module embedded_modules[];
/* Overrides -X frozen_modules: positive for on, negative for off. */
extern int embedded_override;

const embedded_module *embedded_find(PyObject *name);
/* Its name in the library. */
const char *embedded_original_name(const embedded_module *module);
PyObject *embedded_code(const embedded_module *module);
