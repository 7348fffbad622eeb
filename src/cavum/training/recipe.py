"""The settings of a training run, from a TOML file."""

import tomllib
from dataclasses import field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    ValidationError,
)
from pydantic.dataclasses import dataclass

from cavum.errors import SettingsError
from cavum.segment.model import Model

Share = Annotated[float, Field(ge=0, le=1)]
Sides = tuple[PositiveInt, PositiveInt, PositiveInt] | tuple[()]
_STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)
_BUILT_IN = Path(__file__).with_name("recipes")
_FINE_TUNING_RATE = 0.2


@dataclass(frozen=True, config=_STRICT)
class Augmentation:
    """`move_share` of the patches are rotated, scaled and shifted; `scanner_share` get another kernel, noise or
    thickness; `intensity_share` are made brighter or darker.

    `shift` is a share of the patch, and `intensity` of the first window.
    """

    mirror: bool = False
    move_share: Share = 0.3
    rotation_degrees: float = 15
    scale: Annotated[float, Field(ge=0, lt=1)] = 0.15
    shift: Share = 0.0
    scanner_share: Share = 0.3
    thickest_slice_mm: PositiveFloat = 5.0
    intensity_share: Share = 0.0
    intensity: Share = 0.1


@dataclass(frozen=True, config=_STRICT)
class Corrections:
    """By case name. `relabel[case][old]` is the new value."""

    align_by_index: tuple[str, ...] = ()
    relabel: dict[str, tuple[int, ...]] = field(default_factory=dict)
    no_cavity: dict[Literal["maxillary", "ethmoid", "sphenoid"], tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True, config=_STRICT)
class Detector:
    """Mask R-CNN's settings. `pretrained` is a name on the Hugging Face hub, a folder, or empty for random weights."""

    backbone: Literal["resnet18", "resnet50", "resnet101"] = "resnet50"
    pretrained: str = ""
    anchors: Annotated[tuple[PositiveInt, ...], Field(min_length=5, max_length=5)] = (16, 32, 64, 128, 256)
    rois: Annotated[int, Field(ge=4)] = 256
    proposals: PositiveInt = 1000
    width: Annotated[int, Field(ge=8)] = 256
    least_score: Share = 0.5
    enhance: bool = True
    boxes_only: bool = False


@dataclass(frozen=True, config=_STRICT)
class Recipe:
    """An empty setting is taken from the data. Triples are along an axial grid's axes: z, y, x."""

    format_version: Literal[1]
    name: str
    anatomy: str = "the anatomy that the model was trained on"
    labels: tuple[str, ...] = ()
    merge_labels: bool = False
    grow_mm: NonNegativeFloat = 0.0
    locate: bool = False
    coarse_mm: NonNegativeFloat | Literal["auto"] = 0.0
    sinus_cavities: bool = False

    spacing_mm: tuple[PositiveFloat, PositiveFloat, PositiveFloat] | tuple[()] = ()
    size: Sides = ()
    patch: Sides = ()
    plane: Literal["volume", "axial", "coronal", "sagittal"] = "volume"
    windows_hu: tuple[tuple[float, float], ...] = ()

    network: Literal["compact", "unet", "residual-unet", "densenet", "mask-rcnn"] = "compact"
    channels: Annotated[tuple[PositiveInt, ...], Field(min_length=2)] = (24, 48, 64, 96)
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    cross_entropy: bool = True
    start_from: str = ""

    batch: Annotated[int, Field(ge=2)] = 2
    steps: PositiveInt = 3000
    epochs: NonNegativeInt = 0
    optimiser: Literal["muon", "adam", "sgd"] = "muon"
    learning_rate: PositiveFloat = 0.03
    weight_decay: Share = 0.02
    warm_up_steps: NonNegativeInt = 15
    decay_share: Share = 0.6
    frozen_share: Share = 0.2
    mixed_precision: bool = True
    foreground_share: Share = 0.6
    seed: NonNegativeInt = 0

    validation_share: Annotated[float, Field(ge=0, lt=1)] = 0.15
    validation_steps: NonNegativeInt = 0
    keep: Literal["last", "best-dice", "best-loss"] = "last"
    patience: NonNegativeInt = 0
    checkpoint_steps: PositiveInt = 100

    augmentation: Augmentation = Augmentation()
    detector: Detector = Detector()
    corrections: Corrections = Corrections()

    def __post_init__(self) -> None:
        compact, flat, detects = self.network == "compact", self.slice_axis is not None, self.network == "mask-rcnn"
        faults = {
            "sinus_cavities needs locate = true and NasalSeg's five labels": self.sinus_cavities
            and not (self.locate and len(self.labels) == 5),
            "locate needs the compact network, and neither size nor coarse_mm": self.locate
            and (not compact or self.size or self.coarse_mm not in (0, "auto")),
            'the compact network needs plane = "volume"': compact and flat,
            f"{self.network} works on slices: plane must be axial, coronal or sagittal": not flat
            and self.network in ("densenet", "mask-rcnn"),
            f"{self.network} needs five channels": self.network in ("unet", "densenet") and len(self.channels) != 5,
            "residual-unet needs at least three channels": self.network == "residual-unet" and len(self.channels) < 3,
            "size resizes the whole scan, so spacing_mm and coarse_mm cannot be set too": self.size
            and (self.spacing_mm or self.coarse_mm not in (0, "auto")),
            f"the sides of patch and size must be multiples of {list(self.stride)}": any(
                side % stride
                for sides in (self.patch, self.size)
                for side, stride in zip(sides, self.stride, strict=False)
            ),
            f"a patch is one {self.plane} slice thick": self.slice_axis is not None
            and self.patch
            and self.patch[self.slice_axis] != 1,
            "each of windows_hu is [low, high]": any(low >= high for low, high in self.windows_hu),
            "mask-rcnn takes one window": detects and len(self.windows_hu) > 1,
            'mask-rcnn has no validation loss; use keep = "best-dice"': detects and self.keep == "best-loss",
            'patience needs keep = "best-dice" or "best-loss"': self.patience and self.keep == "last",
            "merge_labels leaves one label, so labels can hold one name": self.merge_labels and len(self.labels) > 1,
            "grow_mm needs merge_labels = true": self.grow_mm and not self.merge_labels,
        }
        if found := [message for message, wrong in faults.items() if wrong]:
            raise ValueError("; ".join(found))

    @property
    def slice_axis(self) -> int | None:
        """The axis that a two-dimensional network does not look along."""
        return {"volume": None, "axial": 0, "coronal": 1, "sagittal": 2}[self.plane]

    @property
    def stride(self) -> tuple[int, ...]:
        """How much the network's coarsest level shrinks each axis."""
        if self.network == "compact":
            return tuple(side * 2 ** (len(self.channels) - 1) for side in (1, 2, 2))
        step = {"unet": 16, "residual-unet": 2 ** (len(self.channels) - 2)}.get(self.network, 32)
        return tuple(1 if axis == self.slice_axis else step for axis in range(3))


