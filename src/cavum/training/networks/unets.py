"""The papers' U-Nets, from MONAI's and torchvision's parts: plain, residual, and with a DenseNet as its encoder."""

from collections.abc import Sequence

from monai.networks import nets
from monai.networks.nets.flexible_unet import UNetDecoder
from torch import Tensor, nn
from torchvision.models import densenet121

from cavum.training.loss import sigmoid_loss
from cavum.training.networks.base import Network, flat, weighted_logits, windowed
from cavum.training.networks.lean_layers import use_lean_layers
from cavum.training.recipe import Recipe
from cavum.training.target import Target

_PRIOR_LOGIT = -3.0
"""Most voxels are background. A network that starts at one half spends its first epochs on learning only that."""


class UNet(Network):
    """One sigmoid per label, in two or three dimensions."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe
        sizes = 3 if recipe.slice_axis is None else 2, len(recipe.windows_hu), len(recipe.labels)
        channels = recipe.channels
        if recipe.network == "unet":
            self.body = nets.BasicUNet(*sizes, (*channels, channels[0]), "relu", "batch", dropout=recipe.dropout)
            self.explained = "upcat_1"
        elif recipe.network == "residual-unet":
            # The sinus paper's last two blocks keep their size.
            strides = [2] * (len(channels) - 2) + [1]
            self.body = nets.UNet(*sizes, channels, strides, num_res_units=2, norm="batch", dropout=recipe.dropout)
            use_lean_layers(self.body)
            self.explained = "model.1"
        else:
            self.body = _DenseUNet(*sizes[1:], channels, recipe.dropout)
            self.explained = "decoder.blocks.4"

    def _logits(self, hu: Tensor) -> Tensor:
        return self.body(windowed(flat(hu, self.recipe.slice_axis), self.recipe.windows_hu)) + _PRIOR_LOGIT

    def forward(self, hu: Tensor, position: Tensor) -> list[Tensor]:
        inside, index = self._logits(hu).max(dim=1)
        return [inside.reshape(hu.shape), index.int().reshape(hu.shape) + 1]

    def loss(self, hu: Tensor, position: Tensor, targets: Sequence[Sequence[Target]]) -> Tensor:
        return sigmoid_loss(self._logits(hu), targets[0], self.recipe.cross_entropy)

    def evidence(self, hu: Tensor, position: Tensor, labels: Sequence[int]) -> list[Tensor]:
        return [weighted_logits(self._logits(hu)[:, [label - 1 for label in labels]])]

    def explained_layers(self) -> list[nn.Module]:
        return [self.body.get_submodule(self.explained)]


class _DenseUNet(nn.Module):
    """DenseNet-121 (Huang and others, 2017). `channels` are the decoder's, from the finest level."""

    _SKIPS = ("relu0", "denseblock1", "denseblock2", "denseblock3", "norm5")

    def __init__(self, inputs: int, outputs: int, channels: Sequence[int], dropout: float) -> None:
        super().__init__()
        self.encoder = densenet121().features
        self.encoder.conv0 = nn.Conv2d(inputs, 64, 7, 2, 3, bias=False)
        self.decoder = UNetDecoder(
            spatial_dims=2,
            encoder_channels=(inputs, 64, 256, 512, 1024, 1024),
            decoder_channels=channels[::-1],
            act="relu",
            norm="batch",
            dropout=dropout,
            bias=False,
            upsample="nontrainable",
            pre_conv=None,
            interp_mode="nearest",
            align_corners=None,
            is_pad=False,
        )
        self.head = nn.Conv2d(channels[0], outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        for name, layer in self.encoder.named_children():
            x = layer(x)
            if name in self._SKIPS:
                skips.append(x)
        return self.head(self.decoder(skips))
