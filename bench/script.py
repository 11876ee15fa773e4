"""Does everything at the top level, as a quick script does: a sieve, the game of Life and some digit puzzles."""

limit = 1_200_000
is_prime = [True] * limit
is_prime[0] = is_prime[1] = False
i = 2
while i * i < limit:
    if is_prime[i]:
        for j in range(i * i, limit, i):
            is_prime[j] = False
    i += 1
primes = [n for n in range(limit) if is_prime[n]]
print(len(primes), sum(1 for k in range(1, len(primes)) if primes[k] - primes[k - 1] == 2))

palindromes = 0
digit_total = 0
for p in primes:
    text = str(p)
    if text == text[::-1]:
        palindromes += 1
    while p > 0:
        digit_total += p % 10
        p //= 10
print(palindromes, digit_total)

width, height = 40, 30
board = [[(x * x + 3 * y) % 7 < 2 for x in range(width)] for y in range(height)]
for _ in range(80):
    following = []
    for y in range(height):
        row = []
        for x in range(width):
            alive = 0
            for dy in (-1, 0, 1):
                for dx in (-1, 0, 1):
                    if (dx or dy) and board[(y + dy) % height][(x + dx) % width]:
                        alive += 1
            row.append(alive == 3 or (alive == 2 and board[y][x]))
        following.append(row)
    board = following
print(sum(map(sum, board)))

lengths = {1: 1}
for start in range(2, 100_000):
    path = []
    n = start
    while n not in lengths:
        path.append(n)
        n = 3 * n + 1 if n & 1 else n >> 1
    steps = lengths[n]
    for n in reversed(path):
        steps += 1
        lengths[n] = steps
print(max(lengths.items(), key=lambda item: item[1]))