def recipe_names() -> list[str]:
    return sorted(file.stem for file in _BUILT_IN.glob("*.toml"))


def load_recipe(name: str | Path, /, **changes: object) -> Recipe:
    """A built-in recipe by name, with any additions (`sinus-unet-3d+flip`), or a TOML file.

    Changes that are not None replace its settings. A nested setting has a dotted key, such as `augmentation.mirror`.
    """
    return _changed(_read(str(name)), changes, f"The recipe {name}")


def recipe_of(model: Model) -> Recipe:
    """The recipe that a model was trained by, with what it took from the data."""
    return _changed(model.card.training.get("recipe", {}), {}, f"The recipe in {model.folder}")


def fine_tuning_recipe(source: str | Path, /, **changes: object) -> Recipe:
    """A model's own recipe, starting from its weights at a lower rate. Corrections were for its data, and go."""
    recipe = recipe_of(Model.load(source))
    settings = TypeAdapter(Recipe).dump_python(recipe) | {
        "start_from": str(source),
        "learning_rate": recipe.learning_rate * _FINE_TUNING_RATE,
        "corrections": {},
        "validation_share": recipe.validation_share or Recipe.validation_share,
    }
    return _changed(settings, changes, f"The recipe of {source}")


def _read(name: str, extending: tuple[Path, ...] = ()) -> dict[str, Any]:
    """The settings of a file, over those of the recipe that it `extends`."""
    base, *additions = name.split("+")
    if base not in recipe_names():
        file, additions = (extending[-1].parent if extending else Path()) / name, []
    else:
        file = _BUILT_IN / f"{base}.toml"
    if not file.is_file():
        raise SettingsError(f"There is no recipe {name}. Name one of {', '.join(recipe_names())}, or a TOML file.")
    if file.resolve() in extending:
        raise SettingsError(f"The recipe {name} extends itself.")
    try:
        settings = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise SettingsError(f"The recipe {name} is not TOML in UTF-8: {error}.") from error
    if "extends" in settings:
        parent = _read(str(settings.pop("extends")), (*extending, file.resolve()))
        settings = _merged(parent | {"name": file.stem}, settings)
    known = {path.stem: path for path in sorted((_BUILT_IN / "additions").glob("*.toml"))}
    for addition in additions:
        if addition not in known:
            raise SettingsError(f"There is no addition +{addition}. There are {', '.join(known)}.")
        settings = _merged(settings, tomllib.loads(known[addition].read_text(encoding="utf-8")) | {"name": name})
    return settings


def _merged(settings: dict[str, Any], newer: dict[str, Any]) -> dict[str, Any]:
    merged = settings | ({"epochs": 0} if "steps" in newer else {})
    for key, value in newer.items():
        both_tables = isinstance(value, dict) and isinstance(settings.get(key), dict)
        merged[key] = _merged(settings[key], value) if both_tables else value
    return merged


def _changed(settings: dict[str, Any], changes: dict[str, object], what: str) -> Recipe:
    for key, value in changes.items():
        if value is not None:
            first, *inner = key.split(".")
            for part in reversed(inner):
                value = {part: value}
            settings = _merged(settings, {first: value})
    try:
        return TypeAdapter(Recipe).validate_python(settings)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, e['loc'])) or 'settings'}: {e['msg']}" for e in error.errors())
        raise SettingsError(f"{what} is wrong. {problems}.") from error
