"""Pictures, made fit for a model: upright, small, and with nothing but their pixels."""

from io import BytesIO
from math import sqrt

from PIL import Image, ImageOps

from memory.files.limits import MAX_PIXELS, BadFile
from memory.files.parsing.content import Content, Shown

#: Providers scale anything larger down themselves.
LONGEST_SIDE = 1_568
_MOST_PIXELS = 1_150_000
_PIXELS_A_TOKEN = 750
_LEAST_TOKENS = 100
_LARGEST_PNG_BYTES = 500_000


def read_picture(data: bytes) -> Content:
    too_large = f"This picture has over {MAX_PIXELS // 10**6} million pixels, which is the limit."
    try:
        picture = Image.open(BytesIO(data), formats=["PNG", "JPEG", "WEBP", "GIF"])
    except Image.DecompressionBombError:
        raise BadFile(too_large) from None
    if picture.width * picture.height > MAX_PIXELS:
        raise BadFile(too_large)
    upright = ImageOps.exif_transpose(picture)
    about = f"Picture, {upright.width} × {upright.height}"
    return Content(about, pictures=[for_a_model(upright, 1)])


def for_a_model(picture: Image.Image, page: int) -> Shown:
    if picture.mode.startswith("I"):
        picture = picture.point(lambda level: level / 256)
    picture = picture.convert("RGBA")
    shrink = min(1, sqrt(_MOST_PIXELS / (picture.width * picture.height)))
    side = min(LONGEST_SIDE, int(max(picture.size) * shrink))
    picture.thumbnail((side, side))
    # A new image has none of the old one's metadata, and transparency would otherwise turn black.
    plain = Image.new("RGB", picture.size, "white")
    plain.paste(picture, mask=picture)
    tokens = max(plain.width * plain.height // _PIXELS_A_TOKEN, _LEAST_TOKENS)
    # PNG keeps a screenshot's letters sharp.
    if len(lossless := _saved(plain, "PNG")) <= _LARGEST_PNG_BYTES:
        return Shown(page, "image/png", tokens, lossless)
    return Shown(page, "image/jpeg", tokens, _saved(plain, "JPEG"))


def _saved(picture: Image.Image, format: str) -> bytes:
    file = BytesIO()
    picture.save(file, format, quality=85)
    return file.getvalue()
