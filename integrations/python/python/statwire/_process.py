"""What becomes of open recorders when their process forks or ends."""

from __future__ import annotations

import atexit
import dis
import os
import sys
import threading
import traceback
from types import FrameType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._recorder import Recorder

# Each with the outermost frame of the program.
_open: dict[Recorder, FrameType | None] = {}


def opened(recorder: Recorder) -> None:
    frame = sys._current_frames().get(threading.main_thread().ident or 0)
    while frame and frame.f_back:
        frame = frame.f_back
    _open[recorder] = frame
    # A child of `multiprocessing` may end without running exit handlers, but it runs these.
    if (multiprocessing := sys.modules.get("multiprocessing")) and multiprocessing.parent_process():
        sys.modules["multiprocessing.util"].Finalize(None, _close_in_child, (recorder,), exitpriority=0)


def _close_in_child(recorder: Recorder) -> None:
    """Only the frames of `multiprocessing` know how the child's work has ended, and their names vary by version."""
    frames = (frame for frame, _ in traceback.walk_stack(None) if frame.f_code.co_name in ("_bootstrap", "_launch"))
    codes = (frame.f_locals.get("exitcode" if frame.f_code.co_name == "_bootstrap" else "code") for frame in frames)
    recorder._close_quietly(is_finished=next(codes, None) == 0)


def closed(recorder: Recorder) -> None:
    _open.pop(recorder, None)


def _has_returned(frame: FrameType | None) -> bool:
    """Python shows exit handlers no status, but the last instruction tells a return from an exit or an error."""
    return frame is not None and "RETURN" in dis.opname[frame.f_code.co_code[frame.f_lasti]]


@atexit.register
def _close_all() -> None:
    for recorder, frame in list(_open.items()):
        # An interactive session goes on after an error, and leaves it in `sys.last_value`.
        recorder._close_quietly(is_finished=_has_returned(frame) and not hasattr(sys, "last_value"))


def _after_fork() -> None:
    for recorder in _open:
        recorder._forked()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
