"""An extension with a GMP of its own, beside Krait's."""

import gmpy2

assert gmpy2.mpz(7) ** 5000 // 3**2000 == 7**5000 // 3**2000
print(gmpy2.next_prime(10**40), gmpy2.mpq(3, 12), hash(gmpy2.mpz(-(10**30))) == hash(-(10**30)))
