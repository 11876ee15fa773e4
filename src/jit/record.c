/* jit/record.c: notes what an instruction's operands are, just before it runs. */
#include "jit/consumer.h"
#include "jit/operands.h"
#include "jit/quiet.h"
#include "jit/samples.h"
#include "model/type.h"
#include "types/iterator/iterator.h"
#include "vm/ops/handler.h"

uint32_t profile_clock;

static void note_change_if(jit_site *site, bool has_changed)
{
    if (has_changed)
        site->changed_at = ++profile_clock;
}

static void note_sort(jit_site *site, int operand, sort_set sort)
{
    note_change_if(site, (site->seen[operand] & sort) != sort);
    site->seen[operand] |= sort;
}

static void note(jit_site *site, int operand, PyObject *value)
{
    note_sort(site, operand, value ? profile_sort_of(value) : 0);
}

static bool are_alike(const jit_sample *a, const jit_sample *b)
{
    /* A function is known by its code alone. */
    return a->kind == b->kind && a->has_self == b->has_self && a->callee == b->callee && a->shape == b->shape &&
           a->site.version == b->site.version && a->site.number == b->site.number && a->site.word == b->site.word &&
           a->meta_version == b->meta_version && a->type == b->type;
}

/* A sample of a type or a namespace that has changed since can never match again. */
static bool is_outdated_by(const jit_sample *old, const jit_sample *sample)
{
    return sample->kind == TARGET_GLOBAL ||
           (old->type && old->type == sample->type && old->site.version != sample->site.version);
}

static void add_sample(jit_site *site, jit_sample sample)
{
    int kept = 0;
    for (int i = 0; i < site->sample_count; i++) {
        if (are_alike(&site->samples[i], &sample))
            return;
        jit_sample *known = &site->samples[i];
        if (sample.kind == PLAN_SLOT && known->kind == PLAN_SLOT && known->site.version == sample.site.version &&
            known->site.number == sample.site.number) {
            note_change_if(site, !known->has_many_shapes);
            known->has_many_shapes = true;
            return;
        }
    }
    for (int i = 0; i < site->sample_count; i++) {
        if (is_outdated_by(&site->samples[i], &sample))
            profile_release(site->samples[i].callee);
        else
            site->samples[kept++] = site->samples[i];
    }
    site->is_varied &= kept == site->sample_count;
    site->sample_count = kept;
    if (kept == MOST_SAMPLES && !site->has_overflowed) { /* the old ones may be of a phase that is over */
        site->has_overflowed = true;
        while (kept)
            profile_release(site->samples[site->sample_count = --kept].callee);
    }
    jit_sample *samples = kept < MOST_SAMPLES ? realloc(site->samples, (kept + 1) * sizeof sample) : NULL;
    note_change_if(site, samples || !site->is_varied);
    if (!samples) {
        site->is_varied = true;
        return;
    }
    if (sample.callee)
        sample.callee->references++;
    site->samples = samples;
    memmove(samples + 1, samples, site->sample_count++ * sizeof sample); /* the newest is tried first */
    samples[0] = sample;
}

/* The sorts of what an enumerate or a zip draws on follow its own. */
static void note_iterator(jit_site *site, PyObject *iterator)
{
    int operand = 0;
    note(site, operand++, iterator);
    if (Py_IS_TYPE(iterator, &PyEnum_Type))
        note(site, operand++, iterator = ((enumerate_object *)iterator)->iterator);
    if (!Py_IS_TYPE(iterator, &PyZip_Type))
        return;
    PyObject *inner = ((zip_object *)iterator)->iterators;
    bool is_pair = PyTuple_GET_SIZE(inner) == 2 && !((zip_object *)iterator)->strict;
    note(site, operand, is_pair ? PyTuple_GET_ITEM(inner, 0) : Py_None);
    note(site, 2, is_pair ? PyTuple_GET_ITEM(inner, 1) : Py_None);
}

static void note_run(jit_profile *self, jit_site *site)
{
    note_change_if(site, !site->runs);
    self->length += !site->runs;
    site->runs += site->runs < UINT8_MAX;
}

static bool is_instance_of_class(PyObject *object) { return Py_TYPE(object)->_tp_traits & TYPE_IS_CLASS; }

static void note_special(jit_site *site, PyObject *object, PyObject *name)
{
    if (is_instance_of_class(object) && profile_sort_of(object) != SEEN_TUPLE_SUBCLASS)
        add_sample(site, sample_special(object, NULL, type_special_function(Py_TYPE(object), name)));
}

/* Only a generator is sure to be an iterator. */
static void note_iterable(jit_site *site, PyObject *object)
{
    PyObject *function = is_instance_of_class(object) ? type_special_function(Py_TYPE(object), NAME(__iter__)) : NULL;
    note(site, 0, object);
    if (function)
        add_sample(site, ((PyCodeObject *)PyFunction_GET_CODE(function))->co_flags & CO_GENERATOR
                             ? sample_special(object, NULL, function)
                             : (jit_sample){.kind = TARGET_PYTHON});
}

