/* jit/build/intrinsics.c: the usual cases of the commonest builtins. Any other case leaves to the builtin itself. */
#include "jit/intrinsics.h"

#include "jit/build/builder.h"
#include "jit/quiet.h"
#include "model/type.h"
#include "types/range.h"

#include <math.h>

enum { CALLABLE, SELF, FIRST_ARGUMENT };

static int argument_count(void) { return builder.ip->c - FIRST_ARGUMENT; }
static int argument_slot(int index) { return listed_slot(FIRST_ARGUMENT + index); }
static ir_ref argument(int index) { return slot_value(argument_slot(index)); }
static uint32_t argument_sort(int index) { return sort_of(argument(index), builder.site->seen[index]); }
static bool is_int(int index) { return seen_only(argument_sort(index), SEEN_INTS); }
static bool is_number(int index) { return seen_only(argument_sort(index), SEEN_NUMBERS); }
static ir_ref self_object(void) { return slot_object(builder.ip->b + SELF); }
static bool finish_none(void) { return finish(borrowed(object_constant(Py_None))); }

static ir_ref magnitude_of_float(ir_ref number)
{
    return emit((ir_node){IR_AND, AS_FLOAT, .in = {number, ir_constant(AS_FLOAT, INT64_MAX, 0)}});
}

/* Builtins. */

static bool build_len(const void *unused)
{
    const PyTypeObject *type = sized_type(argument_sort(0));
    if (type)
        guard_type(argument(0), type);
    return type && finish(as_held(length_of(slot_object(argument_slot(0)), type)));
}

static bool build_abs(const void *unused)
{
    if (argument_sort(0) == SEEN_FLOAT)
        return finish(as_held(magnitude_of_float(unbox_float(argument(0), SEEN_FLOAT))));
    if (!is_int(0))
        return false;
    ir_ref number = unbox_int(argument(0));
    return finish(as_held(select_if((test){IF_LESS, number, int_constant(0)}, negative_of(number), number)));
}

/* The result is one of the two arguments itself. */
static bool build_extreme(const void *comparison)
{
    test second_wins;
    if (!compare_numbers((int)(intptr_t)comparison, argument(1), builder.site->seen[1], argument(0),
                         builder.site->seen[0], &second_wins))
        return false;
    if (ir_at(argument(0))->representation == AS_INT && ir_at(argument(1))->representation == AS_INT &&
        !is_held_twice(argument(0)) && !is_held_twice(argument(1)) && !slot_is_variable(argument_slot(0)) &&
        !slot_is_variable(argument_slot(1)))
        return finish(as_held(select_if(second_wins, argument(1), argument(0))));
    path *other = branch(second_wins);
    if (builder.path)
        finish(slot_pass(argument_slot(1)));
    switch_to(other);
    return !other || finish(slot_pass(argument_slot(0)));
}

static bool build_isinstance(const void *unused)
{
    slot_object(argument_slot(0));
    ir_ref types = slot_object(argument_slot(1));
    ir_ref answer = call_quietly(quiet_is_instance, slot_object(argument_slot(0)), types, 0);
    return finish(borrowed(bool_of((test){IF_NOT_EQUAL, answer, word_constant(NULL)})));
}

static bool build_ord(const void *unused)
{
    if (argument_sort(0) != SEEN_ASCII)
        return false;
    ir_ref text = slot_object(argument_slot(0));
    guard_sort(text, SEEN_ASCII);
    guard(IF_EQUAL, length_of(text, &PyUnicode_Type), int_constant(1));
    return finish(as_held(load_as(AS_INT, (address){text, 0, sizeof(PyASCIIObject), MEMORY_FIXED, 1})));
}

static ir_ref truncate_float(ir_ref number)
{
    ir_ref whole = emit((ir_node){IR_TRUNCATE, AS_INT, .magnitude = 63, .in = {number}});
    guard(IF_NOT_EQUAL, whole, int_constant(INT64_MIN));
    return whole;
}

static bool build_int(const void *unused)
{
    if (is_int(0))
        guard_type(argument(0), &PyLong_Type);
    if (argument_sort(0) == SEEN_FLOAT)
        return finish(as_held(truncate_float(unbox_float(argument(0), SEEN_FLOAT))));
    return is_int(0) && finish(slot_pass(argument_slot(0)));
}

static bool build_float(const void *unused)
{
    if (argument_sort(0) == SEEN_FLOAT)
        guard_type(argument(0), &PyFloat_Type);
    if (is_int(0))
        return finish(as_held(unbox_float(argument(0), SEEN_INT)));
    return argument_sort(0) == SEEN_FLOAT && finish(slot_pass(argument_slot(0)));
}

static bool build_type(const void *unused) { return finish(borrowed(type_of(argument(0)))); }

