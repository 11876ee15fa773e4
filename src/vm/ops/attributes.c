/* vm/ops/attributes.c: handlers that run the plans of attribute sites.
 *
 * A site holds one plan. One that keeps meeting new kinds of object takes its plans from a table that all sites share.
 */
#include "model/call.h"
#include "model/descriptor.h"
#include "model/type.h"
#include "types/dict/dict.h"
#include "types/method.h"
#include "vm/ops/handler.h"
#include "vm/ops/shared_plans.h"

static shared_plan shared_supers[SHARED_PLANS / 4];

/* Loading. */

/* Delivers an attribute that needs no `self` to be called. */
OPERATION(deliver_attribute, PyObject *value)
{
    if (form & FORM_METHOD)
        frame->slots[ip->a + 1] = NULL;
    return deliver_after_b(ip, frame, form, value);
}

OPERATION(deliver_method, PyObject *function)
{
    frame->slots[ip->a + 1] = take_b(ip, frame, form & FORM_B_OWNED);
    frame->slots[ip->a] = function;
    return vm_go(ip + 1, frame);
}

NOINLINE static vm_instruction *deliver_computed(vm_instruction *ip, vm_frame *frame, PyObject *value)
{
    if (LIKELY(value))
        return deliver_attribute(ip, frame, ip->form, value);
    release_operands(ip, frame, ip->form & FORM_B_OWNED);
    return vm_raise(ip, frame);
}

NOINLINE static HANDLER(load_by_protocol)
{
    PyObject *object = operand_b(ip, frame), *name = operand_name(ip, frame);
    frame->ip = ip;
    if (!(ip->form & FORM_METHOD))
        return deliver_computed(ip, frame, PyObject_GetAttr(object, name));
    PyObject **method = &frame->slots[ip->a + 1];
    int needs_self = attribute_get_method(object, name, method);
    return needs_self > 0 ? deliver_method(ip, frame, ip->form, *method)
                          : deliver_computed(ip, frame, needs_self < 0 ? NULL : *method);
}

/* Binds what was found in the class of the object. */
NOINLINE static vm_instruction *load_bound(vm_instruction *ip, vm_frame *frame, PyObject *found)
{
    PyObject *object = operand_b(ip, frame);
    if ((ip->form & FORM_METHOD) && (Py_TYPE(found)->tp_flags & Py_TPFLAGS_METHOD_DESCRIPTOR))
        return deliver_method(ip, frame, ip->form, Py_NewRef(found));
    descrgetfunc get = Py_TYPE(found)->tp_descr_get;
    frame->ip = ip;
    Py_INCREF(found);
    if (!get)
        return deliver_computed(ip, frame, found);
    PyObject *value = get(found, object, (PyObject *)Py_TYPE(object));
    Py_DECREF(found);
    return deliver_computed(ip, frame, value);
}

NOINLINE static vm_instruction *load_unless_hidden(vm_instruction *ip, vm_frame *frame, const vm_site *site)
{
    return is_hidden(site, operand_b(ip, frame), operand_name(ip, frame)) ? load_by_protocol(ip, frame)
                                                                          : load_bound(ip, frame, site->value);
}

NOINLINE static vm_instruction *load_property(vm_instruction *ip, vm_frame *frame, PyObject *property)
{
    PyObject *getter = ((property_object *)property)->get;
    vm_frame *callee = getter && PyFunction_Check(getter) ? vm_try_frame(getter, 1) : NULL;
    if (!callee)
        return load_bound(ip, frame, property);
    Py_INCREF(getter);
    callee->slots[0] = take_b(ip, frame, ip->form & FORM_B_OWNED);
    if (ip->form & FORM_METHOD)
        frame->slots[ip->a + 1] = NULL;
    return vm_enter(ip, frame, callee);
}

/* The object is a class, and `found` is in it. */
NOINLINE static vm_instruction *load_bound_to_type(vm_instruction *ip, vm_frame *frame, PyObject *found)
{
    PyObject *type = operand_b(ip, frame), *wrapped = NULL;
    if (PyFunction_Check(found))
        return deliver_attribute(ip, frame, ip->form, Py_NewRef(found));
    if (Py_IS_TYPE(found, &PyClassMethod_Type) || Py_IS_TYPE(found, &PyStaticMethod_Type))
        wrapped = ((decorator_object *)found)->callable;
    if (wrapped && Py_IS_TYPE(found, &PyStaticMethod_Type))
        return deliver_attribute(ip, frame, ip->form, Py_NewRef(wrapped));
    if (wrapped && (ip->form & FORM_METHOD))
        return deliver_method(ip, frame, ip->form, Py_NewRef(wrapped));
    descrgetfunc get = Py_TYPE(found)->tp_descr_get;
    if (!get)
        return load_by_protocol(ip, frame);
    frame->ip = ip;
    Py_INCREF(found);
    PyObject *value = get(found, NULL, type);
    Py_DECREF(found);
    return deliver_computed(ip, frame, value);
}

