/* modules/curses/panel.c: _curses_panel, a stack of windows that may overlap.
 *
 * The user pointer of each PANEL is its object, which lives exactly as long.
 */
#include "modules/curses/screen.h"

#include <panel.h>

// clang-format off
#define panel_functions(X) \
    X(bottom_panel) X(del_panel) X(hide_panel) X(move_panel) X(new_panel) X(panel_above) X(panel_below) X(panel_hidden) \
    X(panel_userptr) X(replace_panel) X(set_panel_userptr) X(show_panel) X(top_panel) X(update_panels)
// clang-format on
DELAYED_LIBRARY(panel, "libpanelw.so." Py_STRINGIFY(NCURSES_VERSION_MAJOR));

typedef struct {
    PyObject_HEAD
    PANEL *native;
    PyObject *window, *user_data;
} panel_object;

#define AS_PANEL(object) ((panel_object *)(object))

static PyObject *panel_error;

static PyObject *panel_result(int status, const char *function)
{
    return status == ERR ? PyErr_Format(panel_error, "%s() returned ERR", function) : Py_None;
}

static PyObject *object_of(const PANEL *native)
{
    return native ? Py_NewRef((PyObject *)panel_userptr(native)) : Py_None;
}

BUILTIN_METHOD_NOARGS(panel, above, "Return the panel above this one, or None.")
{
    return object_of(panel_above(AS_PANEL(self)->native));
}

BUILTIN_METHOD_NOARGS(panel, below, "Return the panel below this one, or None.")
{
    return object_of(panel_below(AS_PANEL(self)->native));
}

BUILTIN_METHOD_NOARGS(panel, top, "Put the panel above all others.")
{
    return panel_result(top_panel(AS_PANEL(self)->native), "top");
}

BUILTIN_METHOD_NOARGS(panel, bottom, "Put the panel below all others.")
{
    return panel_result(bottom_panel(AS_PANEL(self)->native), "bottom");
}

BUILTIN_METHOD_NOARGS(panel, hide, "Take the panel out of the stack.")
{
    return panel_result(hide_panel(AS_PANEL(self)->native), "hide");
}

BUILTIN_METHOD_NOARGS(panel, show, "Put the panel back, on top.")
{
    return panel_result(show_panel(AS_PANEL(self)->native), "show");
}

BUILTIN_METHOD_NOARGS(panel, hidden, "Tell whether the panel is out of the stack.")
{
    return bool_from(panel_hidden(AS_PANEL(self)->native));
}

#define panel_move_signature(PARAM, MARK) PARAM(int, y) PARAM(int, x) MARK(/)
BUILTIN_METHOD(panel, move, "Move the panel on the screen.")
{
    return panel_result(move_panel(AS_PANEL(self)->native, args.y, args.x), "move_panel");
}

BUILTIN_METHOD_NOARGS(panel, window, "Return the panel's window.") { return Py_NewRef(AS_PANEL(self)->window); }

#define WINDOW_SIGNATURE(PARAM, MARK) PARAM(window, win) MARK(/)

#define panel_replace_signature WINDOW_SIGNATURE
BUILTIN_METHOD(panel, replace, "Give the panel another window.")
{
    if (!panel_result(replace_panel(AS_PANEL(self)->native, WINDOW_OF(args.win)), "replace_panel"))
        return NULL;
    Py_SETREF(AS_PANEL(self)->window, Py_NewRef(args.win));
    return Py_None;
}

BUILTIN_METHOD_O(panel, set_userptr, obj, "Keep an object with the panel.")
{
    Py_XSETREF(AS_PANEL(self)->user_data, Py_NewRef(obj));
    return Py_None;
}

BUILTIN_METHOD_NOARGS(panel, userptr, "Return the object that set_userptr() was given.")
{
    return Py_XNewRef(AS_PANEL(self)->user_data) ?: PyErr_Format(panel_error, "no userptr set");
}

static int panel_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(AS_PANEL(self)->user_data);
    return 0;
}

static int panel_clear(PyObject *self)
{
    Py_CLEAR(AS_PANEL(self)->user_data);
    return 0;
}

static void panel_dealloc(PyObject *self)
{
    gc_untrack(self);
    del_panel(AS_PANEL(self)->native);
    panel_clear(self);
    Py_DECREF(AS_PANEL(self)->window);
    object_free_gc(self);
}

static PyMethodDef methods[] = {
    BUILTIN_ROW(panel, above),
    BUILTIN_ROW(panel, below),
    BUILTIN_ROW(panel, top),
    BUILTIN_ROW(panel, bottom),
    BUILTIN_ROW(panel, hide),
    BUILTIN_ROW(panel, show),
    BUILTIN_ROW(panel, hidden),
    BUILTIN_ROW(panel, move),
    BUILTIN_ROW(panel, window),
    BUILTIN_ROW(panel, replace),
    BUILTIN_ROW(panel, set_userptr),
    BUILTIN_ROW(panel, userptr),
    {0},
};

static PyTypeObject panel_type = {
    TYPE_HEAD("_curses_panel.panel", panel_object),
    .tp_doc = "A window with a place in the stack, made by new_panel().",
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_dealloc = panel_dealloc,
    .tp_traverse = panel_traverse,
    .tp_clear = panel_clear,
    .tp_methods = methods,
};

#define panel_new_panel_signature WINDOW_SIGNATURE
BUILTIN_FUNCTION(panel, new_panel, "Return a panel for a window, on top. It lasts while a reference to it is kept.")
{
    PANEL *native = new_panel(WINDOW_OF(args.win));
    panel_object *panel = native ? object_alloc_gc(&panel_type, sizeof *panel) : (void *)PyErr_NoMemory();
    if (!panel) {
        del_panel(native);
        return NULL;
    }
    panel->native = native;
    panel->window = Py_NewRef(args.win);
    panel->user_data = NULL;
    set_panel_userptr(native, panel);
    return (PyObject *)panel;
}

BUILTIN_FUNCTION_NOARGS(panel, bottom_panel, "Return the lowest panel, or None.")
{
    return ON_SCREEN(object_of(panel_above(NULL)));
}

BUILTIN_FUNCTION_NOARGS(panel, top_panel, "Return the highest panel, or None.")
{
    return ON_SCREEN(object_of(panel_below(NULL)));
}

BUILTIN_FUNCTION_NOARGS(panel, update_panels, "Have doupdate() show the stack.")
{
    return ON_SCREEN((update_panels(), Py_None));
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(panel, new_panel),
    BUILTIN_ROW(panel, bottom_panel),
    BUILTIN_ROW(panel, top_panel),
    BUILTIN_ROW(panel, update_panels),
    {0},
};

static int panel_exec(PyObject *module)
{
    OWNED PyObject *curses = PyImport_ImportModule("_curses");
    if (!curses || library_load(&panel_library) < 0 || PyModule_AddType(module, &panel_type) < 0 ||
        (!panel_error && !(panel_error = PyErr_NewException("_curses_panel.error", NULL, NULL))))
        return -1;
    OWNED PyObject *rest = Py_BuildValue("{sO ss ss}", "error", panel_error, "version", "2.1", "__version__", "2.1");
    return rest ? PyDict_Update(PyModule_GetDict(module), rest) : -1;
}

DEFINE_MODULE(_curses_panel, "The native side of curses.panel.", functions, panel_exec);
