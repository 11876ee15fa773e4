/* compiler/syntax/source.c: turns the bytes of a source file into the plain UTF-8 that the lexer reads. */
#include "compiler/compiler.h"
#include "compiler/syntax/lexer.h"

/* Reports an error at a byte of text that is not known to be UTF-8. At a NUL or a line end, no column is marked. */
static _Noreturn void fail_at(job *job, const char *text, const char *at, PyObject *message)
{
    const char *start = text;
    int line = 1;
    for (const char *scan = text; scan < at; scan++)
        if (*scan == '\n')
            line++, start = scan + 1;
    PyObject *shown = job_keep(job, PyUnicode_DecodeUTF8(start, strcspn(start, "\n"), "replace"));
    int offset = *at && *at != '\n' ? 1 + utf8_count(start, at - start) : 0;
    PyErr_SetObject(PyExc_SyntaxError, job_keep(job, Py_BuildValue("O(OiiOii)", message, job->filename, line, offset,
                                                                   shown, line, offset)));
    job_fail(job);
}

static char *copy_with_plain_newlines(job *job, const char *source, size_t *length)
{
    if (*length > INT_MAX - 2)
        job_raise(job, PyExc_OverflowError, "source code is too long: the limit is 2 GiB");
    char *text = JOB_ARRAY(job, memory, char, *length + 2), *out = text;
    for (const char *end = source + *length;;) {
        const char *cr = memchr(source, '\r', end - source);
        out = mempcpy(out, source, (cr ? cr : end) - source);
        if (!cr)
            break;
        *out++ = '\n';
        source = cr + 1 + (cr + 1 < end && cr[1] == '\n');
    }
    if (job->mode == Py_file_input && (out == text || out[-1] != '\n'))
        *out++ = '\n';
    *out = '\0';
    *length = out - text;
    return text;
}

const char *compile_find_encoding(const char *line, size_t *length)
{
    for (int i = 0; i < 2; i++) {
        const char *end = strchrnul(line, '\n'), *at = line + strspn(line, " \t\f\r");
        if (at != end && *at != '#')
            break;
        while ((at = memmem(at, end - at, "coding", 6))) {
            at += 6;
            if (*at != ':' && *at != '=')
                continue;
            const char *name = at + 1 + strspn(at + 1, " \t");
            for (at = name; Py_ISALNUM(*at) || *at == '-' || *at == '_' || *at == '.';)
                at++;
            if ((*length = at - name))
                return name;
        }
        line = end + !!*end;
    }
    return NULL;
}

/* Editors add suffixes, as in utf-8-unix. */
static bool is_spelling_of(const char *name, const char *standard)
{
    for (; *standard; name++, standard++)
        if ((*name == '_' ? '-' : Py_TOLOWER(*name)) != *standard)
            return false;
    return !*name || *name == '-' || *name == '_';
}

/* Returns the codec for a declared name, or NULL for UTF-8. */
static const char *codec_name(job *job, const char *declared, size_t length)
{
    char *name = memcpy(JOB_ZEROED(job, memory, char, length + 1), declared, length);
    if (is_spelling_of(name, "utf-8"))
        return NULL;
    if (is_spelling_of(name, "latin-1") || is_spelling_of(name, "iso-8859-1") || is_spelling_of(name, "iso-latin-1"))
        return "iso-8859-1";
    return name;
}

static const char *recode(job *job, const char *text, size_t *length, const char *codec)
{
    PyObject *decoded = PyUnicode_Decode(text, *length, codec, NULL);
    Py_ssize_t size;
    const char *utf8 = decoded ? PyUnicode_AsUTF8AndSize(job_keep(job, decoded), &size) : NULL;
    if (utf8) {
        *length = size;
        return copy_with_plain_newlines(job, utf8, length);
    }
    if (PyErr_ExceptionMatches(PyExc_LookupError) || PyErr_ExceptionMatches(PyExc_ValueError)) {
        PyObject *message = job_keep(job, PyObject_Str(job_keep(job, PyErr_GetRaisedException())));
        PyErr_SetObject(PyExc_SyntaxError,
                        job_keep(job, Py_BuildValue("O(OiiO)", message, job->filename, 0, -1, Py_None)));
    }
    job_fail(job);
}

static void require_utf8(job *job, const char *text, size_t length, bool is_script)
{
    if ((size_t)text_ascii_prefix(text, length) == length)
        return;
    PyObject *decoded = PyUnicode_DecodeUTF8(text, length, NULL);
    if (decoded)
        return Py_DECREF(decoded);
    if (!PyErr_ExceptionMatches(PyExc_UnicodeDecodeError))
        job_fail(job);
    Py_ssize_t bad;
    job_check(job, PyUnicodeDecodeError_GetStart(job_keep(job, PyErr_GetRaisedException()), &bad));
    int line = 1;
    for (Py_ssize_t i = 0; i < bad; i++)
        line += text[i] == '\n';
    fail_at(job, text, text + bad,
            job_keep(job, PyUnicode_FromFormat("Non-UTF-8 code starting with '\\x%.2x'%s%V on line %d, but no encoding "
                                               "declared; see https://peps.python.org/pep-0263/ for details",
                                               (uint8_t)text[bad], is_script ? " in file " : "",
                                               is_script ? job->filename : NULL, "", line)));
}

static void refuse_nul(job *job, const char *text, size_t length, bool is_script)
{
    const char *nul = memchr(text, '\0', length);
    if (nul && is_script)
        fail_at(job, text, nul, STRING("source code cannot contain null bytes"));
    if (nul)
        job_raise(job, PyExc_SyntaxError, "source code string cannot contain null bytes");
}

const char *source_decode(job *job, const char *source, size_t *length, bool is_script)
{
    bool may_declare = !(job->flags & PyCF_IGNORE_COOKIE);
    bool has_bom = may_declare && *length >= 3 && memcmp(source, "\xEF\xBB\xBF", 3) == 0;
    *length -= 3 * has_bom;
    const char *text = copy_with_plain_newlines(job, source + 3 * has_bom, length);
    refuse_nul(job, text, *length, is_script);
    size_t name_length;
    const char *declared = may_declare ? compile_find_encoding(text, &name_length) : NULL;
    const char *codec = declared ? codec_name(job, declared, name_length) : NULL;
    if (!codec) {
        require_utf8(job, text, *length, is_script);
        return text;
    }
    if (has_bom)
        fail_at(job, text, strchrnul(declared, '\n'),
                job_keep(job, PyUnicode_FromFormat("encoding problem: %s with BOM", codec)));
    text = recode(job, text, length, codec);
    refuse_nul(job, text, *length, is_script);
    return text;
}