OPERATION(run_load, plan_kind kind, const vm_site *site, vm_handler miss)
{
    PyObject *object = operand_b(ip, frame);
    if (UNLIKELY(Py_TYPE(object)->tp_version_tag != site->version))
        return miss(ip, frame);
    switch (kind) {
    case PLAN_SLOT:
    case PLAN_MEMBER:
    case PLAN_MANAGED_DICT:
    case PLAN_OFFSET_DICT: {
        PyObject **field = own_field(kind, site, object, false);
        if (kind != PLAN_MEMBER && UNLIKELY(!field))
            return miss(ip, frame);
        if (kind == PLAN_MEMBER && UNLIKELY(!*field))
            return load_by_protocol(ip, frame);
        return deliver_attribute(ip, frame, form, Py_NewRef(*field));
    }
    case PLAN_VALUE:
    case PLAN_METHOD:
        if (site->number && UNLIKELY(is_dict_word((uintptr_t)*field_of(object, (int32_t)site->number))))
            return miss(ip, frame);
        if (kind == PLAN_METHOD)
            return form & FORM_METHOD ? deliver_method(ip, frame, form, Py_NewRef(site->value))
                                      : load_bound(ip, frame, site->value);
        return UNLIKELY(Py_TYPE(site->value)->tp_descr_get)
                   ? miss(ip, frame)
                   : deliver_attribute(ip, frame, form, Py_NewRef(site->value));
    case PLAN_UNLESS_HIDDEN: return load_unless_hidden(ip, frame, site);
    case PLAN_PROPERTY: return load_property(ip, frame, site->value);
    case PLAN_DESCRIPTOR: return load_bound(ip, frame, site->value);
    case PLAN_TYPE_VALUE:
    case PLAN_TYPE_DESCRIPTOR:
        if (UNLIKELY(((PyTypeObject *)object)->tp_version_tag != site->number))
            return miss(ip, frame);
        if (kind == PLAN_TYPE_DESCRIPTOR || UNLIKELY(Py_TYPE(site->value)->tp_descr_get))
            return load_bound_to_type(ip, frame, site->value);
        return deliver_attribute(ip, frame, form, Py_NewRef(site->value));
    default: return site_may_retry(ip) ? miss(ip, frame) : load_by_protocol(ip, frame);
    }
}

// clang-format off
#define LOAD_PLANS(X) \
    X(PLAN_PROTOCOL) X(PLAN_SLOT) X(PLAN_MEMBER) X(PLAN_MANAGED_DICT) X(PLAN_OFFSET_DICT) X(PLAN_VALUE) X(PLAN_METHOD) \
    X(PLAN_UNLESS_HIDDEN) X(PLAN_PROPERTY) X(PLAN_DESCRIPTOR) X(PLAN_TYPE_VALUE) X(PLAN_TYPE_DESCRIPTOR)
#define STORE_PLANS(X) X(PLAN_PROTOCOL) X(PLAN_SLOT) X(PLAN_NEW_SLOT) X(PLAN_MEMBER) X(PLAN_MANAGED_DICT) X(PLAN_OFFSET_DICT)
// clang-format on

#define X(kind) VARIANTS(FORMS_LOAD, loads_##kind, run_load, kind, &ip->site, op_load_attribute);
LOAD_PLANS(X)
#undef X

NOINLINE static HANDLER(share_load)
{
    PyObject *object = operand_b(ip, frame), *name = operand_name(ip, frame);
    shared_plan_load(object, name);
    return load_by_protocol(ip, frame);
}

OPERATION(load_shared)
{
    if (site_may_retry(ip))
        return op_load_attribute(ip, frame);
    PyObject *name = ip->site.value;
    const shared_plan *shared = shared_find(shared_loads, COUNT_OF(shared_loads), operand_b(ip, frame), name);
    if (UNLIKELY(!shared))
        return share_load(ip, frame);
    if (shared->kind == PLAN_SLOT)
        return run_load(ip, frame, form, PLAN_SLOT, &shared->site, share_load);
    if (shared->kind == PLAN_METHOD)
        return run_load(ip, frame, form, PLAN_METHOD, &shared->site, share_load);
    if (shared->kind == PLAN_MEMBER)
        return run_load(ip, frame, form, PLAN_MEMBER, &shared->site, share_load);
    return run_load(ip, frame, form, shared->kind, &shared->site, share_load);
}
VARIANTS(FORMS_LOAD, shared_load_handlers, load_shared);

