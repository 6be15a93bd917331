"""A callback for the Hugging Face Trainer: `Trainer(..., callbacks=[StatwireCallback("run.statwire")])`."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from ._trainer import Run
from .torch import watch

__all__ = ["StatwireCallback"]

# The key of the session in a checkpoint's `trainer_state.json`.
_SAVED = "statwire"
_SECRET_NAME = re.compile(r"(^|_)(token|secret|password|credentials?|auth|(api|access|private)_?key)s?($|_)", re.I)
# A token of the Hub, or the user and password in a URL.
_SECRET_TEXT = re.compile(r"hf_\w{20,}|(?<=://)[^/\s]+@")
# These have an entry for each class.
_LABELS = ("id2label", "label2id")


class StatwireCallback(TrainerCallback):
    """Records the Trainer's steps, logs, arguments and model's config, and watches its model.

    `watch` is `False` for no tensors, or the options of `statwire.torch.watch`. The others are those of `Recorder`.
    """

    def __init__(
        self, target: str | os.PathLike[str], *, watch: bool | Mapping[str, Any] = True, **options: Any
    ) -> None:
        self._run, self._watch = Run(target, options), watch

    def on_train_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **parts: Any
    ) -> None:
        saved: Any = state.stateful_callbacks
        session = saved.get(_SAVED, {}).get("attributes", {}).get("session_id") if state.global_step else None
        config: dict[str, Any] = getattr(getattr(parts["model"], "config", None), "to_dict", dict)()
        settings = _public(args.to_dict() | {"model": config})  # type: ignore[no-untyped-call]
        self._run.settings |= {name: it for name, it in settings.items() if name not in self._run.given}
        # Older Trainers fill it with the output folder.
        self._run.suggest_name(args.run_name if args.run_name != args.output_dir else None)
        # The closing `train_loss` is a mean, and the score only of a run too short to log any other.
        score = "loss" if state.global_step else None
        recorder = self._run.begin(args.process_index, type(parts["model"]).__name__, session, score)
        saved[_SAVED] = {"args": {}, "attributes": {"session_id": recorder.session_id}}
        if self._watch is not False:
            with recorder._guard("the model"):
                watch(parts["model"], parts["optimizer"], recorder, **({} if self._watch is True else self._watch))

    def on_step_begin(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        self._run.expect(state.global_step + 1)

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        if self._run.recorder:
            with self._run.recorder.step(state.global_step):
                pass

    def on_log(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **parts: Any) -> None:
        is_outside_training = self._run.recorder is None
        self._run.log(parts["logs"], state.global_step, args.process_index)
        # The Trainer does not say when an evaluation is its last.
        if is_outside_training:
            self._run.end(is_finished=False)

    def on_train_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        self._run.end(is_finished=True)


def _public(settings: Mapping[Any, Any]) -> dict[str, Any]:
    """Without secrets. A number is none, whatever its name, as in `eos_token_id`."""
    public: dict[str, Any] = {}
    for name, it in settings.items():
        if isinstance(it, int | float | None):
            public[name] = it
        elif not _SECRET_NAME.search(str(name)) and name not in _LABELS:
            public[name] = _public(it) if isinstance(it, Mapping) else _SECRET_TEXT.sub("", str(it))
    return public
