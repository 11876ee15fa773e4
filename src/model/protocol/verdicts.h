/* model/protocol/verdicts.h: remembers what isinstance() has answered, by the version tags of the types concerned. */
#pragma once

#include "model/type.h"

typedef struct {
    unsigned type_version, class_version, metaclass_version;
    unsigned stamp; /* the answer in bit 0; the rest says until which epoch it holds */
} verdict;

enum { VERDICT_COUNT = 1024, VERDICT_UNKNOWN = 2 };
extern verdict verdicts[VERDICT_COUNT];
extern unsigned verdict_epoch;

ALWAYS_INLINE verdict *verdict_for(const PyTypeObject *type, const PyTypeObject *class)
{
    return &verdicts[(type->tp_version_tag + class->tp_version_tag * 167) % VERDICT_COUNT];
}

/* 1, 0 or VERDICT_UNKNOWN, for any two objects. Runs no code. */
ALWAYS_INLINE int verdict_recall(PyObject *instance, PyObject *class)
{
    if ((PyObject *)Py_TYPE(instance) == class)
        return 1;
    if (!PyType_Check(class))
        return VERDICT_UNKNOWN;
    const verdict *known = verdict_for(Py_TYPE(instance), (PyTypeObject *)class);
    bool holds = known->type_version == Py_TYPE(instance)->tp_version_tag &&
                 known->class_version == ((PyTypeObject *)class)->tp_version_tag &&
                 known->metaclass_version == Py_TYPE(class)->tp_version_tag && known->stamp >= verdict_epoch;
    return LIKELY(holds) ? known->stamp & 1 : VERDICT_UNKNOWN;
}

/* True if the __class__ of an instance is sure to be its type. */
bool type_tells_its_class(PyTypeObject *type);

/* verdict_recall for a class or a tuple of classes, working out the answers that need no code. */
int verdict_find(PyObject *instance, PyObject *class);

/* For a metaclass whose __instancecheck__ goes by the type alone, as ABCMeta's does: has isinstance() give `answer` for
 * all instances of `type` until verdicts_revoke() is called. */
void verdict_record(PyTypeObject *type, PyTypeObject *class, bool answer);
void verdicts_revoke(void);
