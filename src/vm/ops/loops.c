/* vm/ops/loops.c: handlers that step iterators, and that pass control to and from generators. */
#include "types/dict/dict.h"
#include "types/iterator/iterator.h"
#include "types/range.h"
#include "types/str/str.h"
#include "vm/generators/generator.h"
#include "vm/ops/handler.h"
#include "vm/ops/operands.h"
#include "vm/tracing/tracing.h"

HANDLER(op_get_iterator)
{
    PyObject *iterable = operand_b(ip, frame), *iterator;
    frame->ip = ip;
    if (PyList_CheckExact(iterable) || PyTuple_CheckExact(iterable))
        iterator =
            sequence_iterator_new(PyList_CheckExact(iterable) ? &PyListIter_Type : &PyTupleIter_Type, iterable, 0);
    else if (PyRange_Check(iterable) && !((range_object *)iterable)->big_length)
        iterator = range_iterator_new(((range_object *)iterable)->words);
    else
        iterator = PyObject_GetIter(iterable);
    release_operands(ip, frame, ip->form);
    return deliver_checked(ip, frame, ip->form, iterator);
}

ALWAYS_INLINE vm_instruction *body_of(vm_instruction *ip) { return vm_offset_by(ip, ip->body); }
ALWAYS_INLINE vm_instruction *end_of(vm_instruction *ip) { return vm_offset_by(ip, ip->jump); }

/* After a step gave no item. */
NOINLINE static HANDLER(end_loop)
{
    if (error_occurred() && UNLIKELY(tracing_wanted(frame->unit)) && PyErr_ExceptionMatches(PyExc_StopIteration))
        tracing_report_stop_iteration(frame);
    return iterator_ended() < 0 ? vm_raise(ip, frame) : vm_go(end_of(ip), frame);
}

/* Every way of iterating comes here when the thread is asked to pause. */
NOINLINE static HANDLER(iterate_by_slot)
{
    PyObject *iterator = operand_b(ip, frame);
    frame->ip = ip;
    if (loop_must_pause(frame) && vm_pause_loop(frame) < 0)
        return vm_raise(ip, frame);
    PyObject *item = iterator_step_in_loop(iterator);
    return LIKELY(item) ? deliver_to(ip, frame, ip->form & FORM_TO_VARIABLE, item, body_of(ip)) : end_loop(ip, frame);
}

/* The next item (borrowed) of an iterator over a list or a tuple, or NULL if its own slot must decide. */
ALWAYS_INLINE PyObject *step_sequence(PyObject *object, bool is_list)
{
    sequence_iterator *iterator = (sequence_iterator *)object;
    PyObject *sequence = iterator->sequence;
    if (UNLIKELY(!sequence || (size_t)iterator->index >= (size_t)Py_SIZE(sequence)))
        return NULL;
    return is_list ? PyList_GET_ITEM(sequence, iterator->index++) : PyTuple_GET_ITEM(sequence, iterator->index++);
}

OPERATION(iterate_sequence, PyTypeObject *type)
{
    PyObject *iterator = operand_b(ip, frame);
    if (UNLIKELY(!Py_IS_TYPE(iterator, type)))
        return op_iterate(ip, frame);
    PyObject *item = UNLIKELY(loop_must_pause(frame)) ? NULL : step_sequence(iterator, type == &PyListIter_Type);
    return LIKELY(item) ? deliver_to(ip, frame, form, Py_NewRef(item), body_of(ip)) : iterate_by_slot(ip, frame);
}
VARIANTS(FORMS_RESULT, list_loops, iterate_sequence, &PyListIter_Type);
VARIANTS(FORMS_RESULT, tuple_loops, iterate_sequence, &PyTupleIter_Type);

