/* jit/build/arguments.c: matches the arguments of a call to the parameters of a Python function, and passes them.
 *
 * Arguments are numbered as the operands of a plain call are. Those of a call with * and ** are the items of its
 * sequence, and then the values of its dict.
 */
#include "jit/build/builder.h"
#include "types/dict/table.h"
#include "types/tuple.h"

enum { LONGEST_REST = 8 };

static bool is_spread(void) { return builder.ip->op == VM_CALL_SPREAD; }

/* Matching. */

static PyObject *keyword_names(void)
{
    return builder.ip->op == VM_CALL_KEYWORDS ? known_object(slot_value(listed_slot(builder.ip->c - 1))) : NULL;
}

static PyObject *keyword_name(const jit_sample *sample, int index)
{
    return is_spread()
               ? PyTuple_GET_ITEM(sample->callee->unit->code->co_localsplusnames, sample->spread.parameters[index])
               : PyTuple_GET_ITEM(keyword_names(), index);
}

static bool bind_keywords(const jit_sample *sample, binding *result, int count)
{
    const PyCodeObject *code = sample->callee->unit->code;
    for (int i = 0; i < count; i++) {
        PyObject *name = keyword_name(sample, i);
        int parameter = find_parameter(code, name);
        if (parameter >= 0 && result->sources[parameter] == FROM_NOWHERE)
            result->sources[parameter] = result->rest_end + i;
        else if (parameter < 0 && (code->co_flags & CO_VARKEYWORDS) && result->surplus_count < LONGEST_REST &&
                 PyUnicode_CheckExact(name) && PyUnicode_CHECK_INTERNED(name))
            result->surplus[result->surplus_count++] = i;
        else
            return false;
    }
    return true;
}

static bool bind_defaults(const jit_sample *sample, binding *result)
{
    const PyCodeObject *code = sample->callee->unit->code;
    for (int i = 0; i < parameter_count(sample->callee->unit); i++) {
        if (result->sources[i] != FROM_NOWHERE)
            continue;
        if (i < code->co_argcount - (int)sample->site.number)
            return false;
        result->sources[i] = i < code->co_argcount ? FROM_DEFAULTS : FROM_KEYWORD_DEFAULTS;
        result->uses_defaults |= i < code->co_argcount;
    }
    return true;
}

bool bind_arguments(const jit_sample *sample, binding *result)
{
    const vm_instruction *ip = builder.ip;
    *result = (binding){manner_of_calling(sample->callee)};
    PyObject *names = keyword_names();
    if (result->manner == CALL_NOT || (ip->op == VM_CALL_KEYWORDS && (!names || !PyTuple_CheckExact(names))))
        return false;
    const PyCodeObject *code = sample->callee->unit->code;
    int named = is_spread() ? sample->spread.keywords : names ? (int)PyTuple_GET_SIZE(names) : 0;
    int end = is_spread() ? FIRST_ARGUMENT + sample->spread.positional : ip->c - (names != NULL) - named;
    int first = sample->has_self ? SELF : FIRST_ARGUMENT, has_first = sample->kind != TARGET_FUNCTION;
    int count = parameter_count(sample->callee->unit), filled = 0;
    bool has_rest = code->co_flags & CO_VARARGS, has_surplus = code->co_flags & CO_VARKEYWORDS;
    result->rest_start = Py_MIN(end, first + code->co_argcount - has_first);
    result->rest_end = end;
    if (end < FIRST_ARGUMENT || has_first > code->co_argcount || end - result->rest_start > has_rest * LONGEST_REST ||
        ((has_rest || has_surplus || sample->flags) && result->manner != CALL_INLINED) ||
        (has_surplus && sample->has_finalizer) || (has_rest && sample->kind == TARGET_CLASS))
        return false;
    if (has_first)
        result->sources[filled++] = FROM_FIRST;
    for (int operand = first; operand < result->rest_start; operand++)
        result->sources[filled++] = operand;
    while (filled < count)
        result->sources[filled++] = FROM_NOWHERE;
    if (has_rest)
        result->sources[count - 1 - has_surplus] = FROM_REST;
    if (has_surplus)
        result->sources[count - 1] = FROM_SURPLUS;
    return bind_keywords(sample, result, named) && bind_defaults(sample, result);
}

/* The operands of a call with * and **. */

static sort_set spread_sort(const jit_sample *sample) { return sample->spread.is_list ? SEEN_LIST : SEEN_TUPLE; }
static ir_ref spread_sequence(void) { return slot_view(listed_slot(SPREAD_ARGUMENTS)); }
static ir_ref spread_dict(void) { return slot_view(listed_slot(SPREAD_KEYWORDS)); }
static ir_ref spread_table(void) { return load(FIELD(spread_dict(), PyDictObject, ma_table, MEMORY_DICT)); }

static address spread_entry(int index, size_t member, memory_kind memory)
{
    return (address){spread_table(), 0, (int32_t)(offsetof(dict_table, entries) + index * sizeof(dict_entry) + member),
                     memory};
}

