/* types/code/tables.c: reads the line table and the exception table of a code object.
 *
 * The tables may be damaged, so no read goes past their end.
 */
#include "types/code/code.h"

#include "state/config.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"

/* The forms of a line table entry, beyond the short ones 0 to 9. */
enum { ENTRY_ONE_LINE = 10, ENTRY_NO_COLUMNS = 13, ENTRY_LONG = 14, ENTRY_NOWHERE = 15 };

static unsigned read_byte(code_position *position) { return position->next < position->limit ? *position->next++ : 0; }

static int read_unsigned(code_position *position)
{
    unsigned value = 0, byte, shift = 0;
    do {
        byte = read_byte(position);
        value |= shift < 32 ? (byte & 63) << shift : 0;
        shift += 6;
    } while (byte & 64);
    return (int)value;
}

static int read_signed(code_position *position)
{
    unsigned value = read_unsigned(position);
    return value & 1 ? -(int)(value >> 1) : (int)(value >> 1);
}

void code_positions_begin(PyCodeObject *code, code_position *position)
{
    const uint8_t *table = (const uint8_t *)PyBytes_AS_STRING(code->co_linetable);
    *position = (code_position){
        .base_line = code->co_firstlineno, .next = table, .limit = table + PyBytes_GET_SIZE(code->co_linetable)};
}

bool code_positions_next(code_position *position)
{
    if (position->next >= position->limit)
        return false;
    unsigned head = read_byte(position), form = head >> 3 & 15;
    position->start = position->end;
    position->end += (int)(head & 7) + 1;
    position->column = position->end_column = -1;
    int more_lines = 0;
    if (form == ENTRY_NOWHERE) {
        position->line = position->end_line = -1;
        return true;
    }
    if (form == ENTRY_LONG) {
        position->base_line += read_signed(position);
        more_lines = read_unsigned(position);
        position->column = read_unsigned(position) - 1;
        position->end_column = read_unsigned(position) - 1;
    } else if (form == ENTRY_NO_COLUMNS) {
        position->base_line += read_signed(position);
    } else if (form >= ENTRY_ONE_LINE) {
        position->base_line += (int)form - ENTRY_ONE_LINE;
        position->column = (int)read_byte(position);
        position->end_column = (int)read_byte(position);
    } else {
        unsigned columns = read_byte(position);
        position->column = (int)(form << 3 | (columns >> 4 & 7));
        position->end_column = position->column + (int)(columns & 15);
    }
    if (UNLIKELY(config.no_debug_ranges)) {
        position->column = position->end_column = -1;
        more_lines = 0;
    }
    position->line = position->base_line;
    position->end_line = position->line + more_lines;
    return true;
}

int PyCode_Addr2Location(PyCodeObject *code, int offset, int *line, int *column, int *end_line, int *end_column)
{
    *line = *end_line = offset < 0 ? code->co_firstlineno : -1;
    *column = *end_column = offset < 0 ? 0 : -1;
    if (code_load(code) < 0)
        return 0;
    code_position position;
    code_positions_begin(code, &position);
    while (offset >= 0 && code_positions_next(&position)) {
        if (offset / 2 < position.end) {
            *line = position.line;
            *end_line = position.end_line;
            *column = position.column;
            *end_column = position.end_column;
            break;
        }
    }
    return 1;
}

/* Logging and tracebacks ask this often. It steps over the columns, whose bytes never have the top bit. */
int PyCode_Addr2Line(PyCodeObject *code, int offset)
{
    if (offset < 0 || code_load(code) < 0)
        return offset < 0 ? code->co_firstlineno : -1;
    code_position position;
    code_positions_begin(code, &position);
    for (int line = code->co_firstlineno, left = offset / 2; position.next < position.limit;) {
        unsigned head = *position.next++, form = head >> 3 & 15;
        if (form == ENTRY_LONG || form == ENTRY_NO_COLUMNS)
            line += read_signed(&position);
        else if (form >= ENTRY_ONE_LINE && form != ENTRY_NOWHERE)
            line += (int)form - ENTRY_ONE_LINE;
        if ((left -= (int)(head & 7) + 1) < 0)
            return form == ENTRY_NOWHERE ? -1 : line;
        while (position.next < position.limit && *position.next < 0x80)
            position.next++;
    }
    return -1;
}

