"""The settings of a training run, from a TOML file."""

import tomllib
from dataclasses import field
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, PositiveFloat, PositiveInt, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from cavum.errors import SettingsError

Share = Annotated[float, Field(ge=0, le=1)]
_STRICT = ConfigDict(extra="forbid")


@dataclass(frozen=True, config=_STRICT)
class Augmentation:
    """`move_share` of the patches are rotated and scaled; `scanner_share` get another kernel, noise or thickness."""

    mirror: bool = False
    move_share: Share = 0.3
    rotation_degrees: float = 15
    scale: Annotated[float, Field(ge=0, lt=1)] = 0.15
    scanner_share: Share = 0.3
    thickest_slice_mm: PositiveFloat = 5.0


@dataclass(frozen=True, config=_STRICT)
class Corrections:
    """By case name. `relabel[case][old]` is the new value."""

    align_by_index: tuple[str, ...] = ()
    relabel: dict[str, tuple[int, ...]] = field(default_factory=dict)
    no_cavity: dict[Literal["maxillary", "ethmoid", "sphenoid"], tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True, config=_STRICT)
class Recipe:
    """An empty setting is taken from the data. Triples are along an axial grid's axes: z, y, x."""

    format_version: Literal[1]
    name: str
    anatomy: str = "the anatomy that the model was trained on"
    labels: tuple[str, ...] = ()
    locate: bool = False
    sinus_cavities: bool = False
    spacing_mm: tuple[PositiveFloat, PositiveFloat, PositiveFloat] | tuple[()] = ()
    patch: tuple[PositiveInt, PositiveInt, PositiveInt] | tuple[()] = ()
    windows_hu: tuple[tuple[float, float], ...] = ()
    channels: Annotated[tuple[PositiveInt, ...], Field(min_length=2)] = (24, 48, 64, 96)
    batch: Annotated[int, Field(ge=2)] = 2
    steps: PositiveInt = 3000
    learning_rate: PositiveFloat = 0.03
    weight_decay: Share = 0.02
    foreground_share: Share = 0.6
    validation_share: Annotated[float, Field(ge=0, lt=1)] = 0.15
    seed: Annotated[int, Field(ge=0)] = 0
    augmentation: Augmentation = Augmentation()
    corrections: Corrections = Corrections()

    def __post_init__(self) -> None:
        if self.sinus_cavities and not (self.locate and len(self.labels) == 5):
            raise ValueError("sinus_cavities needs locate = true and NasalSeg's five labels")
        if any(side % stride for side, stride in zip(self.patch, self.stride, strict=False)):
            raise ValueError(f"the sides of patch must be multiples of {list(self.stride)}")
        if any(low >= high for low, high in self.windows_hu):
            raise ValueError("each of windows_hu is [low, high]")

    @property
    def stride(self) -> tuple[int, ...]:
        """How much the network's coarsest level shrinks each axis."""
        return tuple(side * 2 ** (len(self.channels) - 1) for side in (1, 2, 2))


def load_recipe(name: str | Path, **changes: object) -> Recipe:
    """A built-in recipe by name, or a TOML file. Changes that are not None replace its settings.

    A nested setting has a dotted key: `load_recipe("auto", **{"augmentation.mirror": True})`.
    """
    built_in = {file.name.removesuffix(".toml"): file for file in (resources.files(__package__) / "recipes").iterdir()}
    file = built_in.get(str(name), Path(name))
    if not file.is_file():
        raise SettingsError(f"There is no recipe {name}. Name one of {', '.join(sorted(built_in))}, or a TOML file.")
    try:
        settings = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        for key, value in changes.items():
            if value is not None:
                _change(settings, key, value)
        return TypeAdapter(Recipe).validate_python(settings)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, e['loc'])) or 'settings'}: {e['msg']}" for e in error.errors())
        raise SettingsError(f"The recipe {name} is wrong. {problems}.") from error
    except ValueError as error:
        raise SettingsError(f"The recipe {name} is not TOML in UTF-8: {error}.") from error


def _change(settings: dict[str, Any], key: str, value: object) -> None:
    *tables, last = key.split(".")
    for table in tables:
        settings = settings.setdefault(table, {})
        if not isinstance(settings, dict):
            raise SettingsError(f"There is no setting {key}: {table} has no parts.")
    settings[last] = value