void match_spread(const jit_sample *sample)
{
    const PyTypeObject *type = sized_type(spread_sort(sample));
    expect((test){IF_EQUAL, type_of(spread_sequence()), word_constant(type)});
    if (builder.path)
        expect((test){IF_EQUAL, length_of(spread_sequence(), type), int_constant(sample->spread.positional)});
    if (builder.path && !sample->spread.has_dict)
        expect(is_null(spread_dict()));
    if (!builder.path || !sample->spread.has_dict)
        return;
    guard_not_null(spread_dict());
    guard_type(spread_dict(), &PyDict_Type);
    expect((test){IF_EQUAL, length_of(spread_dict(), &PyDict_Type), int_constant(sample->spread.keywords)});
    if (builder.path && sample->spread.keywords)
        guard(IF_EQUAL, load_as(AS_INT, FIELD(spread_table(), dict_table, end, MEMORY_DICT)),
              int_constant(sample->spread.keywords));
    for (int i = 0; builder.path && i < sample->spread.keywords; i++)
        expect((test){IF_EQUAL, load(spread_entry(i, offsetof(dict_entry, key), MEMORY_DICT)),
                      object_constant(keyword_name(sample, i))});
}

/* Passing. */

static held pass_argument(const jit_sample *sample, int source)
{
    int index = source - FIRST_ARGUMENT, positional = sample->spread.positional;
    if (!is_spread())
        return sample->flags ? as_held(slot_value(listed_slot(source))) : slot_pass(listed_slot(source));
    return index < positional
               ? sequence_item(spread_sequence(), spread_sort(sample), int_constant(index))
               : borrowed(load(spread_entry(index - positional, offsetof(dict_entry, value), MEMORY_VALUES)));
}

void box_arguments(const jit_sample *sample, const binding *bound)
{
    if (is_spread()) {
        ir_ref sequence = spread_sequence();
        for (int i = 0; ir_is_virtual(sequence) && i < ir_layout_of(sequence)->count; i++)
            box_at(field_index(sequence, i));
        return;
    }
    for (int i = 0; i < parameter_count(sample->callee->unit); i++) {
        int slot = bound->sources[i] < 0 ? -1 : listed_slot(bound->sources[i]);
        if (slot >= 0)
            prepare_argument(sample->callee, builder.scope->base + slot, !slot_is_consumed(slot));
    }
}

void box_surplus(const binding *bound)
{
    for (int i = 0; i < bound->surplus_count; i++)
        slot_object(listed_slot(bound->rest_end + bound->surplus[i]));
}

void find_defaults(const jit_sample *sample, const binding *bound, ir_ref function, held *arguments)
{
    const PyCodeObject *code = sample->callee->unit->code;
    ir_ref defaults = 0;
    if (bound->uses_defaults) {
        guard_not_null(defaults = load_optional(FIELD(function, PyFunctionObject, func_defaults, MEMORY_FIXED)));
        guard(IF_EQUAL, length_of(defaults, &PyTuple_Type), int_constant(sample->site.number));
    }
    for (int i = 0; i < parameter_count(sample->callee->unit) && !builder.path->is_dead; i++) {
        if (bound->sources[i] == FROM_DEFAULTS) {
            arguments[i] =
                sequence_item(defaults, SEEN_TUPLE, int_constant(i - code->co_argcount + (int)sample->site.number));
        } else if (bound->sources[i] == FROM_KEYWORD_DEFAULTS) {
            ir_ref table = ir_is_virtual(function)
                               ? word_constant(NULL)
                               : load_optional(FIELD(function, PyFunctionObject, func_kwdefaults, MEMORY_FIXED));
            guard_not_null(table);
            guard_type(table, &PyDict_Type);
            ir_ref place = look_up_name(table, PyTuple_GET_ITEM(code->co_localsplusnames, i));
            guard_not_null(place);
            arguments[i] = borrowed(load(value_at(place)));
        }
    }
}

static held make_empty_dict(void)
{
    ir_ref self = make_plain(&PyDict_Type, sizeof(PyDictObject));
    initialise(FIELD(self, PyDictObject, ma_used, MEMORY_DICT), int_constant(0));
    initialise(FIELD(self, PyDictObject, ma_table, MEMORY_DICT), word_constant(dict_empty_table));
    initialise(FIELD(self, PyDictObject, ma_layout, MEMORY_STEADY), word_constant(NULL));
    initialise(FIELD(self, PyDictObject, ma_watch, MEMORY_STEADY), word_constant(NULL));
    return as_held(self);
}

held gather_surplus(const jit_sample *sample, const binding *bound)
{
    if (!bound->surplus_count)
        return make_empty_dict();
    ir_ref pairs[2 * LONGEST_REST];
    for (size_t i = 0; i < (size_t)bound->surplus_count; i++) {
        pairs[2 * i] = object_constant(keyword_name(sample, bound->surplus[i]));
        pairs[2 * i + 1] = slot_object(listed_slot(bound->rest_end + bound->surplus[i]));
    }
    ir_ref dict = call_c(AS_WORD, dict_from_pairs, gather(pairs, 2 * bound->surplus_count, 0),
                         int_constant(bound->surplus_count), 0);
    guard_as(EXIT_PAUSE, negated(is_null(dict)));
    remember_type(dict, &PyDict_Type);
    return owned(dict);
}

void pass_arguments(const jit_sample *sample, const binding *bound, held *arguments)
{
    for (int i = 0; i < parameter_count(sample->callee->unit); i++) {
        held rest[LONGEST_REST];
        int count = bound->rest_end - bound->rest_start;
        if (bound->sources[i] >= 0)
            arguments[i] = pass_argument(sample, bound->sources[i]);
        if (bound->sources[i] != FROM_REST)
            continue;
        for (int k = 0; k < count; k++)
            rest[k] = pass_argument(sample, bound->rest_start + k);
        arguments[i] = count ? make_tuple(rest, count) : borrowed(object_constant(tuple_empty()));
    }
}