/* A range that is only looped over is never made. */
static bool build_range(const void *unused)
{
    enum { SAFE_MAGNITUDE = 61 };
    vm_instruction *ip = builder.ip, *next = ip + 1;
    int count = argument_count();
    if (ip->form & (FORM_TO_VARIABLE | FORM_DISCARD) || next->op != VM_GET_ITERATOR || next->b != ip->a ||
        next->form % FORM_MISS != FORM_B_OWNED)
        return false;
    for (int i = 0; i < count; i++) {
        if (!is_int(i))
            return false;
    }
    ir_ref start = count > 1 ? unbox_int(argument(0)) : int_constant(0), stop = unbox_int(argument(count > 1));
    ir_ref step = count > 2 ? unbox_int(argument(2)) : int_constant(1);
    guard_magnitude(start, SAFE_MAGNITUDE);
    guard_magnitude(stop, SAFE_MAGNITUDE);
    ir_ref length;
    if (step == int_constant(1) || step == int_constant(-1)) {
        length = step == int_constant(1) ? compute(IR_SUBTRACT, stop, start) : compute(IR_SUBTRACT, start, stop);
        length = select_if((test){IF_LESS, length, int_constant(0)}, int_constant(0), length);
    } else {
        guard(IF_NOT_EQUAL, step, int_constant(0));
        length = call_c(AS_INT, range_count, start, stop, step);
    }
    ir_ref iterator = make_range_iterator(start, step, length);
    pop_operands();
    set_slot(next->a, owned(iterator));
    end_instruction(next + 1);
    return true;
}

/* math. A result that is not finite may stand for an error. */

static bool build_sqrt(const void *unused)
{
    if (!is_number(0))
        return false;
    ir_ref number = unbox_float(argument(0), builder.site->seen[0]);
    guard(IF_NOT_LESS, number, float_constant(0));
    return finish(as_held(emit((ir_node){IR_SQUARE_ROOT, AS_FLOAT, .in = {number}})));
}

static bool build_libm(const void *function)
{
    if (!is_number(0))
        return false;
    ir_ref result = call_c(AS_FLOAT, function, unbox_float(argument(0), builder.site->seen[0]), 0, 0);
    guard(IF_LESS, magnitude_of_float(result), float_constant(INFINITY));
    return finish(as_held(result));
}

static bool build_floor(const void *unused)
{
    if (argument_sort(0) != SEEN_FLOAT)
        return false;
    ir_ref number = unbox_float(argument(0), SEEN_FLOAT), whole = truncate_float(number);
    test went_up = {IF_LESS, number, unbox_float(whole, SEEN_INT)};
    return finish(as_held(select_if(went_up, compute(IR_SUBTRACT, whole, int_constant(1)), whole)));
}

/* A function of no arguments that only draws a float from its object. */
static bool build_random(const void *unused)
{
    const PyMethodDef *definition = (PyMethodDef *)builder.site->samples->site.value;
    ir_ref generator = load(FIELD(slot_object(listed_slot(CALLABLE)), PyCFunctionObject, m_self, MEMORY_FIXED));
    ir_ref number = call_c(AS_WORD, definition->ml_meth, generator, word_constant(NULL), 0);
    guard_not_null(number);
    remember_type(number, &PyFloat_Type);
    return finish(owned(number));
}

/* Methods. */

static bool build_list_append(const void *unused)
{
    append_to_list(self_object(), argument_slot(0));
    return true;
}

static bool build_list_pop(const void *unused)
{
    ir_ref list = self_object();
    guard_type(list, &PyList_Type);
    ir_ref last = compute(IR_SUBTRACT, length_of(list, &PyList_Type), int_constant(1));
    guard(IF_NOT_LESS, last, int_constant(0));
    /* A list that has shrunk far gives back its memory, which is left to the method. */
    ir_ref capacity = load_as(AS_INT, FIELD(list, PyListObject, allocated, MEMORY_LIST));
    guard_as(EXIT_PAUSE, (test){IF_LESS, compute(IR_SHIFT_RIGHT, capacity, int_constant(2)),
                                compute(IR_ADD, last, int_constant(256))});
    held item = sequence_item(list, SEEN_LIST, last);
    store(FIELD(list, PyVarObject, ob_size, MEMORY_LIST), last);
    return finish(owned(item.value));
}

static bool build_dict_get(const void *unused)
{
    if (!is_quiet_key(argument_sort(0)))
        return false;
    guard_type(self_object(), &PyDict_Type);
    ir_ref key = slot_object(argument_slot(0)), value = look_up_key(self_object(), key);
    path *absent = branch((test){IF_NOT_EQUAL, value, word_constant(NULL)});
    if (builder.path)
        finish(borrowed(value));
    switch_to(absent);
    return !absent || (argument_count() == 2 ? finish(slot_pass(argument_slot(1))) : finish_none());
}

