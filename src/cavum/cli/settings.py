"""The repeatable option `--set key=value`."""

from collections.abc import Iterable
from typing import Annotated

import typer

from cavum.errors import SettingsError
from cavum.io.typed_values import typed_value

SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Replaces a recipe's setting, such as augmentation.mirror=true."),
]


def parse_settings(pairs: Iterable[str] | None) -> dict[str, object]:
    settings: dict[str, object] = {}
    for pair in pairs or ():
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not key or not equals:
            raise SettingsError(f"--set takes key=value, such as batch=4, and not {pair!r}.")
        settings[key] = typed_value(text)
    return settings
