"""Finds QR codes in pixels. It runs in the worker process."""

import io
from collections.abc import Iterator

import zxingcpp
from PIL import Image, ImageFile, ImageSequence, UnidentifiedImageError

from tellwhy.core.errors import Unreadable

MAX_MEGAPIXELS = 50
MAX_MEGAPIXELS_IN_ALL_FRAMES = 500
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF", "AVIF")
_QR_CODE = zxingcpp.barcode_formats_from_str("QRCode")
_LONGEST_SIDE = 2000
_ENLARGE_BELOW = 150
_STILL_MILLISECONDS = 500
_GREY = 128

Image.MAX_IMAGE_PIXELS = None  # The limit here is lower, and is checked before decoding.
ImageFile.LOAD_TRUNCATED_IMAGES = True  # A mail client shows as much as there is.


def codes_in_file(data: bytes) -> Iterator[str]:
    """The text of each code in an image file."""
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
    except UnidentifiedImageError as error:
        raise Unreadable("the image is damaged") from error
    image.draft("L", (_LONGEST_SIDE // 2, _LONGEST_SIDE // 2))
    megapixels, last = 0.0, getattr(image, "n_frames", 1) - 1
    for number, frame in enumerate(ImageSequence.Iterator(image)):
        size = frame.width * frame.height / 1e6
        megapixels += size
        if size > MAX_MEGAPIXELS or megapixels > MAX_MEGAPIXELS_IN_ALL_FRAMES:
            raise Unreadable(
                f"it passes the limit of {MAX_MEGAPIXELS} million pixels,"
                f" or {MAX_MEGAPIXELS_IN_ALL_FRAMES} million in all its frames"
            )
        frame.load()
        # A phone cannot scan a frame that flashes by, but an animation may stop at either end.
        is_still = frame.info.get("duration", _STILL_MILLISECONDS) >= _STILL_MILLISECONDS
        if is_still or number in (0, last):
            yield from codes_in(frame)


def codes_in(image: Image.Image) -> list[str]:
    grey = _flattened(image)
    if (longest := max(grey.size)) < _ENLARGE_BELOW:
        grey = grey.resize((grey.width * 3, grey.height * 3), Image.Resampling.NEAREST)
    elif longest > 2 * _LONGEST_SIDE and min(grey.size) > _LONGEST_SIDE:
        grey = grey.reduce(2)
    return [code.text for code in zxingcpp.read_barcodes(grey, _QR_CODE)]


def _flattened(image: Image.Image) -> Image.Image:
    """On grey, a black code and a white one both show through transparency."""
    if not image.has_transparency_data:
        return image.convert("L")
    if image.mode not in ("RGBA", "LA"):
        image = image.convert("RGBA")
    grey = Image.new("L", image.size, _GREY)
    grey.paste(image.convert("L"), mask=image.getchannel("A"))
    return grey
