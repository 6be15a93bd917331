"""One rank of `test_ranks.py`, as torchrun starts it."""

import json
import os
import sys
import warnings
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard

import statwire


def norm(tensor):
    return (tensor.full_tensor() if hasattr(tensor, "full_tensor") else tensor).double().norm().item()


def train(folder, kind, all_watch):
    torch.manual_seed(0)
    model, rank, expected = nn.Sequential(nn.Linear(4, 7), nn.Tanh(), nn.Linear(7, 1)), dist.get_rank(), {}
    run = (
        fully_shard(model, mesh=init_device_mesh("cpu", (2,)))
        if kind == "fsdp"
        else nn.parallel.DistributedDataParallel(model)
    )
    optimizer, recorder = torch.optim.SGD(model.parameters(), lr=0.1), None
    torch.manual_seed(rank)
    if all_watch or rank == 0:
        recorder = statwire.Recorder(folder / f"{kind}-{all_watch}.statwire")
        statwire.torch.watch(model, optimizer, recorder)
    # Only rank 0 has the numbers, which start at 5.
    for step in range(5, 22):
        optimizer.zero_grad()
        for _ in range(2):
            (loss := run(torch.randn(5, 4)).square().mean()).backward()
        found = {f"{name} gradients": norm(it.grad) for name, it in model.named_parameters()}
        nn.utils.clip_grad_norm_(model.parameters(), 1e-3)
        optimizer.step()
        expected[step] = found | {f"{name} parameters": norm(it.detach()) for name, it in model.named_parameters()}
        if rank == 0:
            recorder.log({"loss": loss}, step=step)
    if recorder:
        recorder.close()
    if rank == 0:
        (folder / f"{kind}-{all_watch}.json").write_text(json.dumps(expected))


def leave():
    """Gloo's threads may abort the process if they free a tensor while Python shuts down."""
    dist.barrier()
    dist.destroy_process_group()
    os._exit(0)


if __name__ == "__main__":
    warnings.simplefilter("always", statwire.StatwireWarning)
    dist.init_process_group("gloo")
    for kind in ("ddp", "fsdp")[: 1 + (torch.__version__ >= "2.9")]:
        for all_watch in (True, False):
            train(Path(sys.argv[1]), kind, all_watch)
    leave()
