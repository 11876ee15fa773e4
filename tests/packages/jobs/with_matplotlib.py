"""Draws a chart, and saves it under the name given, if any."""

import hashlib
import io
import sys

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

figure = Figure(figsize=(7, 3), layout="constrained")
left, right = figure.subplots(1, 2)
x = np.linspace(0, 6.3, 200)
left.plot(x, np.sin(x), color="#ff0000", linewidth=3, label="sine")
left.bar([1, 3, 5], [0.5, -0.4, 0.8], color="#0000ff", label="bars")
left.set(title="Lines and bars", xlabel="angle")
left.legend()
figure.colorbar(right.contourf(x, x, np.outer(np.sin(x), np.cos(x))))
right.set_title("Contours")
png = io.BytesIO()
figure.savefig(png, format="png", dpi=100)
image = Image.open(png).convert("RGB")
counts = {colour: count for count, colour in image.getcolors(1 << 20)}
assert image.size == (700, 300) and counts[255, 0, 0] > 1000 and counts[0, 0, 255] > 3000
print(hashlib.sha256(image.tobytes()).hexdigest())
for name in sys.argv[1:]:
    image.save(name)
