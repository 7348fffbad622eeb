"""Rendering a self-contained HTML page. Every value is escaped, so a user's text stays text."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from cavum import __version__


@cache
def _environment() -> Environment:
    here = Path(__file__).parent
    environment = Environment(
        loader=FileSystemLoader([here / "templates", *sorted(here.glob("*/templates"))]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["cavum_version"] = __version__
    return environment


def render(template_name: str, **values: object) -> str:
    """Fill a template from `report/templates` or `report/*/templates`. They share one space of names."""
    return _environment().get_template(template_name).render(**values)
