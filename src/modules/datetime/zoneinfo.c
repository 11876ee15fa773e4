/* modules/datetime/zoneinfo.c: the _zoneinfo module, with the time zones of the IANA database (PEP 615).
 *
 * The library's zoneinfo._common reads the file. A zone is a table of past transitions, and after the last of them a
 * rule, which is written as for the TZ variable. Instants here are seconds from the epoch, in UTC or on the wall.
 */
#include "modules/datetime/civil.h"
#include "modules/define.h"
#include "runtime/interpreters.h"
#include "types/list/list.h"

/* One state of a zone's clocks. */
typedef struct {
    int64_t seconds;
    PyObject *offset, *saving, *name;
} period;

typedef struct {
    int64_t utc, wall[2]; /* when it happens; on the wall, as seen with each fold */
    const period *before, *after;
} transition;

/* When in the year a rule changes the clocks. */
typedef struct {
    char form; /* 'M' for a weekday in a month, 'J' for a day that skips leap days, 0 for one that counts them */
    int month, week, day, seconds;
} rule_date;

typedef struct {
    PyObject_HEAD
    PyObject *key, *file_repr, *weak_list;
    enum { FROM_CACHE, NOT_CACHED, FROM_FILE } source;
    period *periods;
    transition *transitions;
    Py_ssize_t period_count, transition_count;
    const period *earliest;
    period standard, summer; /* the rule's; without daylight saving, summer.offset is NULL */
    rule_date start, end;
} zone_object;

static PyTypeObject zone_type;

static zone_object *as_zone(PyObject *self) { return (zone_object *)self; }

static int period_init(period *self, int64_t seconds, int64_t saving, PyObject *name)
{
    *self = (period){seconds, delta_from_ticks((__int128)seconds * TICKS_PER_SECOND),
                     delta_from_ticks((__int128)saving * TICKS_PER_SECOND), Py_NewRef(name)};
    return self->offset && self->saving ? 0 : -1;
}

static void period_release(period *self) { refs_release((PyObject *[]){self->offset, self->saving, self->name}, 3); }

/* The rule's text. */

static bool read_digits(const char **at, int most, int *value)
{
    const char *start = *at;
    for (*value = 0; *at - start < most && Py_ISDIGIT(**at); ++*at)
        *value = *value * 10 + (**at - '0');
    return *at > start;
}

static bool skip(const char **at, char character) { return **at == character && ++*at; }

/* [+-]h[:mm[:ss]] */
static bool read_duration(const char **at, int most_hours, int *seconds)
{
    int sign = skip(at, '-') ? -1 : (skip(at, '+'), 1), part;
    if (!read_digits(at, 3, &part) || part > most_hours)
        return false;
    *seconds = sign * part * 3600;
    for (int unit = 60; unit && skip(at, ':'); unit /= 60) {
        const char *start = *at;
        if (!read_digits(at, 2, &part) || *at - start != 2)
            return false;
        *seconds += sign * part * unit;
    }
    return true;
}

/* NULL with no exception if there is no name. */
static PyObject *read_name(const char **at)
{
    bool quoted = skip(at, '<');
    const char *start = *at;
    while (Py_ISALPHA(**at) || (quoted && (Py_ISDIGIT(**at) || **at == '+' || **at == '-')))
        ++*at;
    Py_ssize_t length = *at - start;
    return length && (!quoted || skip(at, '>')) ? str_from_ascii(start, length) : NULL;
}

static bool read_rule_date(const char **at, rule_date *date)
{
    if (!skip(at, ','))
        return false;
    *date = (rule_date){.form = skip(at, 'M') ? 'M' : skip(at, 'J') ? 'J' : 0, .seconds = 2 * 3600};
    bool valid = date->form == 'M'
                     ? read_digits(at, 2, &date->month) && skip(at, '.') && read_digits(at, 1, &date->week) &&
                           skip(at, '.') && read_digits(at, 1, &date->day) && date->month >= 1 && date->month <= 12 &&
                           date->week >= 1 && date->week <= 5 && date->day <= 6
                     : read_digits(at, 3, &date->day) && date->day >= (date->form == 'J') && date->day <= 365;
    return valid && (!skip(at, '/') || read_duration(at, 167, &date->seconds));
}

