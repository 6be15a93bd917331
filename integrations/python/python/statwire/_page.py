"""Runs on one page of HTML."""

import html
from os import PathLike
from pathlib import Path

from . import _native
from ._problems import warn
from ._read import Iterations, Paths, Texts, listed, select


class Page:
    """One file of HTML, which needs no server. A notebook shows it inline."""

    def __init__(self, text: str) -> None:
        self.html = text

    def save(self, path: str | PathLike[str]) -> None:
        """Writes it to a file. It replaces an earlier page, but no other file."""
        path = Path(path)
        if path.is_file():
            with path.open("rb") as file:
                if not self.html.encode().startswith(file.read(len("<!doctype html>")).lower()):
                    raise FileExistsError(f"{path} exists, and is no page")
        path.write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and scripts apart from the notebook's.
        style = "width: 100%; height: 800px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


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
    text, problems = _native.Source(listed(paths), select(session, worker, (), name, iterations)).page(listed(tag))
    for problem in problems:
        warn(problem)
    return Page(text)
