"""A sinus result, for the terminal."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from cavum.sinus.result import Findings, Region


def print_scorecard(findings: Findings, folder: Path) -> None:
    if findings.scan["series"]:
        typer.echo(findings.scan["series"])
    typer.echo(f"{'':22}{'Right':28}Left")
    for name in (name.removesuffix("_right") for name in findings.regions if name.endswith("_right")):
        right, left = (_cell(findings.regions[f"{name}_{side}"]) for side in ("right", "left"))
        typer.echo(f"{name.replace('_', ' ').capitalize():22}{right:28}{left}")
    total = findings.lund_mackay_total
    typer.echo(f"Lund-Mackay total: {total.min}{f' to {total.max}' if total.max > total.min else ''} of 24")
    for warning in findings.warnings:
        typer.echo(f"Warning: {warning}", err=True)
    typer.echo(f"Report: {folder / 'report.html'}")


def _cell(region: Region) -> str:
    score = "?" if region.lund_mackay is None else region.lund_mackay
    share = "" if region.opacification_pct is None else f"{region.opacification_pct:.1f}% "
    return f"{score}  {share}{'' if region.status == 'measured' else region.status.replace('_', ' ')}".rstrip()
