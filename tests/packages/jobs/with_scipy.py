import math

import numpy as np
from scipy import integrate, optimize, sparse, spatial, special
from scipy.sparse.linalg import spsolve

lowest = optimize.minimize(lambda p: (1 - p[0]) ** 2 + 100 * (p[1] - p[0] ** 2) ** 2, [-1, 2], method="L-BFGS-B")
assert np.allclose(lowest.x, 1, atol=1e-3)
area, _ = integrate.dblquad(lambda y, x: math.exp(-x * x - y * y), -6, 6, -6, 6)
assert math.isclose(area, math.pi)
swing = integrate.solve_ivp(lambda t, y: [y[1], -math.sin(y[0])], (0, 30), [1, 0], rtol=1e-8)
rod = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(99, 99), format="csc")
assert math.isclose(spsolve(rod, np.ones(99))[49], 1250)
points = np.random.default_rng(1).random((500, 2))
print(lowest.nfev, swing.y[:, -1].round(6), special.jv(1, 2.5).round(10), spatial.KDTree(points).query([0, 0], 3)[1])

try:
    integrate.quad(lambda x: 1 / 0, 0, 1)
except ZeroDivisionError as error:
    print("through C:", error)
