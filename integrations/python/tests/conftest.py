import os
from pathlib import Path

import polars as pl
import pytest
from browsing import browser, tab  # noqa: F401

import statwire


@pytest.fixture
def log(tmp_path):
    return tmp_path / "run.statwire"


@pytest.fixture
def table(log):
    return lambda table="scalars", **filters: pl.DataFrame(statwire.read(log, table, **filters))


@pytest.fixture
def mnist():
    if not (corpus := os.environ.get("STATWIRE_CORPUS")):
        pytest.skip("needs STATWIRE_CORPUS")
    return Path(corpus, "dl4j-stores/mnist-0.9.1.dl4j")