OPERATION(iterate_range)
{
    range_iterator *iterator = (range_iterator *)operand_b(ip, frame);
    if (UNLIKELY(!Py_IS_TYPE(iterator, &PyRangeIter_Type)))
        return op_iterate(ip, frame);
    if (UNLIKELY(iterator->words.remaining <= 0))
        return vm_go(end_of(ip), frame);
    if (UNLIKELY(loop_must_pause(frame) || !int_value_fits_box(iterator->words.next)))
        return iterate_by_slot(ip, frame);
    return deliver_int_to(ip, frame, form, range_words_take(&iterator->words), body_of(ip));
}
VARIANTS(FORMS_RESULT, range_loops, iterate_range);

OPERATION(iterate_ascii)
{
    sequence_iterator *iterator = (sequence_iterator *)operand_b(ip, frame);
    if (UNLIKELY(!Py_IS_TYPE(iterator, &str_ascii_iterator_type)))
        return op_iterate(ip, frame);
    if (UNLIKELY(loop_must_pause(frame) || !iterator->sequence ||
                 iterator->index >= PyUnicode_GET_LENGTH(iterator->sequence)))
        return iterate_by_slot(ip, frame);
    return deliver_to(ip, frame, form, str_latin1(str_ascii_data(iterator->sequence)[iterator->index++]), body_of(ip));
}
VARIANTS(FORMS_RESULT, ascii_loops, iterate_ascii);

/* A loop whose target is two names needs no tuple from enumerate, zip or the items of a dict. */

static bool unpacks_pairs(vm_instruction *ip)
{
    const vm_instruction *unpack = body_of(ip);
    return !(ip->form & FORM_TO_VARIABLE) && (unpack->op == VM_UNPACK || unpack->op == VM_UNPACK_TO_VARIABLES) &&
           unpack->c == 2 && unpack->b == ip->a && (unpack->form & FORM_B_OWNED);
}

ALWAYS_INLINE vm_instruction *deliver_pair(vm_instruction *ip, vm_frame *frame, PyObject *first, PyObject *second)
{
    vm_instruction *unpack = body_of(ip);
    if (unpack->op == VM_UNPACK) {
        frame->slots[unpack->a] = second;
        frame->slots[unpack->a + 1] = first;
        return vm_go(unpack + 1, frame);
    }
    PyObject *old = frame->slots[unpack->targets[0]];
    frame->slots[unpack->targets[0]] = first;
    if (old)
        vm_release(old);
    old = frame->slots[unpack->targets[1]];
    frame->slots[unpack->targets[1]] = second;
    return release_and_go(ip, frame, old, unpack + 1);
}

ALWAYS_INLINE PyObject *step_inner(PyObject *iterator)
{
    PyObject *item = Py_IS_TYPE(iterator, &PyListIter_Type) ? step_sequence(iterator, true) : NULL;
    return item ? Py_NewRef(item) : iterator_step_in_loop(iterator);
}

static HANDLER(iterate_enumerated)
{
    enumerate_object *iterator = (enumerate_object *)operand_b(ip, frame);
    if (UNLIKELY(!Py_IS_TYPE(iterator, &PyEnum_Type)))
        return op_iterate(ip, frame);
    /* Other iterators can run code that steps this one, so they leave a wide margin. */
    if (UNLIKELY(loop_must_pause(frame) || iterator->index >= PY_SSIZE_T_MAX / 2))
        return iterate_by_slot(ip, frame);
    frame->ip = ip;
    PyObject *item = step_inner(iterator->iterator);
    if (UNLIKELY(!item))
        return end_loop(ip, frame);
    int64_t index = iterator->index++;
    PyObject *box = !int_value_is_small(index) && int_value_fits_box(index) ? number_try_alloc(&PyLong_Type) : NULL;
    if (box) {
        int_store_in_box(box, index);
    } else if (UNLIKELY(!(box = int_from_int64(index)))) {
        Py_DECREF(item);
        return vm_raise(ip, frame);
    }
    return deliver_pair(ip, frame, box, item);
}

