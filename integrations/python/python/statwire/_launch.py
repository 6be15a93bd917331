"""The session that the ranks of one launch share."""

import os
import sys
import uuid
from collections import Counter
from pathlib import Path
from typing import Any

_recorders: Counter[str] = Counter()


def shared_store() -> Any:
    """The key-value store of PyTorch's process group, if that has several ranks."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized() and distributed.get_world_size() > 1:
        # The public `get_group_store` came with PyTorch 2.9.
        return distributed.distributed_c10d._get_default_store()
    return None


def shared_session(target: str) -> str | None:
    """The same on each rank for its first recorder of `target`, another for its second, and so on."""
    _recorders[target] += 1
    key = f"statwire/{target}/{_recorders[target]}"
    # torchrun makes a folder with a random name for each launch and machine: FOLDER/attempt_0/RANK/error.json.
    folders = Path(os.environ.get("TORCHELASTIC_ERROR_FILE", "")).parents
    if len(folders) > 3 and os.environ.get("LOCAL_WORLD_SIZE") == os.environ.get("WORLD_SIZE"):
        return str(uuid.uuid5(uuid.NAMESPACE_URL, f"{folders[2]}/{key}"))
    if (store := shared_store()) is not None:
        return str(store.compare_set(key, "", str(uuid.uuid4())).decode())
    return None
