"""Agreeing with the other ranks on who records a model. It goes through their store, which waits for nobody."""

from __future__ import annotations

import sys
import zlib
from collections import Counter
from datetime import timedelta
from typing import Any

import torch

from .._launch import shared_store

# How long a rank waits to hear from rank 0, which is at most a few batches behind.
_PATIENCE = timedelta(seconds=60)
_KEPT_DECISIONS = 1000

_joined: Counter[int] = Counter()


def is_sharded(tensor: torch.Tensor) -> bool:
    module = sys.modules.get("torch.distributed.tensor")
    return module is not None and isinstance(tensor, module.DTensor)


def is_hidden_shard(tensor: torch.Tensor) -> bool:
    """FSDP 1 and DeepSpeed's stage 3 keep their shards in what looks like a whole tensor."""
    is_marked = any(hasattr(tensor, mark) for mark in ("_fsdp_flattened", "ds_id"))
    return is_marked and torch.distributed.is_initialized() and torch.distributed.get_world_size() > 1


class Ranks:
    """If every rank watches the same model, rank 0 records it, and the others help to gather its shards."""

    def __init__(self) -> None:
        self._store: Any = None
        self._all_watch: bool | None = None
        self._is_leader, self._repeats_leader, self._has_shards = True, False, False
        self._key, self._session, self._shape, self._batches = "", "", 0, 0
        self._has_met = False
        self._gathers: bool | None = None

    def join(self, params: list[tuple[str, torch.Tensor]], session: str) -> None:
        self._has_shards = any(is_sharded(param) for _, param in params)
        if (store := shared_store()) is None:
            return
        shape = zlib.crc32(repr([(name, tuple(param.shape)) for name, param in params]).encode())
        self._shape = shape
        _joined[shape] += 1
        self._store, self._key, self._session = store, f"statwire/{shape}/{_joined[shape]}", session
        self._is_leader = torch.distributed.get_rank() == 0
        if self._is_leader:
            store.set(f"{self._key}/session", session)
        store.add(f"{self._key}/ranks", 1)

    def leave(self) -> None:
        store, self._store = self._store, None
        if store is None or not torch.distributed.is_initialized():
            return
        if not self._has_met:
            # The ranks that did not watch must still agree with this one on the next key.
            _joined[self._shape] -= 1
            store.add(f"{self._key}/ranks", -1)
        elif self._has_shards:
            self._all_watch = False
            store.set(f"{self._key}/left", "1")
            if self._is_leader:
                store.set(f"{self._key}/{self._batches + (self._gathers is not None)}", "left")

    def agree(self, is_due: bool) -> None:
        """Called once a backward pass has ended, by when every rank that will watch has joined."""
        if self._gathers is not None:
            return
        self._gathers = is_due and self._all_watch is None
        if self._store is None:
            return
        if self._all_watch is None:
            self._all_watch = self._store.add(f"{self._key}/ranks", 0) == torch.distributed.get_world_size()
            self._has_met = self._all_watch
            if self._all_watch and not self._is_leader:
                self._repeats_leader = self._store.get(f"{self._key}/session").decode() == self._session
        self._gathers = False
        if self._all_watch and self._has_shards:
            self._all_watch = False  # It stays so if the store fails.
            decision = self._decide(is_due)
            self._all_watch, self._gathers = decision != "left", decision == "due"

    def _decide(self, is_due: bool) -> str:
        """The ranks may number their steps differently, so only rank 0 knows which are due."""
        key = f"{self._key}/{self._batches}"
        if not self._is_leader:
            self._store.wait([key], _PATIENCE)
            return str(self._store.get(key).decode())
        decision = "" if not is_due else "left" if self._store.check([f"{self._key}/left"]) else "due"
        self._store.set(key, decision)
        if self._batches >= _KEPT_DECISIONS:
            self._store.delete_key(f"{self._key}/{self._batches - _KEPT_DECISIONS}")
        return decision

    def batch_ended(self) -> None:
        self._batches, self._gathers = self._batches + 1, None

    @property
    def records(self) -> bool:
        return not self._repeats_leader

    @property
    def gathers(self) -> bool:
        """Whether all ranks gather the shards in this batch."""
        return self._has_shards and bool(self._gathers)

    @property
    def can_gather(self) -> bool:
        return self._all_watch is not False
