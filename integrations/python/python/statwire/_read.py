"""Runs as tables and as messages."""

import json
from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Any, Literal, TypeAlias, TypedDict

from . import _native
from ._problems import warn

Paths: TypeAlias = str | PathLike[str] | Iterable[str | PathLike[str]]
Texts: TypeAlias = str | Iterable[str]
Iterations: TypeAlias = tuple[int | None, int | None] | None
TableName: TypeAlias = Literal["runs", "findings", "scalars", "tensors", "ops", "layers", "signals", "transfers"]

# These keys hold text. Under any other key, a string in `_NON_FINITE` stands for a float that JSON cannot express.
_TEXT_KEYS = {"session_id", "type_id", "worker_id", "name", "description", "software", "hardware", "model", "metadata"}
_NON_FINITE = ("NaN", "Infinity", "-Infinity")


class Selection(TypedDict):
    session: list[str]
    worker: list[str]
    kind: list[str]
    name: list[str]
    iterations: tuple[int, int] | None
    abandoned: bool | None


class Table:
    """A table that is read from its files, in batches, each time that a library such as pandas consumes it."""

    def __init__(self, source: _native.Source, name: str, tags: list[str]) -> None:
        self._name, self._files, self._native = name, len(source.files()), source.table(name, tags)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._native.stream()

    def __repr__(self) -> str:
        return f"<statwire.Table {self._name} of {self._files} file(s)>"


def read(
    paths: Paths,
    table: TableName = "scalars",
    *,
    session: Texts = (),
    worker: Texts = (),
    kind: Texts = (),
    name: Texts = (),
    tag: Texts = (),
    iterations: Iterations = None,
    abandoned: bool = False,
) -> Table:
    """One table of logs, folders of logs and DL4J stores, for pandas, polars, DuckDB or pyarrow.

    `name` chooses tensors and `tag` scalars, with the wildcards `*` and `?`. `iterations` includes both ends. With
    `abandoned`, the steps that a restart abandoned are kept too.

    A damaged file gives a `StatwireWarning`, and the table has everything that could be read. A file of another format
    raises `ValueError`, or gives a warning if it was found in a folder.
    """
    source = _native.Source(listed(paths), select(session, worker, kind, name, iterations, abandoned))
    result = Table(source, table, listed(tag))
    for problem in result._native.check():
        warn(problem)
    return result


def messages(
    paths: Paths,
    *,
    session: Texts = (),
    worker: Texts = (),
    kind: Texts = (),
    name: Texts = (),
    iterations: Iterations = None,
) -> Iterator[dict[str, Any]]:
    """Every message in its JSON form, but with NaN and the infinities as floats. The filters are those of `read`."""
    source = _native.Source(listed(paths), select(session, worker, kind, name, iterations, abandoned=None))

    def each() -> Iterator[dict[str, Any]]:
        while any(batch := source.next_messages()):
            lines, problems = batch
            for problem in problems:
                warn(problem)
            for line in lines:
                yield _with_floats(json.loads(line)) if 'NaN"' in line or 'Infinity"' in line else json.loads(line)

    return each()


def listed(items: Any) -> list[Any]:
    return [items] if isinstance(items, str | PathLike) else list(items)


def select(
    session: Texts = (),
    worker: Texts = (),
    kind: Texts = (),
    name: Texts = (),
    iterations: Iterations = None,
    abandoned: bool | None = False,
) -> Selection:
    first, last = iterations or (None, None)
    ends = (-(2**63) if first is None else first, 2**63 - 1 if last is None else last)
    return Selection(
        session=listed(session),
        worker=listed(worker),
        kind=listed(kind),
        name=listed(name),
        iterations=ends if iterations else None,
        abandoned=abandoned,
    )


def _with_floats(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: item if key in _TEXT_KEYS else _with_floats(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_floats(item) for item in value]
    return float(value) if value in _NON_FINITE else value
