"""What the reader of each format gives."""

import math
from typing import NamedTuple


class Indicator(NamedTuple):
    """One value of a feed. It is empty where the feed names something that cannot be used."""

    value: str
    valid_from: float = -math.inf
    valid_until: float = math.inf
