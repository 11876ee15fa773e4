/* jit/build/attributes.c: compiles the plans that attribute sites have made. */
#include "jit/build/builder.h"
#include "jit/quiet.h"
#include "model/descriptor.h"
#include "model/shape.h"
#include "types/dict/dict.h"
#include "types/method.h"
#include "vm/frames/frame.h"

address field_at(ir_ref object, int32_t offset)
{
    return (address){object, 0, offset,
                     MEMORY_FIELDS + (uint32_t)offset / sizeof(PyObject *) % (MEMORY_KINDS - MEMORY_FIELDS)};
}

static address attributes_word(ir_ref object, int32_t offset)
{
    return (address){object, 0, offset, offset < 0 ? MEMORY_SHAPE : MEMORY_STEADY};
}

static address shape_of(ir_ref object) { return attributes_word(object, -(int32_t)sizeof(uintptr_t)); }

/* A store may be a call of object.__setattr__, whose last three operands are the object, the name and the value. */
static bool is_setattr_call(void) { return builder.ip->op == VM_CALL; }

static int setattr_slot(int index) { return listed_slot(builder.ip->c - 3 + index); }

static int object_slot(void) { return is_setattr_call() ? setattr_slot(0) : builder.ip->b; }
static int value_slot(void) { return is_setattr_call() ? setattr_slot(2) : builder.ip->a; }

static bool is_about_class(const jit_sample *sample)
{
    return sample->kind == PLAN_TYPE_VALUE || sample->kind == PLAN_TYPE_DESCRIPTOR;
}

/* The second half of a plan's guard. */
static test second_test(const jit_sample *sample, ir_ref object)
{
    if (is_about_class(sample))
        return (test){IF_EQUAL, load(FIELD(object, PyTypeObject, tp_version_tag, MEMORY_FIXED)),
                      bits_constant(sample->site.number)};
    if (sample->kind == PLAN_SLOT || sample->shape)
        return (test){IF_EQUAL, load(shape_of(object)),
                      bits_constant(sample->kind == PLAN_SLOT ? sample->site.word : sample->shape)};
    if (sample->kind == PLAN_MANAGED_DICT)
        return (test){IF_NO_BITS, load(shape_of(object)), bits_constant(1)};
    return ALWAYS(true);
}

static bool is_single_type(const jit_site *site)
{
    for (int i = 1; i < site->sample_count; i++) {
        if (site->samples[i].site.version != site->samples[0].site.version)
            return false;
    }
    return true;
}

/* Any shape will do that has the name in the sample's slot. */
static void expect_name_in_slot(const jit_sample *sample, ir_ref object)
{
    ir_ref word = load(shape_of(object));
    int slot = (int)(sample->site.number - sample->basic_size) / (int)sizeof(PyObject *);
    if (word == bits_constant(sample->site.word))
        return;
    if (ir_is_virtual(object)) /* whose fields may not be those of this shape */
        word = load(shape_of(slot_object(object_slot())));
    expect((test){IF_ANY_BITS, word, bits_constant(1)});
    if (builder.path)
        expect((test){IF_BELOW, int_constant(slot),
                      load((address){word, 0, (int32_t)offsetof(shape, count) - 1, MEMORY_FIXED, sizeof(uint16_t)})});
    if (!builder.path)
        return;
    ir_ref names = load((address){word, 0, (int32_t)offsetof(shape, names) - 1, MEMORY_FIXED});
    expect((test){IF_EQUAL, load((address){names, int_constant(slot), 0, MEMORY_FIXED}), word_constant(sample->name)});
}

static void match_plan(const jit_sample *sample)
{
    if (is_setattr_call()) {
        guard(IF_EQUAL, slot_view(listed_slot(CALLABLE)), object_constant(sample->method));
        guard_self(sample->has_self);
        expect((test){IF_EQUAL, slot_view(setattr_slot(1)), object_constant(sample->name)});
    }
    if (!builder.path)
        return;
    ir_ref object = slot_view(object_slot());
    if (is_single_type(builder.site))
        guard_as(EXIT_GUARD, has_version(object, sample->site.version));
    else
        expect(has_version(object, sample->site.version));
    if (builder.path && sample->has_many_shapes)
        expect_name_in_slot(sample, object);
    else if (builder.path)
        expect(second_test(sample, object));
}

