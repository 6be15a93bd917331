"""Scores the findings on the catalogue. Without STATWIRE_FULL it takes the tuned half, with one seed."""

import os

import polars as pl
import pytest
from catalogue import held_out, tuned

import statwire

IS_FULL = bool(os.environ.get("STATWIRE_FULL"))
SEEDS = range(3 if IS_FULL else 1)
each_half = pytest.mark.parametrize("half", [tuned, held_out] if IS_FULL else [tuned], ids=lambda it: it.__name__)


def findings(folder, name, run, seed):
    run(log := folder / f"{name} {seed}.statwire", seed)
    return pl.DataFrame(statwire.read(log, "findings")).to_dicts()


def is_right(found, kind, words, *place):
    told = found["summary"] + found["advice"]
    return found["kind"] == kind and words in told and place in ((), (found["name"],))


def report(wrong, total):
    lines = [f"{key}: {[(it['kind'], it['name'], it['summary']) for it in found]}" for key, found in wrong.items()]
    print(text := "\n".join([f"{len(wrong)} of {total} are wrong", *lines]))
    return text


@each_half
def test_broken_runs_get_the_right_cause(half, tmp_path):
    wrong, total = {}, len(half.BROKEN) * len(SEEDS)
    for name, (run, *expected) in half.BROKEN.items():
        for seed in SEEDS:
            found = findings(tmp_path, name, run, seed)
            if not (found and is_right(found[0], *expected)):
                wrong[name, seed] = found
    text = report(wrong, total)
    assert len(wrong) <= (0 if half is tuned else 0.15 * total), text


@each_half
def test_healthy_runs_get_no_finding(half, tmp_path):
    runs = {(name, seed): findings(tmp_path, name, run, seed) for name, run in half.HEALTHY.items() for seed in SEEDS}
    text = report(wrong := {key: found for key, found in runs.items() if found}, len(runs))
    assert len(wrong) <= 0.02 * len(runs), text