/* The text gives offsets as hours behind UTC. */
static int read_rule(zone_object *self, PyObject *text)
{
    const char *at = PyBytes_AsString(text);
    int standard = 0, summer;
    OWNED PyObject *name = at ? read_name(&at) : NULL;
    bool valid = name && read_duration(&at, 24, &standard) && period_init(&self->standard, -standard, 0, name) == 0;
    if (valid && *at) {
        OWNED PyObject *summer_name = read_name(&at);
        summer = standard - 3600;
        valid = summer_name && (*at == ',' || read_duration(&at, 24, &summer)) && read_rule_date(&at, &self->start) &&
                read_rule_date(&at, &self->end) && !*at &&
                period_init(&self->summer, -summer, standard - summer, summer_name) == 0;
    }
    return valid ? 0 : error_occurred() ? -1 : error_format(PyExc_ValueError, "Invalid TZ string: %R", text);
}

/* Looking up. */

static int64_t wall_time_of(const rule_date *date, int year)
{
    int ordinal = ordinal_of_date(year, 1, 1) + date->day;
    if (date->form == 'J') {
        ordinal += (date->day >= 60 && days_in_month(year, 2) == 29) - 1;
    } else if (date->form == 'M') {
        int first = ordinal_of_date(year, date->month, 1),
            day = (date->day + 6 - weekday_of_ordinal(first)) % 7 + 7 * (date->week - 1);
        ordinal = first + (day < days_in_month(year, date->month) ? day : day - 7);
    }
    return (int64_t)(ordinal - EPOCH_ORDINAL) * SECONDS_PER_DAY + date->seconds;
}

static transition transition_at(int64_t utc, const period *before, const period *after)
{
    return (transition){utc,
                        {utc + Py_MAX(before->seconds, after->seconds), utc + Py_MIN(before->seconds, after->seconds)},
                        before,
                        after};
}

/* `view` is a fold for an instant on the wall, or IN_UTC. */
enum { IN_UTC = -1 };
static int64_t instant_of(const transition *change, int view)
{
    return view == IN_UTC ? change->utc : change->wall[view];
}

/* Whether the wall shows, at this instant in UTC, a time that it showed before the change too. */
static bool repeats(const transition *change, int64_t utc)
{
    return utc >= change->utc && utc - change->utc < change->before->seconds - change->after->seconds;
}

static const period *find_by_rule(const zone_object *self, int year, int64_t instant, int view, int *fold)
{
    if (!self->summer.offset)
        return &self->standard;
    transition start =
        transition_at(wall_time_of(&self->start, year) - self->standard.seconds, &self->standard, &self->summer);
    transition end =
        transition_at(wall_time_of(&self->end, year) - self->summer.seconds, &self->summer, &self->standard);
    bool all_year = end.utc - start.utc >=
                    (int64_t)(ordinal_of_date(year + 1, 1, 1) - ordinal_of_date(year, 1, 1)) * SECONDS_PER_DAY;
    if (all_year)
        return &self->summer;
    *fold |= repeats(&start, instant) || repeats(&end, instant);
    int64_t from = instant_of(&start, view), to = instant_of(&end, view);
    return (from < to ? instant >= from && instant < to : instant >= from || instant < to) ? &self->summer
                                                                                           : &self->standard;
}

/* *fold means something only for an instant in UTC. */
static const period *find_period(const zone_object *self, const civil *moment, int view, int *fold)
{
    int64_t instant = civil_ticks(moment) / TICKS_PER_SECOND - (int64_t)EPOCH_ORDINAL * SECONDS_PER_DAY;
    Py_ssize_t passed = 0;
    for (Py_ssize_t high = self->transition_count; passed < high;) {
        Py_ssize_t middle = (passed + high) / 2;
        if (instant < instant_of(&self->transitions[middle], view))
            high = middle;
        else
            passed = middle + 1;
    }
    const transition *last = passed ? &self->transitions[passed - 1] : NULL;
    *fold = last && repeats(last, instant);
    if (passed == self->transition_count && (!last || instant > instant_of(last, view)))
        return find_by_rule(self, moment->year, instant, view, fold);
    return last ? last->after : self->earliest;
}

static bool is_fixed(const zone_object *self)
{
    return !self->summer.offset &&
           (!self->period_count || (self->period_count == 1 && self->periods->seconds == self->standard.seconds &&
                                    delta_ticks(self->periods->saving) == delta_ticks(self->standard.saving) &&
                                    str_equal(self->periods->name, self->standard.name)));
}