static ir_ref checked_object(const jit_sample *sample)
{
    ir_ref object = slot_view(object_slot());
    if (!ir_is_constant(object))
        remember_type(object, sample->type);
    remember_load(FIELD(word_constant(sample->type), PyTypeObject, tp_version_tag, MEMORY_FIXED),
                  bits_constant(sample->site.version));
    return object;
}

static bool plans_are_compilable(bool (*is_compilable)(const jit_sample *))
{
    const jit_site *site = builder.site;
    for (int i = 0; i < site->sample_count; i++) {
        if (!is_compilable(&site->samples[i]))
            return false;
    }
    return site->sample_count && !site->is_varied;
}

/* Where an object that keeps its attributes in a dict has the one that the plan expects. */
static address dict_item(const jit_sample *sample, ir_ref object, bool to_write)
{
    ir_ref dict =
        load_optional(sample->kind == PLAN_MANAGED_DICT ? shape_of(object) : attributes_word(object, sample->size));
    guard(IF_NOT_EQUAL, dict, bits_constant(0));
    if (to_write)
        guard_unwatched(dict);
    ir_ref table = load(FIELD(dict, PyDictObject, ma_table, MEMORY_DICT));
    int32_t entry = (int32_t)(offsetof(dict_table, entries) + sample->site.number * sizeof(dict_entry));
    guard(IF_BELOW, bits_constant(sample->site.number), load(FIELD(table, dict_table, end, MEMORY_DICT)));
    guard(IF_EQUAL, load((address){table, 0, entry + offsetof(dict_entry, key), MEMORY_DICT}),
          word_constant(sample->site.value));
    return (address){table, 0, entry + offsetof(dict_entry, value), MEMORY_VALUES};
}

static bool is_near(const jit_sample *sample) { return sample->site.number < 1 << 20; }

/* Hooks, descriptors and setters that are written in Python. */

static int accessor_parameters(const jit_sample *sample)
{
    bool stores = builder.ip->op == VM_STORE_ATTRIBUTE;
    return sample->kind == TARGET_DESCRIPTOR ? 3 : (sample->kind == TARGET_HOOK) + 1 + stores;
}

static bool can_call_accessor(const jit_sample *sample)
{
    return !(builder.ip->op == VM_LOAD_ATTRIBUTE && (builder.ip->form & FORM_METHOD)) &&
           can_call_method(sample->callee, accessor_parameters(sample), sample->flags);
}

static void call_accessor(const jit_sample *sample)
{
    bool stores = builder.ip->op == VM_STORE_ATTRIBUTE;
    method_argument self = {builder.ip->b}, value = {builder.ip->a}, arguments[3] = {self, value};
    ir_ref found = word_constant(sample->site.value), function = word_constant(sample->method);
    if (sample->kind == TARGET_HOOK) {
        arguments[1] = (method_argument){.value = object_constant(sample->name)};
        arguments[2] = value;
    } else if (sample->kind == TARGET_DESCRIPTOR) {
        guard_as(EXIT_GUARD, has_version(found, sample->meta_version));
        arguments[0] = (method_argument){.value = found};
        arguments[1] = self;
        arguments[2] = stores ? value : (method_argument){.value = word_constant(sample->type)};
    } else {
        guard_not_null(function = load_optional(stores ? FIELD(found, property_object, set, MEMORY_FIXED)
                                                       : FIELD(found, property_object, get, MEMORY_FIXED)));
        guard_type(function, &PyFunction_Type);
    }
    call_method(function, sample->callee, arguments, accessor_parameters(sample), sample->flags);
}

static bool is_accessor(const jit_sample *sample)
{
    return sample->kind == PLAN_PROPERTY || sample->kind == TARGET_HOOK || sample->kind == TARGET_DESCRIPTOR;
}

/* Loading. */

