/* modules/termios.c: the settings of terminals. */
#include "modules/posix/posix.h"

#include <sys/ioctl.h>
#include <termios.h>

static PyObject *termios_error;

static PyObject *checked(int result) { return result < 0 ? PyErr_SetFromErrno(termios_error) : Py_None; }

#define FILE_SIGNATURE(PARAM, MARK) PARAM(file, fd) MARK(/)

#define termios_tcgetattr_signature FILE_SIGNATURE
BUILTIN_FUNCTION(termios, tcgetattr, "Return [iflag, oflag, cflag, lflag, ispeed, ospeed, cc] for a terminal.")
{
    struct termios mode = {0};
    OWNED PyObject *characters = checked(tcgetattr(args.fd, &mode)) ? PyList_New(NCCS) : NULL;
    for (int i = 0; characters && i < NCCS; i++) {
        bool is_count = !(mode.c_lflag & ICANON) && (i == VMIN || i == VTIME);
        PyList_SET_ITEM(characters, i,
                        is_count ? PyLong_FromLong(mode.c_cc[i]) : PyBytes_FromStringAndSize((char *)&mode.c_cc[i], 1));
    }
    return error_occurred() ? NULL
                            : Py_BuildValue("[IIIIIIO]", mode.c_iflag, mode.c_oflag, mode.c_cflag, mode.c_lflag,
                                            cfgetispeed(&mode), cfgetospeed(&mode), characters);
}

#define termios_tcsetattr_signature(PARAM, MARK) PARAM(file, fd) PARAM(int, when) PARAM(object, attributes) MARK(/)
BUILTIN_FUNCTION(termios, tcsetattr, "Set a terminal from a list like that of tcgetattr().")
{
    if (!PyList_Check(args.attributes) || PyList_GET_SIZE(args.attributes) != 7)
        return PyErr_Format(PyExc_TypeError, "tcsetattr, arg 3: must be 7 element list");
    struct termios mode;
    long number[6];
    PyObject *characters;
    OWNED PyObject *fields = checked(tcgetattr(args.fd, &mode)) ? PyList_AsTuple(args.attributes) : NULL;
    if (!fields || !PyArg_ParseTuple(fields, "llllllO", &number[0], &number[1], &number[2], &number[3], &number[4],
                                     &number[5], &characters))
        return NULL;
    mode.c_iflag = (tcflag_t)number[0];
    mode.c_oflag = (tcflag_t)number[1];
    mode.c_cflag = (tcflag_t)number[2];
    mode.c_lflag = (tcflag_t)number[3];
    if (!PyList_Check(characters) || PyList_GET_SIZE(characters) != NCCS)
        return PyErr_Format(PyExc_TypeError, "tcsetattr: attributes[6] must be %d element list", NCCS);
    for (int i = 0; i < NCCS; i++) {
        PyObject *item = PyList_GET_ITEM(characters, i);
        if (!PyLong_Check(item) && !(PyBytes_Check(item) && PyBytes_GET_SIZE(item) == 1))
            return PyErr_Format(PyExc_TypeError, "tcsetattr: elements of attributes must be characters or integers");
        mode.c_cc[i] = (cc_t)(PyLong_Check(item) ? PyLong_AsLong(item) : *PyBytes_AS_STRING(item));
    }
    if (error_occurred() || !checked(cfsetispeed(&mode, (speed_t)number[4])) ||
        !checked(cfsetospeed(&mode, (speed_t)number[5])))
        return NULL;
    return checked(BLOCKING(tcsetattr(args.fd, args.when, &mode)));
}

