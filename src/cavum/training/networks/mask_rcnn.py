"""Mask R-CNN (He and others, 2017) from torchvision, with its detections painted into the usual outputs."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn
from torchvision import models
from torchvision.models import detection
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.backbone_utils import BackboneWithFPN
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.mask_rcnn import MaskRCNNHeads, MaskRCNNPredictor

from cavum.segment.output import OUTSIDE
from cavum.training.networks.base import Network, flat, windowed
from cavum.training.networks.enhance import enhanced
from cavum.training.recipe import Recipe
from cavum.training.target import Target

_IMAGENET_MEAN, _IMAGENET_SD = 0.45, 0.226
_MOST_DETECTIONS = 20
_JOINED_PIXELS = 2
"""Pieces of a label that touch once they have grown by this much are one object."""


class MaskRCNN(Network):
    """With `boxes_only` it has no mask branch, and paints whole boxes."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.recipe, settings, classes = recipe, recipe.detector, len(recipe.labels) + 1
        width, resnet = settings.width, models.get_model(settings.backbone, zero_init_residual=True)
        levels = {f"layer{level + 1}": str(level) for level in range(4)}
        backbone = BackboneWithFPN(resnet, levels, [resnet.fc.in_features // n for n in (8, 4, 2, 1)], width)
        parts = {
            "rpn_anchor_generator": AnchorGenerator([(size,) for size in settings.anchors], [(0.5, 1, 2)] * 5),
            "rpn_pre_nms_top_n_train": 2 * settings.proposals,
            "rpn_post_nms_top_n_train": settings.proposals,
            "rpn_pre_nms_top_n_test": settings.proposals,
            "rpn_post_nms_top_n_test": settings.proposals,
            "box_head": TwoMLPHead(width * 7 * 7, 4 * width),
            "box_predictor": FastRCNNPredictor(4 * width, classes),
            "box_batch_size_per_image": settings.rois,
            "box_score_thresh": settings.least_score,
            "box_detections_per_img": _MOST_DETECTIONS,
        }
        if settings.boxes_only:
            model = detection.FasterRCNN(backbone, **parts)
        else:
            head, predictor = MaskRCNNHeads(width, [width] * 4, 1), MaskRCNNPredictor(width, width, classes)
            # As in Detectron2. With torchvision's start, the first masks are sure of themselves, and wrong.
            nn.init.normal_(predictor.mask_fcn_logits.weight, std=0.001)
            model = detection.MaskRCNN(backbone, mask_head=head, mask_predictor=predictor, **parts)
            predictor.register_forward_hook(_in_float32)
        self.backbone, self.rpn, self.roi_heads = model.backbone, model.rpn, model.roi_heads
        for part in (self.backbone, self.rpn.head, self.roi_heads.box_predictor):
            part.register_forward_hook(_in_float32)
        if settings.pretrained:
            for name, layer in self.backbone.body.named_modules():
                if isinstance(layer, nn.BatchNorm2d) or name in ("conv1", "layer1"):
                    layer.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        """As in Detectron2, a pretrained backbone keeps its first stage and its batch normalisation."""
        super().train(mode)
        if self.recipe.detector.pretrained:
            self.backbone.body.eval()
        return self

    def _detect(self, hu: Tensor, objects: list[dict[str, Tensor]] | None = None) -> tuple[list[Any], list[Tensor]]:
        """The detections of each slice or, given its objects, the losses."""
        grey = windowed(flat(hu, self.recipe.slice_axis), self.recipe.windows_hu)
        grey = ((enhanced(grey) if self.recipe.detector.enhance else grey) - _IMAGENET_MEAN) / _IMAGENET_SD
        images = ImageList(torch.cat([grey] * 3, dim=1), [(grey.shape[2], grey.shape[3])] * len(grey))
        features = self.backbone(images.tensors)
        proposals, proposal_losses = self.rpn(images, features, objects)
        detections, losses = self.roi_heads(features, proposals, images.image_sizes, objects)
        return detections, [*proposal_losses.values(), *losses.values()]

    def forward(self, hu: Tensor, position: Tensor) -> list[Tensor]:
        shape = flat(hu, self.recipe.slice_axis).shape[1:]
        with torch.autocast(hu.device.type, enabled=False):
            painted = [_painted(found, *shape) for found in self._detect(hu)[0]]
        return [torch.stack(parts).reshape(hu.shape) for parts in zip(*painted, strict=True)]

    def loss(self, hu: Tensor, position: Tensor, targets: Sequence[Sequence[Target]]) -> Tensor:
        objects = [
            {name: torch.from_numpy(array).to(hu.device) for name, array in objects_in(target.label.squeeze()).items()}
            for target in targets[0]
        ]
        return torch.stack(self._detect(hu, objects)[1]).sum()

    def evidence(self, hu: Tensor, position: Tensor, labels: Sequence[int]) -> list[Tensor]:
        found = self._detect(hu)[0][0]
        wanted = torch.isin(found["labels"], torch.tensor(labels, device=hu.device))
        return [found["scores"][wanted].logit(1e-7).sum()]

    def explained_layers(self) -> list[nn.Module]:
        return list(self.backbone.fpn.layer_blocks)


def objects_in(labels: np.ndarray) -> dict[str, np.ndarray]:
    """The boxes (left, top, right, bottom), labels and masks in one slice. There may be none."""
    boxes, values, masks = [], [], []
    for value in np.unique(labels[labels > 0]):
        groups, _ = ndimage.label(ndimage.maximum_filter(labels == value, 2 * _JOINED_PIXELS + 1))
        groups *= labels == value
        for number, (rows, columns) in enumerate(ndimage.find_objects(groups), start=1):
            boxes.append((columns.start, rows.start, columns.stop, rows.stop))
            values.append(value)
            masks.append(groups == number)
    return {
        "boxes": np.array(boxes, np.float32).reshape(-1, 4),
        "labels": np.array(values, np.int64),
        "masks": np.array(masks, np.uint8).reshape(-1, *labels.shape),
    }


def _painted(found: dict[str, Tensor], rows: int, columns: int) -> tuple[Tensor, Tensor]:
    """Per pixel, the highest logit of any detection's mask, and that detection's label."""
    boxes = found["boxes"]
    masks = found["masks"][:, 0] if "masks" in found else torch.ones_like(boxes[:, :1, None])
    cells = 28 if "masks" in found else 1
    down, across = _spread(boxes[:, 1], boxes[:, 3], rows, cells), _spread(boxes[:, 0], boxes[:, 2], columns, cells)
    chance = torch.cat([boxes.new_zeros(1, rows, columns), down @ masks @ across.transpose(1, 2)])
    best, index = chance.max(dim=0)
    labels = torch.cat([found["labels"].new_ones(1), found["labels"]])
    return best.logit(1e-5).clamp(OUTSIDE, -OUTSIDE), labels[index].int()


def _spread(start: Tensor, stop: Tensor, pixels: int, cells: int) -> Tensor:
    """(box, pixel, cell) weights that interpolate a mask's cells linearly over its box, and are 0 outside it."""
    centres = torch.arange(pixels, device=start.device) + 0.5
    place = ((centres - start[:, None]) / (stop - start)[:, None])[:, :, None]
    cell = (place * cells - 0.5).clamp(0, cells - 1)
    return (1 - (cell - torch.arange(cells, device=start.device)).abs()).clamp(min=0) * ((place >= 0) & (place < 1))


def _in_float32(layer: nn.Module, inputs: Any, output: Any) -> Any:
    """torchvision computes boxes in the type of these outputs, and 16 bits would round them by several pixels."""
    if isinstance(output, Tensor):
        return output.float()
    if isinstance(output, dict):
        return {name: part.float() for name, part in output.items()}
    return [_in_float32(layer, inputs, part) for part in output]
