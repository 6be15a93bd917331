"""Record training statistics at almost no cost, and read runs as Arrow tables.

`statwire.torch` watches a PyTorch model, `statwire.transformers` and `statwire.lightning` record their trainers, and
`statwire.spark` is a Spark data source.
"""

import importlib
from types import ModuleType

from ._native import __version__
from ._page import Page, page
from ._problems import StatwireWarning
from ._read import Table, messages, read
from ._recorder import Recorder
from ._step import Step

__all__ = ["Page", "Recorder", "StatwireWarning", "Step", "Table", "__version__", "messages", "page", "read"]


def __getattr__(name: str) -> ModuleType:
    # These submodules load on first use, since their frameworks take seconds to import and may be missing.
    if name in ("torch", "transformers", "lightning", "spark"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
