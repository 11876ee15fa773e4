"""Lets heat spread through a plate with a hot edge and a cold hole, at the top level of a script."""

SIZE = 70
plate = [[100.0 if row == 0 else 0.0 for _ in range(SIZE)] for row in range(SIZE)]

for _step in range(600):
    change = 0.0
    warmer = [row[:] for row in plate]
    for y in range(1, SIZE - 1):
        for x in range(1, SIZE - 1):
            if 30 <= x < 40 and 20 <= y < 30:
                continue
            value = (plate[y - 1][x] + plate[y + 1][x] + plate[y][x - 1] + plate[y][x + 1]) / 4
            change = max(change, abs(value - plate[y][x]))
            warmer[y][x] = value
    plate = warmer

print(f"{change:.6f} {sum(map(sum, plate)):.3f}")
