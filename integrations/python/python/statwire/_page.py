"""Runs on one page of HTML."""

import html
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from . import _native
from ._problems import warn
from ._read import Iterations, Paths, Texts, listed, select


class Page:
    """One file of HTML, which needs no server. A notebook shows it inline."""

    def __init__(self, text: str, inputs: Sequence[Path] = ()) -> None:
        self.html = text
        self._inputs = [path.absolute() for path in inputs]

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Writes it to a file, which appears only once it is complete.

        It replaces an earlier page. It replaces another file only with `force`, and never one of its own inputs.
        """
        path = Path(path)
        if path.is_file():
            if any(other.exists() and path.samefile(other) for other in self._inputs):
                raise FileExistsError(f"{path} is the input too")
            if not force and not _is_page(path):
                raise FileExistsError(f"{path} exists, and is no page; force=True replaces it")
        elif path.exists():
            # A device or a pipe is written to, and not replaced.
            path.write_text(self.html, encoding="utf-8")
            return
        _native.save(path, self.html)

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and scripts apart from the notebook's.
        style = "width: 100%; height: 800px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


def _is_page(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(1 << 16)
    return head.startswith(b"<!doctype html>") and b"statwire</title>" in head


def page(
    paths: Paths,
    *,
    session: Texts = (),
    worker: Texts = (),
    name: Texts = (),
    tag: Texts = (),
    iterations: Iterations = None,
) -> Page:
    """The findings, charts and settings of runs. The filters are those of `read`."""
    source = _native.Source(listed(paths), select(session, worker, (), name, iterations))
    text, problems = source.page(listed(tag))
    for problem in problems:
        warn(problem)
    return Page(text, source.files())
