"""How the kernels are compiled. Importing this loads Numba."""

import os
from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

from numba import njit

from tellwhy.core.scanning import SCANNING

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def compiled(kernel: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile on the first call, and keep the machine code beside Python's own bytecode.

    A scan changes nothing on disk, so it keeps the code only where NUMBA_CACHE_DIR asks for that.
    """
    keep = "NUMBA_CACHE_DIR" in os.environ or not SCANNING.get()
    try:
        dispatcher = njit(kernel, nogil=True, error_model="numpy", cache=keep)
    except RuntimeError:  # Numba finds no place for it, as when the source is no file.
        dispatcher = njit(kernel, nogil=True, error_model="numpy")
    return cast(Callable[Arguments, Result], dispatcher)