static HANDLER(iterate_zipped)
{
    zip_object *iterator = (zip_object *)operand_b(ip, frame);
    if (UNLIKELY(!Py_IS_TYPE(iterator, &PyZip_Type)))
        return op_iterate(ip, frame);
    if (UNLIKELY(loop_must_pause(frame) || iterator->strict || PyTuple_GET_SIZE(iterator->iterators) != 2))
        return iterate_by_slot(ip, frame);
    frame->ip = ip;
    PyObject *first = step_inner(PyTuple_GET_ITEM(iterator->iterators, 0));
    PyObject *second = first ? step_inner(PyTuple_GET_ITEM(iterator->iterators, 1)) : NULL;
    if (UNLIKELY(!second)) {
        Py_XDECREF(first);
        return end_loop(ip, frame);
    }
    return deliver_pair(ip, frame, first, second);
}

static HANDLER(iterate_dict_items)
{
    PyObject *iterator = operand_b(ip, frame);
    if (UNLIKELY(!Py_IS_TYPE(iterator, &PyDictIterItem_Type)))
        return op_iterate(ip, frame);
    if (UNLIKELY(loop_must_pause(frame)))
        return iterate_by_slot(ip, frame);
    frame->ip = ip;
    const dict_entry *entry = dict_iterator_step((dict_iterator *)iterator);
    return LIKELY(entry) ? deliver_pair(ip, frame, Py_NewRef(entry->key), Py_NewRef(entry->value))
                         : end_loop(ip, frame);
}

/* Generators. */

ALWAYS_INLINE bool can_resume(const generator *self, PyObject *sent)
{
    return LIKELY((self->state == GENERATOR_SUSPENDED || self->state == GENERATOR_DELEGATING ||
                   (self->state == GENERATOR_NEW && sent == Py_None)) &&
                  thread_current->base.py_recursion_remaining > 0);
}

/* Consumes `sent`. */
ALWAYS_INLINE vm_instruction *resume(vm_instruction *ip, vm_frame *frame, generator *self, PyObject *sent)
{
    frame->ip = ip;
    generator_link(self, 0);
    return deliver(self->frame.ip, &self->frame, self->frame.ip->form, sent);
}

ALWAYS_INLINE vm_instruction *resume_chain(vm_instruction *ip, vm_frame *frame, generator *root, PyObject *sent)
{
    frame->ip = ip;
    frame = generator_unpark(root, 0);
    return deliver(frame->ip, frame, frame->ip->form, sent);
}

static HANDLER(iterate_generator)
{
    generator *self = (generator *)operand_b(ip, frame);
    if (UNLIKELY(!PyGen_CheckExact(self)))
        return op_iterate(ip, frame);
    if (UNLIKELY(loop_must_pause(frame)))
        return iterate_by_slot(ip, frame);
    return can_resume(self, Py_None)    ? resume(ip, frame, self, Py_None)
           : generator_can_unpark(self) ? resume_chain(ip, frame, self, Py_None)
                                        : iterate_by_slot(ip, frame);
}

bool vm_can_step(PyObject *object)
{
    const generator *self = (generator *)object;
    return PyGen_CheckExact(self) && (can_resume(self, Py_None) || generator_can_unpark(self));
}

HANDLER(vm_call_next)
{
    generator *self = (generator *)listed(ip, frame, FIRST_ARGUMENT);
    frame->ip = ip;
    if (self->state == GENERATOR_CHAINED) {
        frame = generator_unpark(self, FRAME_STEPS);
    } else {
        generator_link(self, FRAME_STEPS);
        frame = &self->frame;
    }
    return deliver(frame->ip, frame, frame->ip->form, Py_None);
}

static vm_handler choose_loop(vm_instruction *ip, const PyTypeObject *type)
{
    if (type == &PyListIter_Type || type == &PyTupleIter_Type)
        return variant_for(type == &PyListIter_Type ? list_loops : tuple_loops, ip);
    if (type == &PyRangeIter_Type || type == &str_ascii_iterator_type)
        return variant_for(type == &PyRangeIter_Type ? range_loops : ascii_loops, ip);
    if (type == &PyGen_Type)
        return iterate_generator;
    if ((type == &PyEnum_Type || type == &PyZip_Type || type == &PyDictIterItem_Type) && unpacks_pairs(ip))
        return type == &PyEnum_Type ? iterate_enumerated : type == &PyZip_Type ? iterate_zipped : iterate_dict_items;
    return NULL;
}