#define termios_tcsendbreak_signature(PARAM, MARK) PARAM(file, fd) PARAM(int, duration) MARK(/)
BUILTIN_FUNCTION(termios, tcsendbreak, "Send a break.")
{
    return checked(BLOCKING(tcsendbreak(args.fd, args.duration)));
}
#define termios_tcdrain_signature FILE_SIGNATURE
BUILTIN_FUNCTION(termios, tcdrain, "Wait until all output has been sent.")
{
    return checked(BLOCKING(tcdrain(args.fd)));
}
#define termios_tcflush_signature(PARAM, MARK) PARAM(file, fd) PARAM(int, queue) MARK(/)
BUILTIN_FUNCTION(termios, tcflush, "Discard queued input, output or both.")
{
    return checked(BLOCKING(tcflush(args.fd, args.queue)));
}
#define termios_tcflow_signature(PARAM, MARK) PARAM(file, fd) PARAM(int, action) MARK(/)
BUILTIN_FUNCTION(termios, tcflow, "Suspend or resume input or output.")
{
    return checked(BLOCKING(tcflow(args.fd, args.action)));
}

#define termios_tcgetwinsize_signature FILE_SIGNATURE
BUILTIN_FUNCTION(termios, tcgetwinsize, "Return a terminal's (rows, columns).")
{
    struct winsize size;
    return checked(ioctl(args.fd, TIOCGWINSZ, &size)) ? Py_BuildValue("(ii)", size.ws_row, size.ws_col) : NULL;
}

#define termios_tcsetwinsize_signature(PARAM, MARK) PARAM(file, fd) PARAM(object, winsize) MARK(/)
BUILTIN_FUNCTION(termios, tcsetwinsize, "Set a terminal's (rows, columns).")
{
    struct winsize size;
    long rows, columns;
    if (!PyArg_Parse(args.winsize, "(ll):tcsetwinsize", &rows, &columns) || !checked(ioctl(args.fd, TIOCGWINSZ, &size)))
        return NULL;
    if ((size.ws_row = (unsigned short)rows) != rows || (size.ws_col = (unsigned short)columns) != columns)
        return PyErr_Format(PyExc_OverflowError, "winsize value(s) out of range.");
    return checked(ioctl(args.fd, TIOCSWINSZ, &size));
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(termios, tcgetattr),    BUILTIN_ROW(termios, tcsetattr),    BUILTIN_ROW(termios, tcsendbreak),
    BUILTIN_ROW(termios, tcdrain),      BUILTIN_ROW(termios, tcflush),      BUILTIN_ROW(termios, tcflow),
    BUILTIN_ROW(termios, tcgetwinsize), BUILTIN_ROW(termios, tcsetwinsize), {0},
};