/* The finalizer of a subclass gets to see a zone whose file could not be read. */
static int check_loaded(PyObject *self)
{
    const period *standard = &as_zone(self)->standard;
    return standard->offset && standard->saving ? 0 : error_format(PyExc_ValueError, "the zone has not been loaded");
}

/* The field at `offset` in the period of a datetime, or of a time, which is given as None. */
static PyObject *describe(PyObject *self, PyObject *moment, size_t offset)
{
    if (check_loaded(self) < 0)
        return NULL;
    const period *found = &as_zone(self)->standard;
    if (moment == Py_None && !is_fixed(as_zone(self)))
        Py_RETURN_NONE;
    if (moment != Py_None) {
        if (!is_datetime(moment))
            return PyErr_Format(PyExc_TypeError, "argument must be a datetime or None, not %T", moment);
        civil value = civil_of(moment, CIVIL_DATETIME);
        found = find_period(as_zone(self), &value, value.fold, &(int){0});
    }
    return Py_NewRef(*(PyObject **)((char *)found + offset));
}

BUILTIN_METHOD_O(ZoneInfo, utcoffset, dt, ZONE_OFFSET_DOC) { return describe(self, dt, offsetof(period, offset)); }
BUILTIN_METHOD_O(ZoneInfo, dst, dt, ZONE_DST_DOC) { return describe(self, dt, offsetof(period, saving)); }
BUILTIN_METHOD_O(ZoneInfo, tzname, dt, ZONE_NAME_DOC) { return describe(self, dt, offsetof(period, name)); }

BUILTIN_METHOD_O(ZoneInfo, fromutc, dt, ZONE_FROMUTC_DOC)
{
    if (check_loaded(self) < 0 || zone_check_own_datetime(self, dt) < 0)
        return NULL;
    civil value = civil_of(dt, CIVIL_DATETIME);
    int fold;
    const period *found = find_period(as_zone(self), &value, IN_UTC, &fold);
    if (civil_from_ticks(&value, civil_ticks(&value) + delta_ticks(found->offset), self) < 0)
        return NULL;
    value.fold = fold;
    return civil_construct(Py_TYPE(dt), CIVIL_DATETIME, &value);
}

/* Loading. */

/* What zoneinfo._common.load_data returns: five sequences and the rule. */
enum { PERIOD_INDICES, INSTANTS, OFFSETS, SUMMER_FLAGS, NAMES, RULE, PART_COUNT };

/* Zero for a failure, so check for an exception afterwards. */
ALWAYS_INLINE int64_t number_at(PyObject *const *parts, int part, Py_ssize_t index)
{
    if (LIKELY((size_t)index < (size_t)Py_SIZE(parts[part]) &&
               int_is_exact_compact(PyTuple_GET_ITEM(parts[part], index))))
        return PyUnstable_Long_CompactValue((PyLongObject *)PyTuple_GET_ITEM(parts[part], index));
    PyObject *item = error_occurred() ? NULL : PyTuple_GetItem(parts[part], index);
    int64_t value = item ? PyLong_AsLong(item) : 0;
    return error_occurred() ? 0 : value;
}

/* A file says only whether a period is daylight saving time. How much is judged from its standard neighbours. */
static int64_t saving_of(PyObject *const *parts, Py_ssize_t wanted)
{
    if (!number_at(parts, SUMMER_FLAGS, wanted))
        return 0;
    for (Py_ssize_t at = 1, count = Py_SIZE(parts[PERIOD_INDICES]); at < count; at++) {
        for (int side = -1; side <= 1 && at + side < count && number_at(parts, PERIOD_INDICES, at) == wanted;
             side += 2) {
            Py_ssize_t other = number_at(parts, PERIOD_INDICES, at + side);
            int64_t saving = number_at(parts, OFFSETS, wanted) - number_at(parts, OFFSETS, other);
            if (saving && !number_at(parts, SUMMER_FLAGS, other) && (side < 0 || wanted < Py_SIZE(parts[OFFSETS]) - 1))
                return saving;
        }
    }
    return 3600;
}