/* A loop keeps its iterator for many rounds, so it is always worth choosing again. */
static HANDLER(iterate_other)
{
    return LIKELY(Py_TYPE(operand_b(ip, frame)) == ip->known_type) ? iterate_by_slot(ip, frame) : op_iterate(ip, frame);
}

HANDLER(op_iterate)
{
    PyTypeObject *type = Py_TYPE(operand_b(ip, frame));
    vm_handler handler = choose_loop(ip, type);
    ip->known_type = type;
    return vm_become(ip, frame, handler ? handler : iterate_other);
}

NOINLINE static HANDLER(send_by_protocol)
{
    frame->ip = ip;
    PyObject *sent = frame->slots[ip->a];
    PySendResult outcome = PyIter_Send(operand_b(ip, frame), sent, &frame->slots[ip->a]);
    Py_DECREF(sent);
    if (outcome == PYGEN_ERROR)
        return vm_raise(ip, frame);
    return vm_go(outcome == PYGEN_NEXT ? body_of(ip) : end_of(ip), frame);
}

HANDLER(op_send)
{
    PyObject *receiver = operand_b(ip, frame), *sent = frame->slots[ip->a];
    if (PyGen_CheckExact(receiver) || PyCoro_CheckExact(receiver))
        return can_resume((generator *)receiver, sent)       ? resume(ip, frame, (generator *)receiver, sent)
               : generator_can_unpark((generator *)receiver) ? resume_chain(ip, frame, (generator *)receiver, sent)
                                                             : send_by_protocol(ip, frame);
    if (PyAsyncGenASend_CheckExact(receiver)) {
        async_step *step = (async_step *)receiver;
        bool is_free = step->progress == STEP_UNDER_WAY ||
                       (step->progress == STEP_NEW && step->value == Py_None && !step->target->is_stepping);
        if (is_free && can_resume(step->target, sent)) {
            step->progress = STEP_UNDER_WAY;
            step->target->is_stepping = true;
            return resume(ip, frame, step->target, sent);
        }
    }
    return send_by_protocol(ip, frame);
}

/* Gives what the suspended generator `self` has yielded to whatever resumed it. */
ALWAYS_INLINE vm_instruction *hand_out(generator *self, PyObject *value)
{
    vm_frame *caller = thread_current->base.current_frame;
    if (self->frame.flags & FRAME_FROM_C) {
        vm_result = value;
        return NULL;
    }
    vm_instruction *ip = caller->ip;
    if (UNLIKELY(self->frame.flags & FRAME_RESUMERS)) {
        if (self->frame.flags & FRAME_STEPS)
            return vm_end_with_result(ip, caller, value);
        self->extra = value;
        return ip;
    }
    if (UNLIKELY(PyAsyncGen_CheckExact(self)) && self->state == GENERATOR_SUSPENDED) {
        async_step_end((async_step *)operand_b(ip, caller));
        caller->slots[ip->a] = value;
        return vm_go(end_of(ip), caller);
    }
    return deliver_to(ip, caller, ip->form & FORM_TO_VARIABLE, value, body_of(ip));
}

NOINLINE static vm_instruction *yield_to_sender(generator *self, PyObject *value)
{
    return hand_out(generator_park_slowly(self), value);
}

