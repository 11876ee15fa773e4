/* compiler/flow/assemble.c: writes out the bytecode, the table of positions and the table of exception handlers. */
#include "compiler/flow/flow.h"

/* END_ASYNC_FOR names the loop's SEND, and is to point this many code units past it. */
enum { SEND_TO_END_SEND = 5 };

static int prefixes_for(unsigned arg) { return (arg > 0xFF) + (arg > 0xFFFF) + (arg > 0xFFFFFF); }

/* Until they are written out, a jump's distance is in its block, since `arg` is still its target. */
static int size_of(const instruction *i, const block *b)
{
    return prefixes_for(op_has(i->op, OPF_JUMP) ? b->jump_distance : i->arg) + 1 + opcode_table[i->op].caches;
}

/* A longer jump moves the code after it, which may lengthen other jumps. Returns the size of the code. */
static int place_blocks(flow *self)
{
    for (;;) {
        int offset = 0;
        EACH_BLOCK(b, self) {
            b->offset = offset;
            EACH_INSTRUCTION(i, b)
                offset += size_of(i, b);
        }
        bool grew = false;
        EACH_BLOCK(b, self) {
            instruction *jump = block_last(b);
            int end = b->next ? b->next->offset : offset;
            if (jump && jump->op == OP_NOT_TAKEN && b->count > 1)
                jump--, end--;
            if (!jump || !op_has(jump->op, OPF_JUMP))
                continue;
            int target = flow_target(self, jump)->offset + (jump->op == OP_END_ASYNC_FOR ? SEND_TO_END_SEND : 0);
            grew |= prefixes_for(abs(target - end)) != prefixes_for(b->jump_distance);
            b->jump_distance = abs(target - end);
        }
        if (!grew)
            return offset;
    }
}

static void choose_jump_directions(flow *self)
{
    flow_begin_walk(self);
    EACH_BLOCK(b, self) {
        b->visited = true;
        instruction *jump = block_last(b);
        if (jump && op_is_plain_jump(jump->op))
            jump->op = !flow_target(self, jump)->visited ? OP_JUMP_FORWARD
                       : jump->op == OP_JUMP             ? OP_JUMP_BACKWARD
                                                         : OP_JUMP_BACKWARD_NO_INTERRUPT;
    }
}

/* Positions */

enum { FORM_ONE_LINE = 10, FORM_NO_COLUMNS = 13, FORM_LONG = 14, FORM_NONE = 15, MOST_UNITS = 8, LONGEST_ENTRY = 25 };

typedef struct {
    uint8_t *out;
    int line;
    span pending; /* the position of the run of code that is not written yet */
    int units;
} position_writer;

static void write_unsigned(position_writer *writer, unsigned value)
{
    for (; value >= 64; value >>= 6)
        *writer->out++ = 64 | (value & 63);
    *writer->out++ = value;
}

static void write_entry(position_writer *writer, span at, int units)
{
    uint8_t *head = writer->out++;
    int step = at.line - writer->line, form;
    unsigned signed_step = step < 0 ? -(unsigned)step << 1 | 1 : (unsigned)step << 1;
    bool has_columns = at.column >= 0 && at.end_column >= 0, one_line = has_columns && at.end_line == at.line;
    if (at.line < 0) {
        form = FORM_NONE;
    } else if (!has_columns && (at.end_line == at.line || at.end_line < 0)) {
        form = FORM_NO_COLUMNS;
        write_unsigned(writer, signed_step);
    } else if (one_line && !step && at.column < 80 && (unsigned)(at.end_column - at.column) < 16) {
        form = at.column >> 3;
        *writer->out++ = (at.column & 7) << 4 | (at.end_column - at.column);
    } else if (one_line && (unsigned)step < 3 && at.column < 128 && at.end_column < 128) {
        form = FORM_ONE_LINE + step;
        *writer->out++ = at.column;
        *writer->out++ = at.end_column;
    } else {
        form = FORM_LONG;
        write_unsigned(writer, signed_step);
        write_unsigned(writer, at.end_line - at.line);
        write_unsigned(writer, at.column + 1u);
        write_unsigned(writer, at.end_column + 1u);
    }
    *head = 0x80 | form << 3 | (units - 1);
    if (at.line >= 0)
        writer->line = at.line;
}

