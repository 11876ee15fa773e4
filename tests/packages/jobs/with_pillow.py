import io
import zlib

from PIL import Image, ImageDraw, ImageFilter, ImageOps

image = Image.linear_gradient("L").convert("RGB")
draw = ImageDraw.Draw(image)
draw.ellipse((40, 40, 200, 160), fill=(200, 30, 30))
draw.text((10, 200), "Krait", fill="yellow")
pixels = image.load()
for at in range(256 * 24):
    pixels[at % 256, at // 256] = (at % 251, at % 13, 7)
assert image.getpixel((120, 100)) == (200, 30, 30)
changed = ImageOps.mirror(image).rotate(17).filter(ImageFilter.GaussianBlur(2)).resize((99, 77)).point(lambda v: v // 2)
for kind in "PNG", "JPEG", "GIF", "TIFF":
    saved = io.BytesIO()
    changed.save(saved, kind)
    loaded = Image.open(saved).convert("RGB")
    assert kind != "PNG" or loaded.tobytes() == changed.tobytes()
    print(kind, zlib.crc32(loaded.tobytes()))
