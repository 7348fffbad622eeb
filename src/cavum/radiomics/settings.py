"""What to extract and how. PyRadiomics' parameter files are read as they are; nothing in them is passed over."""

import math
import reprlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Self

from cavum.errors import SettingsError
from cavum.radiomics import catalogue

FORMAT_VERSION = 1
MAX_LEVELS = 8192
CONVENTIONS = ("pyradiomics", "ibsi")
IMAGE_TYPES = ("Original", "Wavelet", "LoG", "Square", "SquareRoot", "Logarithm", "Exponential", "Gradient")
INTERPOLATORS = (
    *("sitkNearestNeighbor", "sitkLinear", "sitkBSpline", "sitkGaussian", "sitkLabelGaussian"),
    *(f"sitk{window}WindowedSinc" for window in ("Hamming", "Cosine", "Welch", "Lanczos", "Blackman")),
)
_NOT_BUILT = ("lbp", "voxelSetting", "kernelRadius", "maskedKernel", "initValue", "voxelBatch", "voxelBased")

Check = Callable[[Any], Any]
"""Gives the value to keep, or raises a ValueError that says what is expected."""


def _number(low: float = -1e30, high: float = 1e30, *, whole: bool = False, above: bool = False) -> Check:
    bounds = f" {'above' if above else 'from'} {low:g}" * (low > -1e30) + f" up to {high:g}" * (high < 1e30)

    def check(value: Any) -> float:
        if isinstance(value, Real) and not isinstance(value, bool):
            number = int(value) if isinstance(value, Integral) else float(value)
            if low <= number <= high and not (above and number == low) and not (whole and number % 1):
                return int(number) if whole else float(number)
        raise ValueError(f"a {'whole ' * whole}number{bounds}")

    return check


def _several(item: Check, fewest: int, most: int) -> Check:
    def check(value: Any) -> tuple[Any, ...]:
        if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
            raise ValueError("a list in square brackets")
        if not fewest <= len(items := tuple(value)) <= most:
            raise ValueError(f"a list of {fewest} to {most} numbers")
        try:
            return tuple(map(item, items))
        except ValueError as error:
            raise ValueError(f"a list in which each item is {error}") from None

    return check


def _one_of(*choices: str) -> Check:
    def check(value: Any) -> str:
        if value not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return value

    return check


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def _bound(value: Any) -> float:
    """An open end is stored as a number that JSON can hold."""
    return math.copysign(1e30, value) if value in (math.inf, -math.inf) else _number()(value)


def _sigma(value: Any) -> float:
    """Kept as typed, because 1 and 1.0 give different column names."""
    number = _POSITIVE(value)
    return int(value) if isinstance(value, Integral) else number


def _interpolator(value: Any) -> str:
    by_number = {**dict(enumerate(INTERPOLATORS, 1)), 23: "sitkBSpline"}  # SimpleITK's constants, old and new.
    return _one_of(*INTERPOLATORS)(by_number.get(value, value) if type(value) is int else value)


def _wavelet(value: Any) -> str:
    import pywt

    if value not in pywt.wavelist(kind="discrete"):
        raise ValueError("a discrete wavelet of PyWavelets, such as coif1, haar, db2, sym4 or bior1.3")
    return value


def _setting(key: str, check: Check, default: Any = None, *, per_image: bool = False) -> Any:
    return field(default=default, metadata={"key": key, "check": check, "per_image": per_image})


_POSITIVE = _number(0, above=True)