OPERATION(yield)
{
    PyObject *value = take_b(ip, frame, form);
    generator *self = generator_of(frame);
    const vm_frame *caller = frame->previous;
    frame->ip = ip;
    if ((frame->flags & FRAME_FROM_C) || caller->ip->op != VM_SEND || PyAsyncGen_CheckExact(self)) {
        generator_unlink(self, ip->sense ? GENERATOR_DELEGATING : GENERATOR_SUSPENDED);
        return hand_out(self, value);
    }
    const generator *parent = generator_of(caller);
    if (!(caller->flags & FRAME_IN_GENERATOR) || parent->state != GENERATOR_CHAINED ||
        (frame->flags & FRAME_HAS_EXTRAS) || parent->root->stamp != tracing_diversions)
        return yield_to_sender(self, value);
    generator_park_under(parent->root, self);
    return hand_out(parent->root, value);
}

COLD static HANDLER(raise_not_generator)
{
    PyErr_SetString(PyExc_SystemError, "a generator's instruction is out of place");
    return vm_raise(ip, frame);
}

HANDLER(op_yield)
{
    return LIKELY(frame->flags & FRAME_IN_GENERATOR) ? yield(ip, frame, ip->form & FORM_B_OWNED)
                                                     : raise_not_generator(ip, frame);
}

HANDLER(op_make_generator)
{
    frame->ip = ip;
    if (UNLIKELY(frame->flags & FRAME_IN_GENERATOR))
        return raise_not_generator(ip, frame);
    PyObject *made = generator_from_frame(frame);
    if (UNLIKELY(!made))
        return vm_raise(ip, frame);
    if (UNLIKELY(frame->flags))
        return vm_leave(frame, made);
    PyThreadState *thread = &thread_current->base;
    vm_frame *caller = thread->current_frame = frame->previous;
    thread->py_recursion_remaining++;
    thread->datastack_top = (PyObject **)frame;
    ref_drop((PyObject *)frame->unit->code); /* the generator holds it too */
    return deliver(caller->ip, caller, caller->ip->form, made);
}

/* A link of a chain runs again when the generator that it delegates to has finished. */
ALWAYS_INLINE void take_over(vm_frame *frame)
{
    generator *self = generator_of(frame);
    if ((frame->flags & FRAME_IN_GENERATOR) && self->state == GENERATOR_CHAINED) {
        self->root->links--;
        self->state = GENERATOR_RUNNING;
    }
}

/* What next() gives for a generator that has returned `value` (consumed). */
static PyObject *next_at_end(const vm_instruction *ip, const vm_frame *frame, PyObject *value)
{
    if (ip->c == FIRST_ARGUMENT + 1)
        return generator_result(listed(ip, frame, FIRST_ARGUMENT), PYGEN_RETURN, value);
    Py_DECREF(value);
    return Py_NewRef(listed(ip, frame, FIRST_ARGUMENT + 1));
}

vm_instruction *generator_deliver_return(vm_instruction *ip, vm_frame *frame, PyObject *value, uint32_t flags)
{
    if (flags & FRAME_STEPS)
        return vm_end_with_result(ip, frame, next_at_end(ip, frame, value));
    if (UNLIKELY(flags & FRAME_FEEDS)) {
        Py_DECREF(value);
        return ip;
    }
    take_over(frame);
    if (PyAsyncGenASend_CheckExact(operand_b(ip, frame))) {
        Py_DECREF(value);
        PyErr_SetNone(PyExc_StopAsyncIteration);
        generator_deliver_error(ip, frame);
        return vm_raise(ip, frame);
    }
    if (UNLIKELY(tracing_wanted(frame->unit)) && tracing_report_generator_end(frame, value) < 0) {
        Py_DECREF(value);
        return vm_raise(ip, frame);
    }
    if (ip->op == VM_SEND)
        frame->slots[ip->a] = value;
    else
        Py_DECREF(value);
    return end_of(ip);
}

void generator_deliver_error(vm_instruction *ip, vm_frame *frame)
{
    take_over(frame);
    if (ip->op == VM_CALL)
        vm_release_all_operands(ip, frame);
    else if (PyAsyncGenASend_CheckExact(operand_b(ip, frame)))
        async_step_end((async_step *)operand_b(ip, frame));
}