static bool build_set_add(const void *unused)
{
    if (!is_quiet_key(argument_sort(0)))
        return false;
    ir_ref key = slot_object(argument_slot(0));
    call_quietly(quiet_set_add, self_object(), key, 0);
    return finish_none();
}

typedef struct {
    const char *owner, *name; /* a module or a type; no owner for a type itself */
    int least, most;
    bool (*build)(const void *detail);
    const void *detail;
} intrinsic;

static const intrinsic intrinsics[] = {
    {"builtins", "len", 1, 1, build_len},
    {"builtins", "abs", 1, 1, build_abs},
    {"builtins", "min", 2, 2, build_extreme, (void *)Py_LT},
    {"builtins", "max", 2, 2, build_extreme, (void *)Py_GT},
    {"builtins", "isinstance", 2, 2, build_isinstance},
    {"builtins", "ord", 1, 1, build_ord},
    {NULL, "int", 1, 1, build_int},
    {NULL, "float", 1, 1, build_float},
    {NULL, "type", 1, 1, build_type},
    {NULL, "range", 1, 3, build_range},
    {"math", "sqrt", 1, 1, build_sqrt},
    {"math", "floor", 1, 1, build_floor},
    {"math", "sin", 1, 1, build_libm, sin},
    {"math", "cos", 1, 1, build_libm, cos},
    {"math", "tan", 1, 1, build_libm, tan},
    {"math", "atan", 1, 1, build_libm, atan},
    {"math", "tanh", 1, 1, build_libm, tanh},
    {"math", "exp", 1, 1, build_libm, exp},
    {"math", "log", 1, 1, build_libm, log},
    {"math", "fabs", 1, 1, build_libm, fabs},
    {"_random.Random", "random", 0, 0, build_random},
    {"list", "append", 1, 1, build_list_append},
    {"list", "pop", 0, 0, build_list_pop},
    {"dict", "get", 1, 2, build_dict_get},
    {"set", "add", 1, 1, build_set_add},
};

static bool is_native_type(const PyTypeObject *type)
{
    return type->tp_flags & Py_TPFLAGS_IMMUTABLETYPE || !(type->_tp_traits & TYPE_IS_CLASS);
}

/* The module or the type that a built-in function belongs to. */
static const char *owner_of(PyObject *self)
{
    if (self && PyModule_CheckExact(self))
        return PyModule_GetDef(self) ? PyModule_GetDef(self)->m_name : "";
    const PyTypeObject *type = self ? Py_TYPE(self) : &PyBaseObject_Type;
    while (!is_native_type(type))
        type = type->tp_base;
    return type->tp_name;
}

void intrinsic_recognise(jit_sample *sample, PyObject *callable)
{
    const char *owner = NULL, *name;
    const void *identity = callable;
    if (PyCFunction_CheckExact(callable) && !sample->has_self) {
        identity = ((PyCFunctionObject *)callable)->m_ml;
        name = ((const PyMethodDef *)identity)->ml_name;
        owner = owner_of(((PyCFunctionObject *)callable)->m_self);
    } else if (Py_IS_TYPE(callable, &PyMethodDescr_Type) && sample->has_self &&
               _Py_IsImmortal(((PyDescrObject *)callable)->d_type)) {
        name = ((PyMethodDescrObject *)callable)->d_method->ml_name;
        owner = ((PyDescrObject *)callable)->d_type->tp_name;
    } else if (PyType_CheckExact(callable) && _Py_IsImmortal(callable) && !sample->has_self) {
        name = ((PyTypeObject *)callable)->tp_name;
    } else {
        return;
    }
    for (const intrinsic *each = intrinsics; each < intrinsics + COUNT_OF(intrinsics); each++) {
        bool takes_self = each->build == build_list_append || each->build == build_list_pop ||
                          each->build == build_dict_get || each->build == build_set_add;
        if (strcmp(each->name, name) == 0 &&
            (owner && each->owner ? strcmp(each->owner, owner) == 0 : owner == each->owner) &&
            takes_self == sample->has_self) {
            sample->kind = TARGET_BUILTIN;
            sample->site = (vm_site){identity != callable, each - intrinsics, {(PyObject *)identity}};
        }
    }
}

bool build_intrinsic(void)
{
    const jit_sample *sample = builder.site->samples;
    const intrinsic *self = &intrinsics[sample->site.number];
    if (builder.site->sample_count > 1 || argument_count() < self->least || argument_count() > self->most)
        return false;
    ir_ref callable = slot_object(listed_slot(CALLABLE));
    if (sample->site.version) { /* it is known by its definition */
        guard_type(callable, &PyCFunction_Type);
        callable = load(FIELD(callable, PyCFunctionObject, m_ml, MEMORY_FIXED));
    }
    guard(IF_EQUAL, callable, word_constant(sample->site.value));
    guard_self(sample->has_self);
    return self->build(self->detail);
}
