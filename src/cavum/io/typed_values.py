"""A setting's value as a person types it. Imports nothing heavy."""

import tomllib


def typed_value(text: str) -> object:
    """Read as TOML. What is not, such as a bare word or a path, stays text."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
