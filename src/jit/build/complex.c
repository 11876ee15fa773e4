/* jit/build/complex.c: arithmetic on complex numbers, each of which is a virtual object of two unboxed floats.
 *
 * The results are those of types/complex.c, to the sign of a zero. Where that has to recover from a NaN, this leaves.
 */
#include "jit/build/builder.h"

#include <math.h>

typedef struct {
    ir_ref real, imag; /* a real operand has no `imag` */
} complex_parts;

static bool is_operand(sort_set sort) { return sort == SEEN_COMPLEX || seen_only(sort, SEEN_NUMBERS); }

static complex_parts parts_of(ir_ref value, sort_set sort)
{
    if (sort != SEEN_COMPLEX)
        return (complex_parts){unbox_float(value, sort)};
    if (known_object(value)) {
        Py_complex constant = PyComplex_AsCComplex(known_object(value));
        return (complex_parts){float_constant(constant.real), float_constant(constant.imag)};
    }
    guard_type(value, &PyComplex_Type);
    if (builder.path->is_dead)
        return (complex_parts){float_constant(0), float_constant(0)};
    return (complex_parts){load_as(AS_FLOAT, FIELD(value, PyComplexObject, cval.real, MEMORY_FIXED)),
                           load_as(AS_FLOAT, FIELD(value, PyComplexObject, cval.imag, MEMORY_FIXED))};
}

bool finish_complex(ir_ref real, ir_ref imag)
{
    ir_ref self = make_plain(&PyComplex_Type, sizeof(PyComplexObject));
    set_number_field(self, 0, real);
    set_number_field(self, 1, imag);
    return finish(as_held(self));
}

static ir_ref times(ir_ref a, ir_ref b) { return float_operation(IR_MULTIPLY, a, b); }

static complex_parts product(complex_parts a, complex_parts b)
{
    if (!a.imag || !b.imag)
        return (complex_parts){times(a.real, b.real), a.imag ? times(a.imag, b.real) : times(a.real, b.imag)};
    ir_ref real = float_operation(IR_SUBTRACT, times(a.real, b.real), times(a.imag, b.imag));
    guard(IF_AT_MOST, real, float_constant(INFINITY));
    return (complex_parts){real, float_operation(IR_ADD, times(a.real, b.imag), times(a.imag, b.real))};
}

static complex_parts sum(ir_op op, complex_parts a, complex_parts b)
{
    return (complex_parts){float_operation(op, a.real, b.real), !b.imag        ? a.imag
                                                                : a.imag       ? float_operation(op, a.imag, b.imag)
                                                                : op == IR_ADD ? b.imag
                                                                               : negative_of(b.imag)};
}

static complex_parts power(complex_parts base, int64_t exponent)
{
    complex_parts result = {float_constant(1), float_constant(0)};
    for (; exponent; exponent >>= 1) {
        result = exponent & 1 ? product(result, base) : result;
        base = exponent > 1 ? product(base, base) : base;
    }
    guard_finite(result.real);
    guard_finite(result.imag);
    return result;
}

bool build_on_complex(int operation, sort_set left_sort, sort_set right_sort)
{
    ir_ref right = second_value();
    int64_t exponent = operation == NB_POWER ? small_exponent(right) : 0;
    bool scales_down = operation == NB_TRUE_DIVIDE && right_sort != SEEN_COMPLEX;
    if (!is_operand(left_sort) || !is_operand(right_sort) ||
        (operation != NB_ADD && operation != NB_SUBTRACT && operation != NB_MULTIPLY && !exponent && !scales_down))
        return false;
    complex_parts a = parts_of(slot_value(builder.ip->b), left_sort), b = parts_of(right, right_sort);
    if (scales_down)
        guard(IF_NOT_EQUAL, b.real, float_constant(0));
    complex_parts result = scales_down                ? (complex_parts){float_operation(IR_DIVIDE, a.real, b.real),
                                                                        float_operation(IR_DIVIDE, a.imag, b.real)}
                           : exponent                 ? power(a, exponent)
                           : operation == NB_MULTIPLY ? product(a, b)
                                                      : sum(operation == NB_ADD ? IR_ADD : IR_SUBTRACT, a, b);
    return finish_complex(result.real, result.imag);
}

bool build_complex_size(ir_ref value)
{
    complex_parts self = parts_of(value, SEEN_COMPLEX);
    ir_ref size = call_c(AS_FLOAT, hypot, self.real, self.imag, 0);
    guard_finite(size);
    return finish(as_held(size));
}

bool build_complex_part(void)
{
    const jit_site *site = builder.site;
    ir_ref value = slot_value(builder.ip->b);
    if (site->sample_count != 1 || site->samples->type != &PyComplex_Type ||
        sort_of(value, SEEN_COMPLEX) != SEEN_COMPLEX)
        return false;
    bool is_real = loads_plain_attribute("real");
    if (!is_real && !loads_plain_attribute("imag"))
        return false;
    complex_parts self = parts_of(value, SEEN_COMPLEX);
    /* Each reading is a new float, and so a new node. */
    return finish(as_held(float_operation(IR_OR, is_real ? self.real : self.imag, float_constant(0))));
}