static void flush_positions(position_writer *writer)
{
    for (; writer->units > 0; writer->units -= MOST_UNITS)
        write_entry(writer, writer->pending, Py_MIN(writer->units, MOST_UNITS));
    writer->units = 0;
}

static span position_of(block *b, instruction *i)
{
    while (i->at.line == NEXT_SPAN.line) {
        if (op_has(i->op, OPF_JUMP | OPF_ENDS))
            return NO_SPAN;
        i = i < block_last(b) ? i + 1 : (b = block_skip_empty(b->next))->items;
    }
    return i->at;
}

/* Handlers */

typedef struct {
    ARENA_LIST(uint8_t) bytes;
    block *pending; /* the handler of the run of code that is not written yet */
    int start;
} handler_writer;

static void write_number(job *job, handler_writer *writer, unsigned value, uint8_t first_mark)
{
    for (int shift = 24; shift >= 0; shift -= 6) {
        if (shift && !(value >> shift))
            continue;
        LIST_PUSH(job, scratch, writer->bytes, first_mark | (shift ? 64 : 0) | (value >> shift & 63));
        first_mark = 0;
    }
}

static void change_handler(job *job, handler_writer *writer, block *handler, int offset)
{
    block *ended = writer->pending;
    if (ended) {
        write_number(job, writer, writer->start, 0x80);
        write_number(job, writer, offset - writer->start, 0);
        write_number(job, writer, ended->offset, 0);
        write_number(job, writer, (ended->depth - 1 - ended->wants_offset) << 1 | ended->wants_offset, 0);
    }
    writer->pending = handler;
    writer->start = offset;
}

static PyObject *make_bytes(job *job, const uint8_t *bytes, size_t size)
{
    return job_keep(job, PyBytes_FromStringAndSize((const char *)bytes, size));
}

void flow_assemble(flow *self)
{
    job *job = self->job;
    choose_jump_directions(self);
    size_t size = place_blocks(self), instructions = 0;
    EACH_BLOCK(b, self)
        instructions += b->count;
    uint8_t *code = JOB_ZEROED(job, scratch, uint8_t, 2 * size);
    uint8_t *table = JOB_ARRAY(job, scratch, uint8_t, LONGEST_ENTRY * (instructions + size / MOST_UNITS));
    position_writer positions = {table, self->parts.firstlineno};
    handler_writer handlers = {0};
    int offset = 0;
    EACH_BLOCK(b, self) {
        EACH_INSTRUCTION(i, b) {
            if (i->handler != handlers.pending)
                change_handler(job, &handlers, i->handler, offset);
            span at = position_of(b, i);
            if (memcmp(&at, &positions.pending, sizeof at) != 0) {
                flush_positions(&positions);
                positions.pending = at;
            }
            unsigned arg = op_has(i->op, OPF_JUMP) ? b->jump_distance : i->arg;
            uint8_t *out = code + 2 * offset;
            for (int prefix = prefixes_for(arg); prefix; prefix--) {
                *out++ = OP_EXTENDED_ARG;
                *out++ = arg >> 8 * prefix;
            }
            out[0] = i->op;
            out[1] = arg;
            int units = size_of(i, b);
            positions.units += units;
            offset += units;
        }
    }
    flush_positions(&positions);
    change_handler(job, &handlers, NULL, offset);
    self->parts.bytecode = make_bytes(job, code, 2 * size);
    self->parts.linetable = job_constant(job, make_bytes(job, table, positions.out - table));
    self->parts.exceptiontable = job_constant(job, make_bytes(job, handlers.bytes.items, handlers.bytes.count));
}
