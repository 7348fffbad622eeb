"""How numbers are written, the same in every figure, table and sentence."""

import math

ABSENT = "\N{EN DASH}"


def number(value: float, decimals: int = 3) -> str:
    """Fixed decimals, unless they would hide the value or make it unreadably long."""
    if math.isnan(value):
        return ABSENT
    if math.isinf(value):
        return "\N{INFINITY}" if value > 0 else "-\N{INFINITY}"
    return f"{value:.2e}" if abs(value) >= 1e7 else f"{value:z.{decimals}f}"


def significant(value: float, digits: int = 3) -> str:
    if not math.isfinite(value) or value == 0:
        return number(value, 0)
    decimals = digits - 1 - math.floor(math.log10(abs(value)))
    return f"{value:.{digits - 1}e}" if decimals > digits + 3 else number(value, max(decimals, 0))


def p_value(p: float, prefix: bool = False) -> str:
    if p < 0.001:
        return "p < 0.001" if prefix else "<0.001"
    return ("p = " if prefix else "") + number(p)
