"""Reading settings from YAML or JSON."""

import json
import os
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cavum.errors import InputError, SettingsError
from cavum.radiomics.settings import Settings

SettingsSource = Settings | Mapping[str, Any] | str | os.PathLike[str] | None
_MAX_BYTES = 1 << 20


def read_settings(source: SettingsSource = None) -> Settings:
    """From a parameter file, from its content as a mapping, or from the JSON text of `diagnostics_settings`."""
    if isinstance(source, Settings):
        return source
    if source is None or isinstance(source, Mapping):
        return Settings.from_document(source)
    is_text = isinstance(source, str) and source.lstrip().startswith("{") and source.rstrip().endswith("}")
    name = "The settings" if is_text else os.fspath(source)
    try:
        document = _parse(str(source) if is_text else _read(Path(source)))
        if document is None:
            raise SettingsError("It is empty. Write settings in it, or give no parameter file.")
        return Settings.from_document(document)
    except SettingsError as error:
        raise SettingsError(f"{name}: {error}") from None


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{path} is larger than 1 MB, so it is no parameter file. Check the path.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Give a YAML or JSON file, saved as UTF-8.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error


def _parse(text: str) -> Any:
    if text.lstrip().startswith("{") and text.lstrip("{ \t\r\n").startswith('"'):
        try:
            return json.loads(text, object_pairs_hook=_without_repeats)
        except (ValueError, RecursionError) as error:
            raise SettingsError(f"Not valid JSON: {error}. Correct that place.") from None
    import yaml

    class Loader(yaml.SafeLoader):
        def construct_mapping(self, node: Any, deep: bool = False) -> Any:
            _without_repeats([(str(key.value), None) for key, _ in node.value])
            return super().construct_mapping(node, deep)

    # PyRadiomics reads YAML 1.2, in which 1e-5 is a number. PyYAML reads 1.1, in which it is text.
    exponent = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$")
    Loader.add_implicit_resolver("tag:yaml.org,2002:float", exponent, list("-+.0123456789"))
    try:
        return yaml.load(text, Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise SettingsError(f"Not valid YAML: {' '.join(str(error).split())}. Correct that place.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if twice := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise SettingsError(f"'{twice[0]}' is given twice. Keep one.")
    return dict(pairs)