static int read_tables(zone_object *self, PyObject *const *parts)
{
    Py_ssize_t period_count = Py_SIZE(parts[OFFSETS]), count = Py_SIZE(parts[INSTANTS]);
    if (!(self->periods = PyMem_Calloc(period_count, sizeof(period))) ||
        !(self->transitions = PyMem_Calloc(count, sizeof(transition))))
        return PyErr_NoMemory(), -1;
    for (Py_ssize_t at = 0; at < count; at++) {
        int64_t index = number_at(parts, PERIOD_INDICES, at);
        if (index < 0 || index >= period_count)
            return error_format(PyExc_ValueError, "Invalid transition index found while reading: %lld",
                                (long long)index);
    }
    self->period_count = period_count;
    self->earliest = self->periods;
    for (Py_ssize_t at = period_count - 1; at >= 0; at--) {
        int64_t offset = number_at(parts, OFFSETS, at), saving = saving_of(parts, at);
        PyObject *name = error_occurred() ? NULL : PyTuple_GetItem(parts[NAMES], at);
        if (!name || !PyUnicode_Check(name) || period_init(&self->periods[at], offset, saving, name) < 0)
            return error_occurred() ? -1 : error_format(PyExc_TypeError, "the name of a zone must be a str");
        self->earliest = saving ? self->earliest : &self->periods[at];
    }
    for (const period *before = self->earliest; self->transition_count < count; self->transition_count++) {
        Py_ssize_t at = self->transition_count;
        self->transitions[at] =
            transition_at(number_at(parts, INSTANTS, at), before, &self->periods[number_at(parts, PERIOD_INDICES, at)]);
        before = self->transitions[at].after;
    }
    return error_occurred() ? -1 : 0;
}

static int load(zone_object *self, PyObject *file)
{
    OWNED PyObject *reader = PyImport_ImportModuleAttrString("zoneinfo._common", "load_data");
    OWNED PyObject *data = reader ? PyObject_CallOneArg(reader, file) : NULL;
    OWNED PyObject *list = data ? list_from_iterable(data) : NULL;
    if (!list || Py_SIZE(list) != PART_COUNT)
        return list ? error_format(PyExc_ValueError, "Invalid data result type: %R", data) : -1;
    PyObject **parts = PySequence_Fast_ITEMS(list);
    for (int part = 0; part < RULE; part++) {
        Py_SETREF(parts[part], tuple_from_iterable(parts[part]));
        if (!parts[part])
            return -1;
    }
    int has_rule = read_tables(self, parts) < 0 ? -1 : PyObject_IsTrue(parts[RULE]);
    if (has_rule)
        return has_rule < 0 ? -1 : read_rule(self, parts[RULE]);
    if (!self->period_count)
        return error_format(PyExc_ValueError, "No time zone information found.");
    const period *last = self->transition_count ? self->transitions[self->transition_count - 1].after
                                                : &self->periods[self->period_count - 1];
    return period_init(&self->standard, last->seconds, (int64_t)(delta_ticks(last->saving) / TICKS_PER_SECOND),
                       last->name);
}

static PyObject *zone_from_file(PyObject *class, PyObject *file, PyObject *key, int source)
{
    OWNED zone_object *self = (zone_object *)((PyTypeObject *)class)->tp_alloc((PyTypeObject *)class, 0);
    if (!self)
        return NULL;
    self->key = Py_NewRef(key);
    self->source = source;
    return load(self, file) == 0 && (source != FROM_FILE || (self->file_repr = PyObject_Repr(file))) ? ref_take(&self)
                                                                                                     : NULL;
}

static PyObject *call_library(const char *module, const char *function, PyObject *argument)
{
    OWNED PyObject *callable = PyImport_ImportModuleAttrString(module, function);
    return callable ? PyObject_CallOneArg(callable, argument) : NULL;
}

static PyObject *zone_from_key(PyObject *class, PyObject *key, int source)
{
    OWNED PyObject *path = call_library("zoneinfo._tzpath", "find_tzfile", key);
    OWNED PyObject *io = path && path != Py_None ? PyImport_ImportModule("io") : NULL;
    OWNED PyObject *file = io                ? PyObject_CallMethod(io, "open", "Os", path, "rb")
                           : path == Py_None ? call_library("zoneinfo._common", "load_tzdata", key)
                                             : NULL;
    if (!file)
        return NULL;
    OWNED PyObject *self = zone_from_file(class, file, key, source);
    PyObject *failure = PyErr_GetRaisedException();
    OWNED PyObject *closed = PyObject_CallMethodNoArgs(file, NAME(close));
    _PyErr_ChainExceptions1(failure);
    return closed ? ref_take(&self) : NULL;
}

/* Caches. Each class finds its living zones by key, and ZoneInfo itself keeps the last few alive. */