/* Chooses the site's next handler. Its first run is not worth a plan, as it is often its only one. */
static void choose(vm_instruction *ip, vm_frame *frame, plan (*resolve)(PyObject *, PyObject *),
                   const vm_handler *const *by_plan, const vm_handler *shared)
{
    bool is_first = ip->form < FORM_MISS;
    if (site_is_restless(ip)) {
        ip->site.value = operand_name(ip, frame);
        *own_handler(ip, frame) = variant_for(shared, ip);
    } else if (!is_first) {
        plan made = resolve(operand_b(ip, frame), operand_name(ip, frame));
        ip->site = made.site;
        *own_handler(ip, frame) = variant_for(by_plan[made.kind], ip);
    }
}

HANDLER(op_load_attribute)
{
#define X(kind) [kind] = loads_##kind,
    static const vm_handler *const by_plan[PLAN_COUNT] = {LOAD_PLANS(X)};
#undef X
    choose(ip, frame, plan_load, by_plan, shared_load_handlers);
    return load_by_protocol(ip, frame);
}

/* Storing. */

NOINLINE static HANDLER(store_by_protocol)
{
    frame->ip = ip;
    int status = PyObject_SetAttr(operand_b(ip, frame), operand_name(ip, frame), frame->slots[ip->a]);
    if (ip->form & FORM_A_OWNED)
        vm_release(frame->slots[ip->a]);
    release_operands(ip, frame, ip->form);
    return status < 0 ? vm_raise(ip, frame) : vm_go(ip + 1, frame);
}

OPERATION(run_store, plan_kind kind, const vm_site *site, vm_handler miss)
{
    PyObject *object = operand_b(ip, frame), **field;
    if (UNLIKELY(Py_TYPE(object)->tp_version_tag != site->version))
        return miss(ip, frame);
    if (kind == PLAN_PROTOCOL)
        return site_may_retry(ip) ? miss(ip, frame) : store_by_protocol(ip, frame);
    if ((form & FORM_B_OWNED) && UNLIKELY(object->ob_refcnt == 1))
        return store_by_protocol(ip, frame);
    if (kind == PLAN_NEW_SLOT) {
        const shape *extended = (const shape *)site->word;
        if (UNLIKELY(*instance_word(object) != shape_word(extended->parent)))
            return miss(ip, frame);
        *instance_word(object) = shape_word(extended);
        field = field_of(object, (int32_t)site->number);
    } else if (!(field = own_field(kind, site, object, true)) && kind != PLAN_MEMBER) {
        return miss(ip, frame);
    }
    PyObject *old = kind == PLAN_NEW_SLOT ? NULL : *field;
    *field = take_a(ip, frame, form);
    if (form & FORM_B_OWNED)
        ref_drop(object);
    return release_and_go(ip, frame, old, ip + 1);
}

#define X(kind) VARIANTS(FORMS_UNARY, stores_##kind, run_store, kind, &ip->site, op_store_attribute);
STORE_PLANS(X)
#undef X

NOINLINE static HANDLER(share_store)
{
    PyObject *object = operand_b(ip, frame), *name = operand_name(ip, frame);
    shared_plan_store(object, name);
    return store_by_protocol(ip, frame);
}

OPERATION(store_shared)
{
    if (site_may_retry(ip))
        return op_store_attribute(ip, frame);
    PyObject *name = ip->site.value;
    const shared_plan *shared = shared_find(shared_stores, COUNT_OF(shared_stores), operand_b(ip, frame), name);
    if (UNLIKELY(!shared))
        return share_store(ip, frame);
    if (shared->kind == PLAN_SLOT)
        return run_store(ip, frame, form, PLAN_SLOT, &shared->site, share_store);
    return run_store(ip, frame, form, shared->kind, &shared->site, share_store);
}
VARIANTS(FORMS_UNARY, shared_store_handlers, store_shared);

HANDLER(op_store_attribute)
{
#define X(kind) [kind] = stores_##kind,
    static const vm_handler *const by_plan[PLAN_COUNT] = {STORE_PLANS(X)};
#undef X
    choose(ip, frame, plan_store, by_plan, shared_store_handlers);
    return store_by_protocol(ip, frame);
}

