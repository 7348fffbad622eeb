"""The settings of a study, read from a small YAML file. `protocols/default.yaml` explains each one."""

import os
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import yaml

from cavum.errors import SettingsError

FORMAT_VERSION = 1
_BUILT_IN = Path(__file__).parent / "protocols"
_RANGES = {
    "seed": (0, 2**32),
    "test_fraction": (0, 0.9),
    "prevalence": (1e-6, 1 - 1e-6),
    "icc_limit": (0, 1),
    "correlation_limit": (0.1, 1),
    "mrmr_features": (1, 10_000),
    "lasso_folds": (3, 100),
    "lasso_max_features": (1, 10_000),
    "screen_p": (1e-12, 1),
    "cv_folds": (2, 20),
    "cv_repeats": (1, 100),
    "bootstraps": (100, 20_000),
}


@dataclass(frozen=True)
class Protocol:
    name: str
    seed: int
    test_fraction: float
    balanced: bool
    prevalence: float | None
    feature_pattern: str
    icc_form: Literal["ICC1", "ICC2", "ICC3", "ICC1k", "ICC2k", "ICC3k"]
    icc_limit: float
    icc_filter: bool
    correlation_limit: float | None
    mrmr_features: int | None
    mrmr_relevance: Literal["pearson", "concordance"]
    lasso_folds: int
    lasso_rule: Literal["min", "1se"]
    lasso_measure: Literal["deviance", "auc"]
    lasso_max_features: int | None
    rad_score: Literal["linear", "probability"]
    ct_signs: Literal["pooled", "rival"]
    screen_p: float
    stepwise_from: Literal["full", "empty"]
    final_model: Literal["combined", "radiomics", "clinical", "ct"]
    cv_folds: int
    cv_repeats: int
    bootstraps: int
    normality: Literal["shapiro", "lilliefors", "ks"]
    t_test: Literal["welch", "student"]

    def to_yaml(self) -> str:
        return yaml.safe_dump({"format_version": FORMAT_VERSION, **asdict(self)}, sort_keys=False, allow_unicode=True)


def protocol_text(protocol: str | os.PathLike[str]) -> str:
    """The text of a built-in protocol, or of a file."""
    built_in = {path.stem: path for path in sorted(_BUILT_IN.glob("*.yaml"))}
    try:
        return built_in.get(str(protocol), Path(protocol)).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise SettingsError(f"{protocol} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise SettingsError(
            f"The protocol {protocol} cannot be read: {error.strerror}. Give a YAML file, or {', '.join(built_in)}."
        ) from error


def read_protocol(
    protocol: str | os.PathLike[str] | None = None, changes: Mapping[str, object] | None = None
) -> Protocol:
    """The defaults, then the protocol, then `changes`, whose values may be text as typed in a file."""
    settings = _read("default")
    if protocol is not None:
        settings |= {"name": Path(protocol).stem} | _read(protocol)
    changed = {key: _checked("The settings", key, value) for key, value in (changes or {}).items()}
    return Protocol(**settings | changed)


class _Loader(yaml.BaseLoader):
    """Keeps every value as text, so that each setting's own type decides how it is read."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            keys = [key.value for key, _ in node.value]
            raise yaml.YAMLError(f"'{max(keys, key=keys.count)}' is set twice")
        return mapping


def _read(protocol: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        stored = yaml.load(protocol_text(protocol), _Loader)
    except (yaml.YAMLError, RecursionError) as error:
        raise SettingsError(f"{protocol} is not valid YAML: {' '.join(str(error).split())}. Correct it.") from error
    if not isinstance(stored, dict):
        raise SettingsError(f"{protocol} holds no settings. Write one on each line, as in `lasso_rule: 1se`.")
    if (version := stored.pop("format_version", str(FORMAT_VERSION))) != str(FORMAT_VERSION):
        raise SettingsError(f"{protocol} has format_version {version}; this Cavum reads {FORMAT_VERSION}. Update it.")
    return {key: _checked(str(protocol), key, value) for key, value in stored.items()}


def _checked(source: str, key: str, value: object) -> Any:
    kinds = get_type_hints(Protocol)
    if key not in kinds:
        near = get_close_matches(key.lower(), kinds) or list(kinds)
        raise SettingsError(f"{source}: '{key}' is not a setting. Try {', '.join(near)}.")
    if isinstance(value, list | dict):
        raise SettingsError(f"{source}: {key} takes a single value. Write it in quotation marks if it is text.")
    kind, text = kinds[key], str(value).strip()
    if kind is str:
        try:
            re.compile(text if key == "feature_pattern" else "")
        except re.error as error:
            raise SettingsError(f"{source}: {key} is not a regular expression: {error}. Correct it.") from error
        return "" if text in ("null", "None") else text
    if kind is bool or get_origin(kind) is Literal:
        truths = {"true": True, "false": False, "yes": True, "no": False, "on": True, "off": False}
        choices = truths if kind is bool else {choice.lower(): choice for choice in get_args(kind)}
        if text.lower() not in choices:
            allowed = "true or false" if kind is bool else f"one of {', '.join(get_args(kind))}"
            raise SettingsError(f"{source}: {key} is '{text}'. It must be {allowed}.")
        return choices[text.lower()]
    optional = bool(get_args(kind))
    if optional and text.lower() in ("", "null", "none", "~"):
        return None
    number = get_args(kind)[0] if optional else kind
    low, high = _RANGES[key]
    try:
        if low <= number(text) <= high:
            return number(text)
    except ValueError:
        pass
    wanted = f"a {'whole ' if number is int else ''}number from {low:g} to {high:g}{', or null' if optional else ''}"
    raise SettingsError(f"{source}: {key} is '{text}'. It must be {wanted}.")
