"""Which label of a mask, or of a model, is the appendix. Fat stranding never is."""

import re
from collections.abc import Mapping

from cavum.errors import SettingsError

_STRANDING = re.compile(r"strand|fat|peri.?app", re.IGNORECASE)
_APPENDIX = re.compile(r"app?[ae]ndi(x|ce\b|ks|citis)", re.IGNORECASE)
_NAMELESS = re.compile(r"((label|segment)[ _]?\d+)?", re.IGNORECASE)


def appendix_label(source: str, names: Mapping[int, str | None], wanted: str | None) -> int | None:
    """A key of `names`: the one wanted, the one named so, or of nameless ones the only one or 1. None if it is absent.

    A lone 2 is not taken, because that is the value of fat stranding in the public data sets.
    """
    titles = {value: name or "" for value, name in names.items()}
    listed = ", ".join(f"{value} {title}".strip() for value, title in titles.items()) or "none"
    if wanted is not None:
        matches = [value for value, title in titles.items() if wanted.casefold() in (str(value), title.casefold())]
        if len(matches) != 1 or _STRANDING.search(titles[matches[0]]):
            raise SettingsError(f"{source}: --label {wanted} is not the label of an appendix. The labels: {listed}.")
        return matches[0]
    titles = {value: title for value, title in titles.items() if not _STRANDING.search(title)}
    if not titles:
        return None
    named = [value for value, title in titles.items() if _APPENDIX.search(title)]
    if len(named) == 1:
        return named[0]
    nameless = all(_NAMELESS.fullmatch(title) for title in titles.values())
    if nameless and (titles.keys() == {1, 2} or (len(titles) == 1 and 2 not in titles)):
        return min(titles)
    raise SettingsError(f"{source} has the labels {listed}. Say with --label which one is the appendix, if any is.")
