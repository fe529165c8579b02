"""What a process of `--jobs` runs."""

import os
import pickle
import threading
import traceback
from collections import deque
from queue import SimpleQueue
from typing import BinaryIO

import cloudpickle

from tellwhy.cluster.packing import FUNCTIONS_KEPT, Packed

_Request = tuple[Packed | int, bytes]
"""A new function or the place of a kept one, and the items."""


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    """Answer requests until the caller lets go, or is killed."""
    waiting: SimpleQueue[_Request] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()
    functions: deque[Packed] = deque(maxlen=FUNCTIONS_KEPT)
    while True:
        function, items = waiting.get()
        if isinstance(function, Packed):
            functions.append(function)
        else:
            function = functions[function]
        answer: bytes | Exception
        try:
            answer = function.call(items)
        except Exception as error:
            error.add_note(f"In a worker:\n{''.join(traceback.format_tb(error.__traceback__))}")
            answer = error
        try:
            cloudpickle.dump(answer, replies)
            replies.flush()
        except OSError:
            os._exit(0)


def _listen(requests: BinaryIO, waiting: SimpleQueue[_Request]) -> None:
    """In a thread of its own, so that the end of the pipe stops even a long call at once."""
    try:
        while True:
            waiting.put(pickle.load(requests))
    finally:
        os._exit(0)
