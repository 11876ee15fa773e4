/* model/descriptor/docstring.c: splits a builtin's docstring, "name(signature)\n--\n\ntext", into its two parts. */
#include "model/descriptor.h"

static const char SEPARATOR[] = ")\n--\n\n";

/* The closing parenthesis of the signature, or NULL if there is none. Sets *open to the opening one. */
static const char *find_signature(const char *name, const char *doc, const char **open)
{
    const char *dot = strrchr(name, '.');
    name = dot ? dot + 1 : name;
    if (!doc)
        return NULL;
    size_t length = strcspn(doc, "( \n");
    *open = doc + length;
    /* A builtin with two names has one docstring, which its receiver, such as $self, gives away. */
    if (**open != '(' || ((*open)[1] != '$' && (strncmp(doc, name, length) != 0 || name[length])))
        return NULL;
    const char *blank_line = strstr(doc, "\n\n");
    const char *close = blank_line && blank_line - doc > 4 ? blank_line - 4 : NULL;
    return close && strncmp(close, SEPARATOR, sizeof SEPARATOR - 1) == 0 ? close : NULL;
}

PyObject *docstring_text(const char *name, const char *doc)
{
    const char *open, *close = find_signature(name, doc, &open);
    const char *text = close ? close + sizeof SEPARATOR - 1 : doc;
    return text && *text ? PyUnicode_FromString(text) : Py_None;
}

PyObject *docstring_signature(const char *name, const char *doc, int flags)
{
    const char *open, *close = find_signature(name, doc, &open);
    if (close) {
        const char *start = strncmp(open, "(, ", 3) == 0 ? open + 3 : open + 1;
        OWNED PyObject *parameters = PyUnicode_FromStringAndSize(start, close - start);
        return parameters ? PyUnicode_FromFormat("(%U)", parameters) : NULL;
    }
    switch (flags & ~METH_COEXIST) {
    case METH_NOARGS: return STRING("($self, /)");
    case METH_NOARGS | METH_CLASS: return STRING("($type, /)");
    case METH_NOARGS | METH_STATIC: return STRING("()");
    case METH_O: return STRING("($self, object, /)");
    case METH_O | METH_CLASS: return STRING("($type, object, /)");
    case METH_O | METH_STATIC: return STRING("(object, /)");
    default: return Py_None;
    }
}