enum { KEPT_ALIVE = 8 };
static PyObject *base_cache, *recent; /* `recent` is a dict, oldest first */
PER_INTERPRETER(zone_cache, base_cache);

static PyObject *new_weak_cache(void)
{
    OWNED PyObject *class = PyImport_ImportModuleAttrString("weakref", "WeakValueDictionary");
    return class ? PyObject_CallNoArgs(class) : NULL;
}

static PyObject *cache_of(PyObject *class)
{
    if (class != (PyObject *)&zone_type)
        return PyObject_GetAttr(class, NAME(_weak_cache));
    return Py_XNewRef(base_cache ? base_cache : (base_cache = new_weak_cache()));
}

static int keep_alive(PyObject *key, PyObject *zone)
{
    PyObject *oldest;
    if (PyDict_GET_SIZE(recent) >= KEPT_ALIVE && PyDict_Next(recent, &(Py_ssize_t){0}, &oldest, NULL)) {
        OWNED PyObject *held = Py_NewRef(oldest);
        if (PyDict_Pop(recent, held, NULL) < 0)
            return -1;
    }
    return PyDict_SetItem(recent, key, zone);
}

static PyObject *find_or_load(PyObject *class, PyObject *key)
{
    OWNED PyObject *cache = cache_of(class);
    OWNED PyObject *zone = cache ? PyObject_CallMethod(cache, "get", "OO", key, Py_None) : NULL;
    if (zone == Py_None) {
        OWNED PyObject *loaded = zone_from_key(class, key, FROM_CACHE);
        zone = loaded ? PyObject_CallMethod(cache, "setdefault", "OO", key, loaded) : NULL;
    }
    if (zone && !PyObject_TypeCheck(zone, (PyTypeObject *)class))
        return PyErr_Format(PyExc_RuntimeError, "Unexpected instance of %T in %s weak cache for key %R", zone,
                            _PyType_Name((PyTypeObject *)class), key);
    return ref_take(&zone);
}

#define ZoneInfo_new_signature(PARAM, MARK) PARAM(object, key)
BUILTIN_NEW(ZoneInfo, "A zone of the IANA database, such as 'Europe/Oslo'.")
{
    OWNED PyObject *zone = NULL;
    if (type == &zone_type && PyDict_Pop(recent, args.key, &zone) < 0)
        return NULL;
    if (!zone && !(zone = find_or_load((PyObject *)type, args.key)))
        return NULL;
    return type != &zone_type || keep_alive(args.key, zone) == 0 ? ref_take(&zone) : NULL;
}

#define ZoneInfo_no_cache_signature(PARAM, MARK) MARK(/) PARAM(object, key)
BUILTIN_CLASSMETHOD(ZoneInfo, no_cache, "Load a zone afresh, bypassing the cache.")
{
    return zone_from_key(self, args.key, NOT_CACHED);
}

#define ZoneInfo_from_file_signature(PARAM, MARK) PARAM(object, file_obj) MARK(/) PARAM(object, key, None)
BUILTIN_CLASSMETHOD(ZoneInfo, from_file, "Read a zone from a binary file.")
{
    return zone_from_file(self, args.file_obj, args.key, FROM_FILE);
}

#define ZoneInfo_clear_cache_signature(PARAM, MARK) MARK(/) MARK(*) PARAM(object, only_keys, None)
BUILTIN_CLASSMETHOD(ZoneInfo, clear_cache, "Forget the cached zones, or just those with these keys.")
{
    bool is_base = self == (PyObject *)&zone_type;
    OWNED PyObject *cache = cache_of(self);
    if (cache && args.only_keys == Py_None) {
        if (is_base)
            PyDict_Clear(recent);
        return PyObject_CallMethodNoArgs(cache, NAME(clear));
    }
    OWNED PyObject *keys = cache ? tuple_from_iterable(args.only_keys) : NULL;
    for (Py_ssize_t at = 0; keys && at < Py_SIZE(keys); at++) {
        PyObject *key = PyTuple_GET_ITEM(keys, at);
        OWNED PyObject *zone =
            is_base && PyDict_Pop(recent, key, NULL) < 0 ? NULL : PyObject_CallMethod(cache, "pop", "OO", key, Py_None);
        if (!zone)
            return NULL;
    }
    return keys ? Py_None : NULL;
}

