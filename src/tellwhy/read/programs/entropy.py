"""How random a run of bytes looks: 0 bits a byte for one value repeated, 8 when encrypted.

Counting bytes is most of the cost of scanning a program. Pillow does it five times as fast as
NumPy, so the bytes are handed to it as a row of pixels.
"""

import numpy as np
from PIL import Image

_BANDS = 4
_LONG = 1 << 17


def entropy(piece: memoryview) -> float:
    """The Shannon entropy in bits per byte; 0 for an empty piece."""
    if len(piece) < _LONG:
        return abs(_row("L", piece).entropy()) if piece else 0.0
    # Four colour bands are counted side by side, which is worth the cost of adding them up.
    bands = np.fromiter(_row("RGBA", piece).histogram(), np.intp).reshape(_BANDS, 256)
    for value in piece[len(piece) - len(piece) % _BANDS :]:
        bands[0, value] += 1
    shares = bands.sum(axis=0) / len(piece)
    shares = shares[shares > 0]
    return abs(float(shares @ np.log2(shares)))


def _row(mode: str, piece: memoryview) -> Image.Image:
    return Image.frombuffer(mode, (len(piece) // len(mode), 1), piece, "raw", mode, 0, 1)  # type: ignore[arg-type]