@dataclass(frozen=True)
class Settings:
    """Build them with `from_document` or `read_settings`, which check every value. docs/radiomics.md explains each.

    `image_types` maps each type to the settings that differ for it. `feature_classes` maps a class to its features,
    with none for its usual ones; if it is None, every class of the convention that applies is computed.
    """

    convention: str = _setting("convention", _one_of(*CONVENTIONS), "pyradiomics")
    label: int | None = _setting("label", _number(1, whole=True))
    label_channel: int = _setting("label_channel", _number(0, whole=True), 0)
    minimum_dimensions: int = _setting("minimumROIDimensions", _number(1, 3, whole=True), 2)
    minimum_size: int | None = _setting("minimumROISize", _number(1, whole=True))
    geometry_tolerance: float | None = _setting("geometryTolerance", _POSITIVE)
    correct_mask: bool = _setting("correctMask", _flag, True)
    additional_info: bool | None = _setting("additionalInfo", _flag)
    normalize: bool = _setting("normalize", _flag, False)
    normalize_scale: float = _setting("normalizeScale", _POSITIVE, 1.0)
    remove_outliers: float | None = _setting("removeOutliers", _POSITIVE)
    spacing_mm: tuple[float, ...] | None = _setting("resampledPixelSpacing", _several(_number(0), 2, 3))
    interpolator: str = _setting("interpolator", _interpolator, "sitkBSpline")
    pad_distance: int = _setting("padDistance", _number(0, 10_000, whole=True), 5)
    pre_crop: bool = _setting("preCrop", _flag, False)
    resegment_range: tuple[float, ...] | None = _setting("resegmentRange", _several(_bound, 1, 2))
    resegment_mode: str = _setting("resegmentMode", _one_of("absolute", "relative", "sigma"), "absolute")
    resegment_sigma: float | None = _setting("resegmentSigma", _POSITIVE)
    resegment_shape: bool = _setting("resegmentShape", _flag, False)
    bin_width: float = _setting("binWidth", _POSITIVE, 25.0, per_image=True)
    bin_count: int | None = _setting("binCount", _number(1, MAX_LEVELS, whole=True), per_image=True)
    force_2d: bool = _setting("force2D", _flag, False, per_image=True)
    force_2d_axis: int = _setting("force2Ddimension", _number(0, 2, whole=True), 0, per_image=True)
    distances: tuple[int, ...] = _setting(
        "distances", _several(_number(1, 16, whole=True), 1, 16), (1,), per_image=True
    )
    weighting_norm: str | None = _setting(
        "weightingNorm", _one_of("manhattan", "euclidean", "infinity", "no_weighting"), per_image=True
    )
    symmetrical_glcm: bool = _setting("symmetricalGLCM", _flag, True, per_image=True)
    gldm_a: int = _setting("gldm_a", _number(0, whole=True), 0, per_image=True)
    voxel_array_shift: float = _setting("voxelArrayShift", _number(), 0.0, per_image=True)
    ivh_bin_width: float | None = _setting("ivhBinWidth", _POSITIVE, per_image=True)
    ivh_bin_count: int | None = _setting("ivhBinCount", _number(2, whole=True), per_image=True)
    sigmas_mm: tuple[float, ...] | None = _setting("sigma", _several(_sigma, 1, 64), per_image=True)
    wavelet: str = _setting("wavelet", _wavelet, "coif1", per_image=True)
    start_level: int = _setting("start_level", _number(0, 8, whole=True), 0, per_image=True)
    level: int = _setting("level", _number(1, 8, whole=True), 1, per_image=True)
    gradient_use_spacing: bool = _setting("gradientUseSpacing", _flag, True, per_image=True)

    image_types: Mapping[str, Mapping[str, Any]] = field(default_factory=lambda: {"Original": {}})
    feature_classes: Mapping[str, tuple[str, ...]] | None = None

    @classmethod
    def from_document(cls, document: Any) -> Self:
        """From a parameter file's content: the sections `setting`, `imageType` and `featureClass`."""
        sections = _section(document, "The file")
        for name in sections:
            if name in _FIELDS:
                raise SettingsError(f"'{name}' stands outside any section. Indent it under 'setting:'.")
            _require_known(name, ("setting", "imageType", "featureClass", "format_version"), "section")
        if sections.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
            raise SettingsError(f"The settings have format_version {sections['format_version']}. Update Cavum.")
        values = _checked(_section(sections.get("setting"), "'setting'"))
        if "imageType" in sections:
            values["image_types"] = _image_types(_section(sections["imageType"], "'imageType'"))
        if "featureClass" in sections:
            values["feature_classes"] = _feature_classes(_section(sections["featureClass"], "'featureClass'"))
        settings = cls(**values)
        settings._check_together()
        return settings

    def to_document(self) -> dict[str, Any]:
        """What `from_document` reads back. Every setting that has a value is stated, defaults included."""
        stated = {key: getattr(self, entry.name) for key, entry in _FIELDS.items()}
        keys = {entry.name: key for key, entry in _FIELDS.items()}
        document = {
            "format_version": FORMAT_VERSION,
            "setting": {key: value for key, value in stated.items() if value is not None},
            "imageType": {
                kind: {keys[name]: value for name, value in own.items()} for kind, own in self.image_types.items()
            },
        }
        return document | ({} if self.feature_classes is None else {"featureClass": dict(self.feature_classes)})

    def updated(self, **setting: Any) -> Self:
        """With some entries of the `setting` section replaced, under the names they have there."""
        settings = replace(self, **_checked(setting))
        settings._check_together()
        return settings

    @cached_property
    def by_image_type(self) -> dict[str, Self]:
        return {kind: replace(self, **own) if own else self for kind, own in self.image_types.items()}

    @cached_property
    def features(self) -> dict[str, tuple[str, ...]]:
        """The features of each class, in the order of the output."""
        usual = catalogue.CLASSES if self.convention == "ibsi" else catalogue.PYRADIOMICS_CLASSES
        classes = dict.fromkeys(usual, ()) if self.feature_classes is None else self.feature_classes
        return {name: listed or catalogue.default_features(name, self.convention) for name, listed in classes.items()}

    def wants(self, *classes: str) -> bool:
        return not self.features.keys().isdisjoint(classes)

    def _check_together(self) -> None:
        if not self.features or not (self.image_types or self.wants(*catalogue.SHAPE_CLASSES)):
            raise SettingsError("Nothing is enabled. List an entry under 'imageType' and under 'featureClass'.")
        if "LoG" in self.image_types and not self.by_image_type["LoG"].sigmas_mm:
            raise SettingsError("LoG has no sigma. Write, for example, LoG: {sigma: [1.0, 3.0]}.")
        if any(own.ivh_bin_width and own.ivh_bin_count for own in self.by_image_type.values()):
            raise SettingsError("ivhBinWidth and ivhBinCount are both set. Keep one.")
        if self.convention == "ibsi" and self.spacing_mm and self.interpolator not in INTERPOLATORS[:3]:
            raise SettingsError(f"The ibsi convention has no {self.interpolator}. Use {', '.join(INTERPOLATORS[:3])}.")