/* super(). The operands are whatever the name `super` holds, the class, and self. */

enum { SUPER_HAS_ARGUMENTS = 2, SUPER_NAME_SHIFT = 2 };

/* A shared plan's `number` is the version of the class after which the search starts. */
ALWAYS_INLINE shared_plan *shared_super(PyTypeObject *start, PyObject *self, PyObject *name)
{
    return &shared_supers[shared_hash(Py_TYPE(self)->tp_version_tag, (uintptr_t)start, name) % COUNT_OF(shared_supers)];
}

static PyObject *find_through_super(vm_instruction *ip, PyObject **operands, PyObject *name, bool *needs_self)
{
    PyTypeObject *start = (PyTypeObject *)operands[1], *type = Py_TYPE(operands[2]);
    if (operands[0] != (PyObject *)&PySuper_Type || !PyType_Check(start)) {
        OWNED PyObject *proxy =
            PyObject_Vectorcall(operands[0], operands + 1, ip->argument & SUPER_HAS_ARGUMENTS, NULL);
        return proxy ? PyObject_GetAttr(proxy, name) : NULL;
    }
    if (!PyType_Check(operands[2]) && operands[2] != Py_None && type_is_subtype(type, start) &&
        type_assign_version(type)) {
        PyObject *found = super_find(start, type, name);
        bool is_method = found && (PyFunction_Check(found) || Py_IS_TYPE(found, &PyMethodDescr_Type) ||
                                   Py_IS_TYPE(found, &PyWrapperDescr_Type));
        if (is_method || (found && Py_IS_TYPE(found, &PyProperty_Type) && name != NAME(__class__)))
            *shared_super(start, operands[2], name) = (shared_plan){
                {type->tp_version_tag, start->tp_version_tag, {found}}, name, is_method ? PLAN_METHOD : PLAN_PROPERTY};
    }
    return super_lookup(start, operands[2], name, ip->form & FORM_METHOD ? needs_self : NULL);
}

NOINLINE static vm_instruction *load_super_slowly(vm_instruction *ip, vm_frame *frame, PyObject *name)
{
    frame->ip = ip;
    PyObject **operands = list_gather(ip, frame);
    bool needs_self = false;
    PyObject *found = find_through_super(ip, operands, name, &needs_self);
    PyObject *self = found && needs_self ? Py_NewRef(operands[2]) : NULL;
    list_release_from(ip, frame, 0);
    if (!found)
        return vm_raise(ip, frame);
    if (ip->form & FORM_METHOD)
        frame->slots[ip->a + 1] = self;
    return vm_store_result(ip, frame, found);
}

NOINLINE static vm_instruction *load_super_bound(vm_instruction *ip, vm_frame *frame, PyObject *found)
{
    frame->ip = ip;
    PyObject *self = listed(ip, frame, 2);
    Py_INCREF(found);
    PyObject *value = Py_TYPE(found)->tp_descr_get(found, self, (PyObject *)Py_TYPE(self));
    Py_DECREF(found);
    list_release_from(ip, frame, 0);
    if (!value)
        return vm_raise(ip, frame);
    if (ip->form & FORM_METHOD)
        frame->slots[ip->a + 1] = NULL;
    return vm_store_result(ip, frame, value);
}

HANDLER(op_load_super)
{
    PyObject *name = frame->unit->names[ip->argument >> SUPER_NAME_SHIFT], *self = listed(ip, frame, 2);
    PyTypeObject *start = (PyTypeObject *)listed(ip, frame, 1);
    const shared_plan *shared = shared_super(start, self, name);
    if (UNLIKELY(listed(ip, frame, 0) != (PyObject *)&PySuper_Type || !PyType_Check(start) || shared->name != name ||
                 shared->site.version != Py_TYPE(self)->tp_version_tag || shared->site.number != start->tp_version_tag))
        return load_super_slowly(ip, frame, name);
    if (shared->kind != PLAN_METHOD || !(ip->form & FORM_METHOD))
        return load_super_bound(ip, frame, shared->site.value);
    if (!listed_is_borrowed(ip, 1))
        ref_drop((PyObject *)start); /* the MRO of self's type holds it too */
    frame->slots[ip->a + 1] = listed_take(ip, frame, 2);
    frame->slots[ip->a] = Py_NewRef(shared->site.value);
    return vm_go(ip + 1, frame);
}
