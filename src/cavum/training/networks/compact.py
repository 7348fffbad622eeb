"""Cavum's compact 3D U-Net.

Each 2 x 2 block of in-plane pixels is folded into channels, which quarters the work. Per output, the network says
for every voxel whether it is inside any label, and for every block which label that would be. The input rejoins the
last layers, so that borders still follow single voxels.
"""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from cavum.training.loss import fold, output_loss
from cavum.training.networks.base import Network, weighted_logits
from cavum.training.target import Target
from cavum.volume import PADDING_BELOW_HU


def _convolution(inputs: int, outputs: int, kernel: tuple[int, int, int] = (3, 3, 3), stride: int = 1) -> nn.Sequential:
    padding = tuple((size - 1) // 2 for size in kernel)
    return nn.Sequential(
        nn.Conv3d(inputs, outputs, kernel, stride, padding, bias=False), nn.BatchNorm3d(outputs), nn.ReLU(inplace=True)
    )


def _channels_first(x: Tensor) -> Tensor:
    return x.permute(0, 4, 1, 2, 3)


def _channels_last(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 4, 1)


def _unfold(blocks: Tensor) -> Tensor:
    batch, z, y, x, _ = blocks.shape
    return blocks.reshape(batch, z, y, x, 2, 2).transpose(3, 4).reshape(batch, z, 2 * y, 2 * x)


class CompactUNet(Network):
    def __init__(self, channels: Sequence[int], windows_hu: Sequence[Sequence[float]], labels: Sequence[int]) -> None:
        """`labels` is the number of labels of each output."""
        super().__init__()
        self.windows_hu, self.labels = windows_hu, labels
        folded, top, steps = 4 * len(windows_hu), channels[0], list(itertools.pairwise(channels))
        self.stem = _convolution(folded, top)
        self.position = nn.Sequential(nn.Linear(3, 32), nn.ReLU(), nn.Linear(32, channels[1]))
        self.down = nn.ModuleList(_convolution(fine, coarse, (2, 2, 2), stride=2) for fine, coarse in steps)
        self.encode = nn.ModuleList(_convolution(coarse, coarse) for _, coarse in steps)
        self.bottom = _convolution(channels[-1], channels[-1])
        self.up = nn.ModuleList(nn.ConvTranspose3d(coarse, fine, 2, 2, bias=False) for fine, coarse in steps)
        self.decode = nn.ModuleList(_convolution(fine, fine) for fine, _ in steps)
        self.last = _convolution(top + folded, top, (1, 3, 3))
        self.features = nn.Identity()  # Names what the head sees, for Grad-CAM.
        self.head = nn.Linear(top + folded, sum(4 + count for count in labels))

    def forward(self, hu: Tensor, position: Tensor) -> list[Tensor]:
        """Per output, the logit of "inside" as (batch, z, y, x), then logits of (batch, z, y/2, x/2, label)."""
        blocks = fold(hu)
        # Padding becomes 0 in every window: no tissue looks like that, and it is what convolutions see past an edge.
        in_view = (blocks > PADDING_BELOW_HU).to(hu.dtype)
        windows = [(blocks.clamp(low, high) - (low + high) / 2) * (4 / (high - low)) for low, high in self.windows_hu]
        source = _channels_first(torch.cat([window * in_view for window in windows], dim=-1))

        x, skips = self.stem(source), []
        for level, (down, encode) in enumerate(zip(self.down, self.encode, strict=True)):
            skips.append(x)
            x = down(x)
            if level == 0:
                x = x + _channels_first(self.position(position))
            x = x + encode(x)
        x = x + self.bottom(x)
        for up, decode, skip in reversed(list(zip(self.up, self.decode, skips, strict=True))):
            x = skip + up(x)
            x = x + decode(x)
        x = self.last(torch.cat([x, source], dim=1))
        logits = self.head(_channels_last(self.features(torch.cat([x, source], dim=1))))
        parts = logits.split([size for count in self.labels for size in (4, count)], dim=-1)
        return [part if index % 2 else _unfold(part) for index, part in enumerate(parts)]

    def loss(self, hu: Tensor, position: Tensor, targets: Sequence[Sequence[Target]]) -> Tensor:
        logits = [part.float() for part in self(hu, position)]
        return torch.stack([output_loss(*each) for each in zip(logits[::2], logits[1::2], targets, strict=False)]).sum()

    def evidence(self, hu: Tensor, position: Tensor, labels: Sequence[int]) -> list[Tensor]:
        """That voxels are inside any label, and that it is one of these and not another."""
        inside, naming, *_ = self(hu, position)
        wanted = torch.isin(torch.arange(naming.shape[-1]) + 1, torch.tensor(labels))
        if wanted.all():
            return [weighted_logits(inside)]
        inside = fold(inside)
        odds = naming[..., wanted].logsumexp(-1, keepdim=True) - naming[..., ~wanted].logsumexp(-1, keepdim=True)
        chance = (inside.sigmoid() * odds.sigmoid()).detach()
        return [(inside * chance).sum(), (odds * chance).sum()]

    def explained_layers(self) -> list[nn.Module]:
        return [self.features]
