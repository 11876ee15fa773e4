"""Draws a fractal, blurs it, finds its edges and prints it small."""

WIDTH, HEIGHT = 240, 160
Picture = list[list[int]]
BLUR = [[1, 2, 1], [2, 4, 2], [1, 2, 1]]
EDGES = [[-1, -1, -1], [-1, 8, -1], [-1, -1, -1]]


def escape_time(x: float, y: float) -> int:
    real, imaginary = x, y
    for turn in range(100):
        if real * real + imaginary * imaginary > 4:
            return turn * 255 // 100
        real, imaginary = real * real - imaginary * imaginary - 0.8, 2 * real * imaginary + 0.156
    return 255


def clamp(value: int, low: int, high: int) -> int:
    return max(low, min(value, high))


def convolve(picture: Picture, kernel: Picture, divisor: int = 1) -> Picture:
    result = []
    for y in range(HEIGHT):
        line = []
        for x in range(WIDTH):
            total = 0
            for dy, weights in enumerate(kernel, -1):
                for dx, weight in enumerate(weights, -1):
                    total += weight * picture[clamp(y + dy, 0, HEIGHT - 1)][clamp(x + dx, 0, WIDTH - 1)]
            line.append(clamp(total // divisor, 0, 255))
        result.append(line)
    return result


picture = [[escape_time(3 * x / WIDTH - 1.5, 2 * y / HEIGHT - 1) for x in range(WIDTH)] for y in range(HEIGHT)]
for _ in range(11):
    picture = convolve(picture, BLUR, divisor=16)
picture = convolve(picture, EDGES)
for line in picture[::12]:
    print("".join(" .:*#"[min(value // 6, 4)] for value in line[::4]))
