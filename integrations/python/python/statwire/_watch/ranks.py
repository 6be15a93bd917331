"""Agreeing with the other ranks on who records a model. It goes through their store, which waits for nobody."""

from __future__ import annotations

import sys
import uuid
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


def is_whole(tensor: torch.Tensor) -> bool:
    return not is_sharded(tensor) and not is_hidden_shard(tensor)


def agreed_period(session: str, own: int) -> int:
    """Rank 0's, if that has one."""
    if (store := shared_store()) is None:
        return own
    if torch.distributed.get_rank() == 0:
        store.set(f"statwire/{session}/period", str(own))
    return int(store.add(f"statwire/{session}/period", 0)) or own


class Ranks:
    """If every rank watches the same model, rank 0 records it, and the others help to gather its shards."""

    def __init__(self) -> None:
        self._store: Any = None
        self._rank, self._shape, self._key, self._session = 0, 0, "", ""
        self._has_shards = self._has_met = False
        # Where the decisions are, while all ranks gather. It is new in each launch, since a restart keeps the store.
        self._channel: str | None = None
        self._decisions = 0
        self.records = True
        # Whether all ranks gather the shards now.
        self.gathers = False
        # Whether they may yet decide to. The step of a closure begins before they can have met.
        self.prepares = False

    def join(self, params: list[tuple[str, torch.Tensor]], session: str) -> None:
        self._has_shards = any(is_sharded(param) for _, param in params)
        if (store := shared_store()) is None:
            return
        self._shape = zlib.crc32(repr([(name, tuple(param.shape)) for name, param in params]).encode())
        _joined[self._shape] += 1
        self._store, self._rank, self._session = store, torch.distributed.get_rank(), session
        self._key = f"statwire/{self._shape}/{_joined[self._shape]}"
        store.set(f"{self._key}/{self._rank}", f"{uuid.uuid4()} {session}")

    def leave(self) -> None:
        store, self._store = self._store, None
        if store is None or not torch.distributed.is_initialized():
            return
        if not self._has_met:
            # The ranks that did not watch must still agree with this one on the next key.
            _joined[self._shape] -= 1
            store.delete_key(f"{self._key}/{self._rank}")
        elif self._channel:
            store.set(f"{self._channel}/{self._decisions if self._rank == 0 else 'left'}", "left")

    def agree(self, is_due: bool, is_before_backward: bool) -> bool:
        """Called at the end of each backward pass and before each step. Gives whether this rank has work."""
        if self._store is None:
            self.gathers = self._has_shards and is_due
            return is_due
        self.prepares = self._has_shards and self._decisions == 0 and is_before_backward
        if self._decisions == 0 and is_before_backward:
            return is_due or self.prepares
        if self._decisions == 0:
            self._meet()
        # It stays without a channel if the store fails.
        channel, self._channel, self.gathers = self._channel, None, False
        self._decisions += 1
        if channel and (decision := self._decide(channel, self._decisions - 1, is_due)) != "left":
            self._channel, self.gathers = channel, decision == "due"
        return self.gathers or (self.records and is_due)

    def _meet(self) -> None:
        """By the end of the first backward pass, every rank that will watch has joined."""
        self._has_met = self._store.check([f"{self._key}/{it}" for it in range(torch.distributed.get_world_size())])
        if self._has_met:
            launch, session = self._store.get(f"{self._key}/0").decode().split(" ", 1)
            self.records = self._rank == 0 or session != self._session
            self._channel = f"statwire/{launch}" if self._has_shards else None

    def _decide(self, channel: str, number: int, is_due: bool) -> str:
        """The ranks may number their steps differently, so only rank 0 knows which are due."""
        if self._rank > 0:
            self._store.wait([f"{channel}/{number}"], _PATIENCE)
            return str(self._store.get(f"{channel}/{number}").decode())
        decision = "" if not is_due else "left" if self._store.check([f"{channel}/left"]) else "due"
        self._store.set(f"{channel}/{number}", decision)
        if number >= _KEPT_DECISIONS:
            self._store.delete_key(f"{channel}/{number - _KEPT_DECISIONS}")
        return decision