static held bind_method(ir_ref function, held self)
{
    ir_ref method = make_plain(&PyMethod_Type, sizeof(PyMethodObject));
    set_field(FIELD(method, PyMethodObject, im_func, MEMORY_FIXED), borrowed(function));
    set_field(FIELD(method, PyMethodObject, im_self, MEMORY_FIXED), self);
    initialise(FIELD(method, PyMethodObject, im_weakreflist, MEMORY_VOLATILE), word_constant(NULL));
    initialise(FIELD(method, PyMethodObject, vectorcall, MEMORY_VOLATILE), word_constant(method_vectorcall));
    return as_held(method);
}

/* `self` holds nothing unless the value is a method. */
static void finish_load(ir_ref value, held self)
{
    const vm_instruction *ip = builder.ip;
    if (!(ip->form & FORM_METHOD)) {
        finish(self.hold ? bind_method(value, self) : as_held(value));
        return;
    }
    pop_operands();
    put_slot(ip->a, as_held(value));
    put_slot(ip->a + 1, self.hold ? self : borrowed(word_constant(NULL)));
    end_instruction(builder.ip + 1);
}

/* The object has no dict in which the name could be. */
static void guard_unhidden(const jit_sample *sample, ir_ref object)
{
    int32_t offset = (int32_t)sample->site.number;
    if (offset < 0)
        guard(IF_ANY_BITS, load(attributes_word(object, offset)), bits_constant(1));
    else if (offset > 0)
        guard(IF_EQUAL, load(attributes_word(object, offset)), bits_constant(0));
}

static bool can_load(const jit_sample *sample)
{
    bool as_method = builder.ip->form & FORM_METHOD;
    switch (sample->kind) {
    case PLAN_SLOT:
    case PLAN_MEMBER:
    case PLAN_VALUE:
    case TARGET_TUPLE_FIELD:
    case PLAN_TYPE_VALUE: return true;
    case PLAN_MANAGED_DICT:
    case PLAN_OFFSET_DICT: return is_near(sample);
    case PLAN_METHOD: return as_method || sample->binding == BINDS_AS_METHOD;
    case PLAN_UNLESS_HIDDEN: return as_method && sample->binding == BINDS_AS_METHOD && (int32_t)sample->site.number < 0;
    case PLAN_TYPE_DESCRIPTOR:
    case TARGET_DECORATED: return sample->binding != BINDS_OTHERWISE;
    default: return is_accessor(sample) && can_call_accessor(sample);
    }
}

static void compile_load(const jit_sample *sample)
{
    ir_ref object = checked_object(sample),
           found = sample->is_immortal ? object_constant(sample->site.value) : word_constant(sample->site.value);
    if (is_accessor(sample)) {
        call_accessor(sample);
        return;
    }
    if (sample->kind == PLAN_METHOD && sample->binding == BINDS_AS_METHOD)
        remember_type(found, &PyFunction_Type);
    switch (sample->kind) {
    case PLAN_SLOT: found = load(field_at(object, (int32_t)sample->site.number)); break;
    case PLAN_MEMBER: guard_not_null(found = load_optional(field_at(object, (int32_t)sample->site.number))); break;
    case TARGET_TUPLE_FIELD:
        guard(IF_BELOW, int_constant(sample->site.number), length_of(object, &PyTuple_Type));
        found = sequence_item(object, SEEN_TUPLE, int_constant(sample->site.number)).value;
        break;
    case PLAN_MANAGED_DICT:
    case PLAN_OFFSET_DICT: found = load(dict_item(sample, object, false)); break;
    case PLAN_METHOD:
    case PLAN_VALUE: guard_unhidden(sample, object); FALLTHROUGH;
    case PLAN_TYPE_VALUE:
        if (sample->binding == BINDS_OTHERWISE)
            guard(IF_EQUAL, load(FIELD(type_of(found), PyTypeObject, tp_descr_get, MEMORY_FIXED)), bits_constant(0));
        break;
    case PLAN_UNLESS_HIDDEN:
        guard(IF_EQUAL, call_c(AS_WORD, quiet_may_have_own, slot_object(builder.ip->b), word_constant(sample->name), 0),
              bits_constant(0));
        break;
    default:
        if (sample->binding != BINDS_NOT)
            guard_not_null(found = load_optional(FIELD(found, decorator_object, callable, MEMORY_FIXED)));
    }
    bool binds_class = sample->binding == BINDS_CLASS_METHOD;
    if (sample->kind == TARGET_DECORATED && binds_class)
        finish_load(bind_method(found, borrowed(word_constant(sample->type))).value, (held){0});
    else if (sample->kind == PLAN_METHOD || sample->kind == PLAN_UNLESS_HIDDEN || binds_class)
        finish_load(found, slot_pass(builder.ip->b));
    else
        finish_load(found, (held){0});
}