static void record_pair(jit_site *site, vm_instruction *ip, PyObject *left, PyObject *right)
{
    PyObject *container = ip->op == VM_TEST_MEMBER ? right : left;
    bool is_item = ip->op == VM_GET_ITEM || ip->op == VM_SET_ITEM;
    note(site, 0, left);
    note(site, 1, right);
    if (ip->op == VM_GET_ITEM && PyDict_Check(left) && !quiet_dict_find((PyDictObject *)left, right))
        note(site, 2, Py_None);
    if ((is_item || ip->op == VM_TEST_MEMBER) && profile_sort_of(container) == SEEN_DICT_SUBCLASS) {
        add_sample(site, sample_dict(ip->op, container));
    } else if (is_item) {
        note_special(site, left, ip->op == VM_GET_ITEM ? NAME(__getitem__) : NAME(__setitem__));
    } else if (ip->op == VM_BINARY && is_instance_of_class(left)) {
        add_sample(site, sample_special(left, right, vm_operator_function(ip->operation, left, right)));
    } else if (ip->op == VM_BINARY && (!vm_is_built_in(Py_TYPE(left)) || !vm_is_built_in(Py_TYPE(right)))) {
        add_sample(site, (jit_sample){.kind = TARGET_PYTHON}); /* numpy looks at who has called it */
    } else if (ip->op == VM_TEST_COMPARE && (profile_sort_of(left) & (SEEN_OTHER | SEEN_NONE))) {
        add_sample(site, sample_comparison(ip, left, right));
    }
}

void profile_record(jit_profile *self, vm_instruction *ip, vm_frame *frame)
{
    jit_site *site = profile_site(self, ip);
    if (site->is_stale)
        profile_forget_site(site);
    note_run(self, site);
    switch (ip->op) {
    case VM_LOAD_GLOBAL:
    case VM_LOAD_NAME:
    case VM_STORE_GLOBAL:
    case VM_STORE_NAME: add_sample(site, sample_global(ip, frame)); break;
    case VM_LOAD_ATTRIBUTE:
    case VM_STORE_ATTRIBUTE: {
        PyObject *object = operand_b(ip, frame), *name = operand_name(ip, frame);
        add_sample(
            site, sample_attribute(object, name, (ip->op == VM_LOAD_ATTRIBUTE ? plan_load : plan_store)(object, name)));
        break;
    }
    case VM_LOAD_SUPER: add_sample(site, sample_super(ip, frame)); break;
    case VM_SET_ITEM: note(site, 2, frame->slots[ip->a]); FALLTHROUGH;
    case VM_BINARY:
    case VM_GET_ITEM:
    case VM_COMPARE:
    case VM_TEST_COMPARE:
    case VM_TEST_MEMBER: record_pair(site, ip, operand_b(ip, frame), operand_c(ip, frame, ip->form)); break;
    case VM_TEST_TRUTH:
        if (profile_sort_of(operand_b(ip, frame)) == SEEN_OTHER)
            add_sample(site, sample_truth(operand_b(ip, frame)));
        FALLTHROUGH;
    case VM_NEGATE:
    case VM_YIELD:
    case VM_UNPACK:
    case VM_UNPACK_TO_VARIABLES: note(site, 0, operand_b(ip, frame)); break;
    case VM_GET_ITERATOR: note_iterable(site, operand_b(ip, frame)); break;
    case VM_ROUTINE + OP_GET_YIELD_FROM_ITER: note_iterable(site, listed(ip, frame, 0)); break;
    case VM_RETURN: /* the first operand is the frame's flags, or all bits if they vary */
        site->seen[0] = site->runs > 1 && site->seen[0] != frame->flags ? UINT32_MAX : frame->flags;
        note(site, 1, ip->form & FORM_CONSTANT ? ip->constant : operand_b(ip, frame));
        break;
    case VM_ITERATE:
        note_iterator(site, operand_b(ip, frame));
        if (site->seen[0] &
            (SEEN_ENUMERATE | SEEN_ZIP | SEEN_ITEM_ITERATOR)) { /* the interpreter does the unpacking too */
            vm_instruction *next = profile_original(ip) + 1;
            if (next->op == VM_UNPACK || next->op == VM_UNPACK_TO_VARIABLES) {
                note_run(self, site + 1);
                note_sort(site + 1, 0, next->b == ip->a ? SEEN_TUPLE : 0);
            }
        }
        break;
    case VM_CALL:
    case VM_CALL_KEYWORDS:
        if (Py_IS_TYPE(listed(ip, frame, CALLABLE), &consumer_type))
            break;
        for (int i = 0; i < 3 && i + FIRST_ARGUMENT < ip->c; i++)
            note(site, i, listed(ip, frame, i + FIRST_ARGUMENT));
        add_sample(site, sample_call(site, ip, frame));
        break;
    case VM_ROUTINE + OP_MAKE_FUNCTION: add_sample(site, sample_builtins(frame)); break;
    default: /* the last three operands */
        for (int first = Py_MAX(ip->c - 3, 0), i = first; ip->op >= VM_ROUTINE && i < ip->c; i++)
            note(site, i - first, listed(ip, frame, i));
    }
}