_FIELDS = {entry.metadata["key"]: entry for entry in fields(Settings) if entry.metadata}


def _section(content: Any, title: str) -> Mapping[str, Any]:
    if content is not None and not isinstance(content, Mapping):
        raise SettingsError(f"{title} must hold lines of the form 'name: value', not {reprlib.repr(content)}.")
    return content or {}


def _require_known(name: Any, known: Iterable[str], kind: str) -> None:
    if name in (known := list(known)):
        return
    if str(name).lower().startswith(tuple(prefix.lower() for prefix in _NOT_BUILT)):
        raise SettingsError(f"'{name}' is not built: Cavum has no local binary patterns or feature maps. Remove it.")
    lowered = {entry.lower(): entry for entry in known}
    near = get_close_matches(str(name).lower(), lowered, n=1)
    remedy = f"Did you mean '{lowered[near[0]]}'?" if near else f"The known ones are {', '.join(known)}."
    raise SettingsError(f"'{name}' is not a known {kind}. {remedy}")


def _checked(setting: Mapping[str, Any]) -> dict[str, Any]:
    """By field name. An empty entry means the default."""
    values = {}
    for key, value in setting.items():
        _require_known(key, _FIELDS, "setting")
        entry = _FIELDS[key]
        try:
            values[entry.name] = entry.default if value is None else entry.metadata["check"](value)
        except ValueError as error:
            raise SettingsError(f"{key} is {reprlib.repr(value)}, and must be {error}.") from None
    if setting.get("interpolator", True) is None and values.get("spacing_mm"):
        raise SettingsError("resampledPixelSpacing is set and interpolator is empty. Name one, or remove the spacing.")
    return values


def _image_types(section: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    types = {}
    for kind, content in section.items():
        _require_known(kind, IMAGE_TYPES, "image type")
        own = _section(content, f"'{kind}'")
        types[kind] = _checked(own)
        if misplaced := [key for key in own if not _FIELDS[key].metadata["per_image"]]:
            raise SettingsError(
                f"{misplaced[0]} applies to all image types, not to {kind} alone. Move it to 'setting'."
            )
    return types


def _feature_classes(section: Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
    for family, names in section.items():
        _require_known(family, catalogue.CLASSES, "feature class")
        if names and not isinstance(names, list | tuple):
            raise SettingsError(f"'{family}' must be empty or a list of features, not {reprlib.repr(names)}.")
        for name in names or ():
            _require_known(name, catalogue.known_features(family), f"feature of {family}")
    return {family: tuple(names or ()) for family, names in section.items()}