bool loads_plain_attribute(const char *name)
{
    const vm_instruction *ip = builder.ip;
    return ip->c != VM_FAR_NAME && !(ip->form & FORM_METHOD) &&
           PyUnicode_EqualToUTF8(builder.scope->unit->names[ip->c], name);
}

bool build_load_attribute(void)
{
    return plans_are_compilable(can_load) ? for_each_sample(match_plan, compile_load)
                                          : build_complex_part() || build_exception_arguments();
}

/* Storing. */

static bool can_store(const jit_sample *sample)
{
    if (is_accessor(sample))
        return can_call_accessor(sample);
    return sample->kind != PLAN_PROTOCOL && sample->kind < PLAN_COUNT && is_near(sample);
}

/* Only an object that had the old shape can be this one under another name. */
static void forget_shape(ir_ref from)
{
    path *self = builder.path;
    int kept = 0;
    for (int i = 0; i < self->fact_count; i++) {
        ir_ref known = self->facts[i].value;
        if (memory_of(self->facts[i]) != MEMORY_SHAPE || (ir_is_constant(known) && known != from))
            self->facts[kept++] = self->facts[i];
    }
    self->fact_count = kept;
    self->changed_at[MEMORY_SHAPE] = ++builder.clock;
}

static void compile_store(const jit_sample *sample)
{
    ir_ref object = checked_object(sample);
    if (is_accessor(sample)) {
        call_accessor(sample);
        return;
    }
    bool is_new = sample->kind == PLAN_NEW_SLOT,
         in_dict = sample->kind == PLAN_MANAGED_DICT || sample->kind == PLAN_OFFSET_DICT;
    if (ir_is_virtual(object) && (field_index_at(field_at(object, (int32_t)sample->site.number)) < 0 ||
                                  leads_to(slot_value(value_slot()), object)))
        object = slot_object(object_slot());
    address place = in_dict ? dict_item(sample, object, true) : field_at(object, (int32_t)sample->site.number);
    if (is_new && !ir_is_virtual(object)) {
        slot_object(value_slot());
        forget_shape(bits_constant(sample->shape));
    }
    if (is_new)
        initialise(shape_of(object), bits_constant(sample->site.word | 1));
    finish_with_store(place, value_slot(), is_new);
}

bool build_store_attribute(void)
{
    return plans_are_compilable(can_store) && for_each_sample(match_plan, compile_store);
}

/* super(). */

static bool is_method(const jit_sample *sample)
{
    return sample->kind == PLAN_METHOD && ((builder.ip->form & FORM_METHOD) || sample->binding == BINDS_AS_METHOD);
}

static void match_self(const jit_sample *sample)
{
    expect(has_version(slot_view(listed_slot(2)), sample->site.version));
}

static void compile_super(const jit_sample *sample)
{
    ir_ref start = slot_object(listed_slot(1));
    guard(IF_EQUAL, slot_object(listed_slot(0)), object_constant((PyObject *)&PySuper_Type));
    guard(IF_ANY_BITS, load(FIELD(type_of(start), PyTypeObject, tp_flags, MEMORY_FIXED)),
          bits_constant(Py_TPFLAGS_TYPE_SUBCLASS));
    guard(IF_EQUAL, load(FIELD(start, PyTypeObject, tp_version_tag, MEMORY_FIXED)), bits_constant(sample->site.number));
    ir_ref found = sample->is_immortal ? object_constant(sample->site.value) : word_constant(sample->site.value);
    finish_load(found, slot_pass(listed_slot(2)));
}

bool build_load_super(void) { return plans_are_compilable(is_method) && for_each_sample(match_self, compile_super); }
