"""The networks of all recipes, behind the one interface in `base.py`."""

from cavum.training.cache import output_labels
from cavum.training.networks.base import Network
from cavum.training.recipe import Recipe


def build_network(recipe: Recipe) -> Network:
    """With random weights, for a recipe that has been planned. MONAI and torchvision load only if they are used."""
    if recipe.network == "compact":
        from cavum.training.networks.compact import CompactUNet

        counts = [len(names) for names in output_labels(recipe).values()]
        return CompactUNet(recipe.channels, recipe.windows_hu, counts)
    if recipe.network == "mask-rcnn":
        from cavum.training.networks.mask_rcnn import MaskRCNN

        return MaskRCNN(recipe)
    from cavum.training.networks.unets import UNet

    return UNet(recipe)
