/* modules/math/statistics.c: the _statistics module, with the quantiles of the normal distribution.
 *
 * The approximations are those of M. J. Wichura's Algorithm AS 241.
 */
#include "modules/define.h"
#include "types/float/float.h"

/* Coefficients, highest power first. */
typedef struct {
    double above[8], below[8];
} rational;

static const rational centre = {{2509.0809287301227, 33430.57558358813, 67265.7709270087, 45921.95393154987,
                                 13731.69376550946, 1971.5909503065513, 133.14166789178438, 3.3871328727963665},
                                {5226.495278852854, 28729.085735721943, 39307.89580009271, 21213.794301586597,
                                 5394.196021424751, 687.1870074920579, 42.31333070160091, 1.0}};
static const rational near_tail = {{0.0007745450142783414, 0.022723844989269184, 0.2417807251774506, 1.2704582524523684,
                                    3.6478483247632045, 5.769497221460691, 4.630337846156546, 1.4234371107496835},
                                   {1.0507500716444169e-09, 0.0005475938084995345, 0.015198666563616457,
                                    0.14810397642748008, 0.6897673349851, 1.6763848301838038, 2.053191626637759, 1.0}};
static const rational far_tail = {
    {2.0103343992922881e-07, 2.7115555687434876e-05, 0.0012426609473880784, 0.026532189526576124, 0.29656057182850487,
     1.7848265399172913, 5.463784911164114, 6.657904643501103},
    {2.0442631033899397e-15, 1.421511758316446e-07, 1.8463183175100548e-05, 0.0007868691311456133, 0.014875361290850615,
     0.1369298809227358, 0.599832206555888, 1.0}};

static double evaluate(const rational *function, double x, double factor)
{
    double above = 0, below = 0;
    for (size_t at = 0; at < COUNT_OF(function->above); at++) {
        above = above * x + function->above[at];
        below = below * x + function->below[at];
    }
    return above * factor / below;
}

static double standard_quantile(double p)
{
    double offset = p - 0.5;
    if (fabs(offset) <= 0.425)
        return evaluate(&centre, 0.180625 - offset * offset, offset);
    double depth = sqrt(-log(offset < 0 ? p : 1 - p)), side = copysign(1, offset);
    return depth <= 5 ? evaluate(&near_tail, depth - 1.6, side) : evaluate(&far_tail, depth - 5, side);
}

#define _statistics__normal_dist_inv_cdf_signature(PARAM, MARK) \
    PARAM(double, p) PARAM(double, mu) PARAM(double, sigma) MARK(/)
BUILTIN_FUNCTION(_statistics, _normal_dist_inv_cdf,
                 "Return the value below which a normal variable falls with probability p.")
{
    if (args.p <= 0 || args.p >= 1)
        return PyErr_Format(PyExc_ValueError, "inv_cdf undefined for these parameters");
    return float_new(args.mu + standard_quantile(args.p) * args.sigma);
}

static PyMethodDef functions[] = {BUILTIN_ROW(_statistics, _normal_dist_inv_cdf), {0}};

DEFINE_MODULE(_statistics, "The native side of the statistics module.", functions, NULL);
