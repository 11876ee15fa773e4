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
