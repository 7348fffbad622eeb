"""The repeatable option `--set key=value`."""

import tomllib
from collections.abc import Iterable
from typing import Annotated

import typer

from cavum.errors import SettingsError

SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Replaces a recipe's setting, such as augmentation.mirror=true."),
]


def parse_settings(pairs: Iterable[str] | None) -> dict[str, object]:
    """Values are TOML. What is not, such as a bare word or a path, is text."""
    settings: dict[str, object] = {}
    for pair in pairs or ():
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not key or not equals:
            raise SettingsError(f"--set takes key=value, such as batch=4, and not {pair!r}.")
        try:
            settings[key] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            settings[key] = text
    return settings
