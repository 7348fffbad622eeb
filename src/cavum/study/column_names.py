"""What a column's name says about it."""

import re

_ID_WORDS = {"id", "uid", "mrn", "accession", "unnamed"}
_ID_NAMES = r"row|index|idx|no|nr|number|serial|seq|(patient|case|row|study|record)(no|nr|number|code|name|id)?"
_ID_ENDINGS = r"(id|no|nr|num|number|nummer|code|key|pseudonym)$"
_SPLIT_NAMES = r"(cv|k|inner|outer)?folds?\d*|split\d*|(is)?(train|test)(ing)?(set|test)?|partition|subset"
_LATER_NAMES = (
    r"(final|definitive|surgical|typeof)?"
    r"(management|treatment|therapy|therapie|diagnosis|diagnose|(histo)?pathology|histology|histologie|outcome)"
    r"(type|result|group)?"
    r"|(lengthof)?(hospital)?stay(days)?|los"
    r"|(postop|discharge).*"
)


def bookkeeping_by_name(name: str) -> str:
    """What the column is, if its name marks it as no measurement."""
    words = _words(name)
    if _ID_WORDS.intersection(words) or name == "#" or re.fullmatch(_ID_NAMES, "".join(words)):
        return "an id"
    if {"date", "datum", "dob"}.intersection(words):
        return "a date"
    return (
        "a split or folds" if {"fold", "split"} & set(words[:1]) or re.fullmatch(_SPLIT_NAMES, "".join(words)) else ""
    )


def may_be_an_id(name: str) -> bool:
    """Also true of `node_number`, so the values must decide."""
    return bookkeeping_by_name(name) == "an id" or bool(re.search(_ID_ENDINGS, "".join(_words(name))))


def is_known_only_later(name: str) -> bool:
    """The treatment, the final diagnosis and the course. `age_at_diagnosis` and `prior_therapy` are none of them."""
    return bool(re.fullmatch(_LATER_NAMES, "".join(_words(name))))


def _words(name: str) -> list[str]:
    return [word.casefold() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+", name)]
