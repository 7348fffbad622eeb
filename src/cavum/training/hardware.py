"""The device that trains, its precision, and the other processes of a run that torchrun started."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import distributed, nn

from cavum.errors import SettingsError


@dataclass(frozen=True)
class Worker:
    """One of `count` processes. The one of rank 0 leads: it alone writes."""

    device: torch.device
    rank: int = 0
    count: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    @property
    def has_bfloat16(self) -> bool:
        """In hardware. Where it is emulated, it is slower than 32 bits."""
        if self.device.type == "cuda":
            return torch.cuda.is_bf16_supported(including_emulation=False)
        return self.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()

    def shared(self, module: nn.Module) -> nn.Module:
        """The module, with gradients averaged over the processes."""
        return nn.parallel.DistributedDataParallel(module) if self.count > 1 else module

    def agreed(self, *values: float) -> list[float]:
        """The leader's values, so that all processes take the same decisions."""
        if self.count == 1:
            return list(values)
        tensor = torch.tensor(values, dtype=torch.float64, device=self.device)
        distributed.broadcast(tensor, 0)
        return tensor.tolist()

    def wait(self) -> None:
        if self.count > 1:
            distributed.barrier()


def choose_device(name: str | None) -> torch.device:
    """By default CUDA, else an Apple GPU, else the CPU."""
    present = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    kind, _, index = (name or next(kind for kind, count in present.items() if count)).partition(":")
    index = index or (os.environ.get("LOCAL_RANK", "0") if kind == "cuda" else "0")
    if not index.isdecimal() or int(index) >= present.get(kind, 0):
        found = [f"{kind}:{n}" if kind == "cuda" else kind for kind, count in present.items() for n in range(count)]
        raise SettingsError(f"There is no device {name or f'{kind}:{index}'}. This computer has {', '.join(found)}.")
    return torch.device(kind, int(index)) if kind == "cuda" else torch.device(kind)


@contextmanager
def working_on(name: str | None) -> Iterator[Worker]:
    device = choose_device(name)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield Worker(device)
        return
    # The others wait while the leader prepares the data, which can take hours.
    distributed.init_process_group(distributed.get_default_backend_for_device(device), timeout=timedelta(days=1))
    try:
        yield Worker(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