static int termios_exec(PyObject *module)
{
    static const int_constant constants[] = {
        CONSTANT(B0),
        CONSTANT(B1000000),
        CONSTANT(B110),
        CONSTANT(B115200),
        CONSTANT(B1152000),
        CONSTANT(B1200),
        CONSTANT(B134),
        CONSTANT(B150),
        CONSTANT(B1500000),
        CONSTANT(B1800),
        CONSTANT(B19200),
        CONSTANT(B200),
        CONSTANT(B2000000),
        CONSTANT(B230400),
        CONSTANT(B2400),
        CONSTANT(B2500000),
        CONSTANT(B300),
        CONSTANT(B3000000),
        CONSTANT(B3500000),
        CONSTANT(B38400),
        CONSTANT(B4000000),
        CONSTANT(B460800),
        CONSTANT(B4800),
        CONSTANT(B50),
        CONSTANT(B500000),
        CONSTANT(B57600),
        CONSTANT(B576000),
        CONSTANT(B600),
        CONSTANT(B75),
        CONSTANT(B921600),
        CONSTANT(B9600),
        CONSTANT(BRKINT),
        CONSTANT(BS0),
        CONSTANT(BS1),
        CONSTANT(BSDLY),
        CONSTANT(CBAUD),
        CONSTANT(CBAUDEX),
        CONSTANT(CDSUSP),
        CONSTANT(CEOF),
        CONSTANT(CEOL),
        CONSTANT(CEOT),
        CONSTANT(CERASE),
        CONSTANT(CFLUSH),
        CONSTANT(CIBAUD),
        CONSTANT(CINTR),
        CONSTANT(CKILL),
        CONSTANT(CLNEXT),
        CONSTANT(CLOCAL),
        CONSTANT(CQUIT),
        CONSTANT(CR0),
        CONSTANT(CR1),
        CONSTANT(CR2),
        CONSTANT(CR3),
        CONSTANT(CRDLY),
        CONSTANT(CREAD),
        CONSTANT(CRPRNT),
        CONSTANT(CRTSCTS),
        CONSTANT(CS5),
        CONSTANT(CS6),
        CONSTANT(CS7),
        CONSTANT(CS8),
        CONSTANT(CSIZE),
        CONSTANT(CSTART),
        CONSTANT(CSTOP),
        CONSTANT(CSTOPB),
        CONSTANT(CSUSP),
        CONSTANT(CWERASE),
        CONSTANT(ECHO),
        CONSTANT(ECHOCTL),
        CONSTANT(ECHOE),
        CONSTANT(ECHOK),
        CONSTANT(ECHOKE),
        CONSTANT(ECHONL),
        CONSTANT(ECHOPRT),
        CONSTANT(EXTA),
        CONSTANT(EXTB),
        CONSTANT(EXTPROC),
        CONSTANT(FF0),
        CONSTANT(FF1),
        CONSTANT(FFDLY),
        CONSTANT(FIOASYNC),
        CONSTANT(FIOCLEX),
        CONSTANT(FIONBIO),
        CONSTANT(FIONCLEX),
        CONSTANT(FIONREAD),
        CONSTANT(FLUSHO),
        CONSTANT(HUPCL),
        CONSTANT(ICANON),
        CONSTANT(ICRNL),
        CONSTANT(IEXTEN),
        CONSTANT(IGNBRK),
        CONSTANT(IGNCR),
        CONSTANT(IGNPAR),
        CONSTANT(IMAXBEL),
        CONSTANT(INLCR),
        CONSTANT(INPCK),
        CONSTANT(ISIG),
        CONSTANT(ISTRIP),
        CONSTANT(IUCLC),
        CONSTANT(IUTF8),
        CONSTANT(IXANY),
        CONSTANT(IXOFF),
        CONSTANT(IXON),
        CONSTANT(NCCS),
        CONSTANT(NL0),
        CONSTANT(NL1),
        CONSTANT(NLDLY),
        CONSTANT(NOFLSH),
        CONSTANT(OCRNL),
        CONSTANT(OFDEL),
        CONSTANT(OFILL),
        CONSTANT(OLCUC),
        CONSTANT(ONLCR),
        CONSTANT(ONLRET),
        CONSTANT(ONOCR),
        CONSTANT(OPOST),
        CONSTANT(PARENB),
        CONSTANT(PARMRK),
        CONSTANT(PARODD),
        CONSTANT(PENDIN),
        CONSTANT(TAB0),
        CONSTANT(TAB1),
        CONSTANT(TAB2),
        CONSTANT(TAB3),
        CONSTANT(TABDLY),
        CONSTANT(TCFLSH),
        CONSTANT(TCIFLUSH),
        CONSTANT(TCIOFF),
        CONSTANT(TCIOFLUSH),
        CONSTANT(TCION),
        CONSTANT(TCOFLUSH),
        CONSTANT(TCOOFF),
        CONSTANT(TCOON),
        CONSTANT(TCSADRAIN),
        CONSTANT(TCSAFLUSH),
        CONSTANT(IOCSIZE_MASK),
        CONSTANT(IOCSIZE_SHIFT),
        CONSTANT(NCC),
        CONSTANT(N_MOUSE),
        CONSTANT(N_PPP),
        CONSTANT(N_SLIP),
        CONSTANT(N_STRIP),
        CONSTANT(N_TTY),
        CONSTANT(TCGETA),
        CONSTANT(TCGETS),
        CONSTANT(TCSETA),
        CONSTANT(TCSETAF),
        CONSTANT(TCSETAW),
        CONSTANT(TCSETS),
        CONSTANT(TCSETSF),
        CONSTANT(TCSETSW),
        {"VSWTCH", VSWTC},
        CONSTANT(TCSANOW),
        CONSTANT(TCSBRK),
        CONSTANT(TCSBRKP),
        CONSTANT(TCXONC),
        CONSTANT(TIOCCONS),
        CONSTANT(TIOCEXCL),
        CONSTANT(TIOCGETD),
        CONSTANT(TIOCGICOUNT),
        CONSTANT(TIOCGLCKTRMIOS),
        CONSTANT(TIOCGPGRP),
        CONSTANT(TIOCGSERIAL),
        CONSTANT(TIOCGSOFTCAR),
        CONSTANT(TIOCGWINSZ),
        CONSTANT(TIOCINQ),
        CONSTANT(TIOCLINUX),
        CONSTANT(TIOCMBIC),
        CONSTANT(TIOCMBIS),
        CONSTANT(TIOCMGET),
        CONSTANT(TIOCMIWAIT),
        CONSTANT(TIOCMSET),
        CONSTANT(TIOCM_CAR),
        CONSTANT(TIOCM_CD),
        CONSTANT(TIOCM_CTS),
        CONSTANT(TIOCM_DSR),
        CONSTANT(TIOCM_DTR),
        CONSTANT(TIOCM_LE),
        CONSTANT(TIOCM_RI),
        CONSTANT(TIOCM_RNG),
        CONSTANT(TIOCM_RTS),
        CONSTANT(TIOCM_SR),
        CONSTANT(TIOCM_ST),
        CONSTANT(TIOCNOTTY),
        CONSTANT(TIOCNXCL),
        CONSTANT(TIOCOUTQ),
        CONSTANT(TIOCPKT),
        CONSTANT(TIOCPKT_DATA),
        CONSTANT(TIOCPKT_DOSTOP),
        CONSTANT(TIOCPKT_FLUSHREAD),
        CONSTANT(TIOCPKT_FLUSHWRITE),
        CONSTANT(TIOCPKT_NOSTOP),
        CONSTANT(TIOCPKT_START),
        CONSTANT(TIOCPKT_STOP),
        CONSTANT(TIOCSCTTY),
        CONSTANT(TIOCSERCONFIG),
        CONSTANT(TIOCSERGETLSR),
        CONSTANT(TIOCSERGETMULTI),
        CONSTANT(TIOCSERGSTRUCT),
        CONSTANT(TIOCSERGWILD),
        CONSTANT(TIOCSERSETMULTI),
        CONSTANT(TIOCSERSWILD),
        CONSTANT(TIOCSER_TEMT),
        CONSTANT(TIOCSETD),
        CONSTANT(TIOCSLCKTRMIOS),
        CONSTANT(TIOCSPGRP),
        CONSTANT(TIOCSSERIAL),
        CONSTANT(TIOCSSOFTCAR),
        CONSTANT(TIOCSTI),
        CONSTANT(TIOCSWINSZ),
        CONSTANT(TOSTOP),
        CONSTANT(VDISCARD),
        CONSTANT(VEOF),
        CONSTANT(VEOL),
        CONSTANT(VEOL2),
        CONSTANT(VERASE),
        CONSTANT(VINTR),
        CONSTANT(VKILL),
        CONSTANT(VLNEXT),
        CONSTANT(VMIN),
        CONSTANT(VQUIT),
        CONSTANT(VREPRINT),
        CONSTANT(VSTART),
        CONSTANT(VSTOP),
        CONSTANT(VSUSP),
        CONSTANT(VSWTC),
        CONSTANT(VT0),
        CONSTANT(VT1),
        CONSTANT(VTDLY),
        CONSTANT(VTIME),
        CONSTANT(VWERASE),
        CONSTANT(XCASE),
        CONSTANT(XTABS),
        CONSTANT(_POSIX_VDISABLE),
    };
    if ((!termios_error && !(termios_error = PyErr_NewException("termios.error", NULL, NULL))) ||
        module_add_constants(module, constants) < 0)
        return -1;
    return PyModule_AddObjectRef(module, "error", termios_error);
}

DEFINE_MODULE(termios, "The settings of terminals.", functions, termios_exec);
