/* examples/vector.c: an extension module with one type. docs/writing-a-type.md goes through it. */
#include <Python.h>
#include <stddef.h>

typedef struct {
    PyObject_HEAD
    double x, y;
} Vector;

static PyTypeObject Vector_Type;

static PyObject *vector_make(PyTypeObject *type, double x, double y)
{
    Vector *self = (Vector *)type->tp_alloc(type, 0);
    if (self) {
        self->x = x;
        self->y = y;
    }
    return (PyObject *)self;
}

static PyObject *vector_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    static char *names[] = {"x", "y", NULL};
    double x, y;
    return PyArg_ParseTupleAndKeywords(args, kwargs, "dd:Vector", names, &x, &y) ? vector_make(type, x, y) : NULL;
}

static PyObject *vector_add(PyObject *left, PyObject *right)
{
    if (!PyObject_TypeCheck(left, &Vector_Type) || !PyObject_TypeCheck(right, &Vector_Type))
        Py_RETURN_NOTIMPLEMENTED;
    Vector *a = (Vector *)left, *b = (Vector *)right;
    return vector_make(&Vector_Type, a->x + b->x, a->y + b->y);
}

static PyObject *vector_repr(PyObject *self)
{
    char text[64];
    snprintf(text, sizeof text, "Vector(%g, %g)", ((Vector *)self)->x, ((Vector *)self)->y);
    return PyUnicode_FromString(text);
}

static PyObject *vector_length(PyObject *self, PyObject *unused)
{
    return PyFloat_FromDouble(hypot(((Vector *)self)->x, ((Vector *)self)->y));
}

static PyTypeObject Vector_Type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "vector.Vector",
    .tp_doc = "A vector in the plane.",
    .tp_basicsize = sizeof(Vector),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = vector_new,
    .tp_repr = vector_repr,
    .tp_as_number = &(PyNumberMethods){.nb_add = vector_add},
    .tp_methods = (PyMethodDef[]){{"length", vector_length, METH_NOARGS, "Return the distance from the origin."}, {0}},
    .tp_members = (PyMemberDef[]){{"x", Py_T_DOUBLE, offsetof(Vector, x), Py_READONLY},
                                  {"y", Py_T_DOUBLE, offsetof(Vector, y), Py_READONLY},
                                  {0}},
};

static int vector_exec(PyObject *module) { return PyModule_AddType(module, &Vector_Type); }

static PyModuleDef_Slot slots[] = {{Py_mod_exec, vector_exec}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "vector", .m_slots = slots};

PyMODINIT_FUNC PyInit_vector(void) { return PyModuleDef_Init(&definition); }