/* Appends a tuple of numbers, with None for -1, `times` times. */
static int append_row(PyObject *list, const int *numbers, int count, int times)
{
    OWNED PyObject *row = PyTuple_New(count);
    for (int i = 0; row && i < count; i++) {
        PyObject *item = numbers[i] == -1 ? Py_None : PyLong_FromLong(numbers[i]);
        if (!item)
            return -1;
        PyTuple_SET_ITEM(row, i, item);
    }
    while (row && times-- > 0) {
        if (PyList_Append(list, row) < 0)
            return -1;
    }
    return row ? 0 : -1;
}

static PyObject *next_row(PyObject *self) { return PyListIter_Type.tp_iternext(self); }

#define ROW_ITERATOR(name)                                                        \
    static PyTypeObject name##_type = {TYPE_HEAD(#name, sequence_iterator),       \
                                       .tp_flags = Py_TPFLAGS_HAVE_GC,            \
                                       .tp_dealloc = sequence_iterator_dealloc,   \
                                       .tp_traverse = sequence_iterator_traverse, \
                                       .tp_iter = PyObject_SelfIter,              \
                                       .tp_iternext = next_row}
ROW_ITERATOR(line_iterator);
ROW_ITERATOR(positions_iterator);

static PyObject *iterate_rows(PyObject *rows, PyTypeObject *type)
{
    return rows && PyType_Ready(type) == 0 ? sequence_iterator_new(type, rows, 0) : NULL;
}

PyObject *code_iterate_lines(PyObject *rows) { return iterate_rows(rows, &line_iterator_type); }

PyObject *code_lines(PyCodeObject *code)
{
    OWNED PyObject *rows = code_load(code) < 0 ? NULL : PyList_New(0);
    code_position position;
    code_positions_begin(code, &position);
    for (bool more = code_positions_next(&position); rows && more;) {
        int row[] = {position.start * 2, 0, position.line};
        do {
            row[1] = position.end * 2;
            more = code_positions_next(&position);
        } while (more && position.line == row[2]);
        if (append_row(rows, row, COUNT_OF(row), 1) < 0)
            return NULL;
    }
    return code_iterate_lines(rows);
}

PyObject *code_positions(PyCodeObject *code)
{
    OWNED PyObject *rows = code_load(code) < 0 ? NULL : PyList_New(0);
    code_position position;
    code_positions_begin(code, &position);
    while (rows && code_positions_next(&position)) {
        int row[] = {position.line, position.end_line, position.column, position.end_column};
        if (append_row(rows, row, COUNT_OF(row), position.end - position.start) < 0)
            return NULL;
    }
    return iterate_rows(rows, &positions_iterator_type);
}

static int read_handler_number(const uint8_t **cursor, const uint8_t *limit)
{
    unsigned value = 0, byte = 64;
    while ((byte & 64) && *cursor < limit) {
        byte = *(*cursor)++;
        value = value << 6 | (byte & 63);
    }
    return (int)(value & INT_MAX / 2);
}

bool code_handlers_next(const uint8_t **cursor, const uint8_t *limit, code_handler *handler)
{
    if (*cursor >= limit)
        return false;
    handler->start = read_handler_number(cursor, limit);
    handler->end = handler->start + read_handler_number(cursor, limit);
    handler->target = read_handler_number(cursor, limit);
    int depth_and_flag = read_handler_number(cursor, limit);
    handler->depth = depth_and_flag >> 1;
    handler->wants_offset = depth_and_flag & 1;
    return true;
}
