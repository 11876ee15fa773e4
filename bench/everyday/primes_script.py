"""Number puzzles written at the top level of a script, as people first write them."""

LIMIT = 1_500_000
sieve = [True] * LIMIT
sieve[0] = sieve[1] = False
for i in range(2, int(LIMIT**0.5) + 1):
    if sieve[i]:
        for j in range(i * i, LIMIT, i):
            sieve[j] = False
primes = [i for i, is_prime in enumerate(sieve) if is_prime]
print(len(primes))

longest = start = 0
for number in range(1, 40000):
    n = number
    steps = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    if steps > longest:
        longest, start = steps, number
print(start, longest)

palindromes = 0
for a in range(100, 1000):
    for b in range(a, 1000):
        text = str(a * b)
        if text == text[::-1]:
            palindromes += 1
print(palindromes)

total = 0
for p in primes:
    if sum(int(digit) for digit in str(p)) % 7 == 0:
        total += p
print(total)