BUILTIN_CLASSMETHOD_RAW(ZoneInfo, __init_subclass__, "/, **kwargs", "Give the subclass a cache of its own.")
{
    OWNED PyObject *cache = new_weak_cache();
    return cache && PyObject_SetAttr(self, NAME(_weak_cache), cache) == 0 ? Py_None : NULL;
}

/* Other slots and methods. */

#define ZoneInfo__unpickle_signature(PARAM, MARK) PARAM(object, key) PARAM(truth, from_cache) MARK(/)
BUILTIN_CLASSMETHOD(ZoneInfo, _unpickle, "Rebuild a pickled zone.")
{
    return args.from_cache ? PyObject_CallOneArg(self, args.key) : zone_from_key(self, args.key, NOT_CACHED);
}

BUILTIN_METHOD_NOARGS(ZoneInfo, __reduce__, "Return what pickle needs to rebuild the zone.")
{
    if (as_zone(self)->source != FROM_FILE)
        return Py_BuildValue("N(Oi)", PyObject_GetAttr(self, NAME(_unpickle)), as_zone(self)->key,
                             as_zone(self)->source == FROM_CACHE);
    OWNED PyObject *error = PyImport_ImportModuleAttrString("pickle", "PicklingError");
    return error ? PyErr_Format(error, "Cannot pickle a ZoneInfo file from a file stream.") : NULL;
}

static PyObject *zone_repr(PyObject *self)
{
    const zone_object *zone = as_zone(self);
    if (zone->key == Py_None && zone->file_repr)
        return PyUnicode_FromFormat("%s.from_file(%U)", Py_TYPE(self)->tp_name, zone->file_repr);
    return PyUnicode_FromFormat("%s(key=%R)", Py_TYPE(self)->tp_name, zone->key);
}

static PyObject *zone_str(PyObject *self)
{
    return as_zone(self)->key == Py_None ? zone_repr(self) : Py_NewRef(as_zone(self)->key);
}

static int zone_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(as_zone(self)->key);
    return 0;
}

static void zone_dealloc(PyObject *object)
{
    zone_object *self = as_zone(object);
    gc_untrack(self);
    if (self->weak_list)
        PyObject_ClearWeakRefs(object);
    for (Py_ssize_t at = 0; at < self->period_count; at++)
        period_release(&self->periods[at]);
    period_release(&self->standard);
    period_release(&self->summer);
    PyMem_Free(self->periods);
    PyMem_Free(self->transitions);
    Py_XDECREF(self->key);
    Py_XDECREF(self->file_repr);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef methods[] = {
    BUILTIN_ROW(ZoneInfo, utcoffset),
    BUILTIN_ROW(ZoneInfo, dst),
    BUILTIN_ROW(ZoneInfo, tzname),
    BUILTIN_ROW(ZoneInfo, fromutc),
    BUILTIN_ROW(ZoneInfo, no_cache),
    BUILTIN_ROW(ZoneInfo, from_file),
    BUILTIN_ROW(ZoneInfo, clear_cache),
    BUILTIN_ROW(ZoneInfo, __init_subclass__),
    BUILTIN_ROW(ZoneInfo, _unpickle),
    BUILTIN_ROW(ZoneInfo, __reduce__),
    {0},
};

static PyTypeObject zone_type = {
    TYPE_HEAD("zoneinfo.ZoneInfo", zone_object),
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE,
    .tp_doc = ZoneInfo_doc,
    .tp_base = &tzinfo_type,
    .tp_dealloc = zone_dealloc,
    .tp_traverse = zone_traverse,
    .tp_repr = zone_repr,
    .tp_str = zone_str,
    .tp_weaklistoffset = offsetof(zone_object, weak_list),
    .tp_methods = methods,
    .tp_members = (PyMemberDef[]){{"key", Py_T_OBJECT_EX, offsetof(zone_object, key), Py_READONLY}, {0}},
    .tp_new = ZoneInfo_new,
    .tp_free = PyObject_GC_Del,
    .tp_vectorcall = ZoneInfo_vectorcall,
};

static int zoneinfo_exec(PyObject *module)
{
    OWNED PyObject *datetime = PyImport_ImportModule("_datetime");
    return !datetime || (!recent && !(recent = PyDict_New())) ? -1 : PyModule_AddType(module, &zone_type);
}

DEFINE_MODULE(_zoneinfo, "The time zones of the IANA database.", NULL, zoneinfo_exec);
