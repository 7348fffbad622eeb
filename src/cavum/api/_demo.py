from dataclasses import replace
from pathlib import Path

from cavum.api._sinus import sinus, write_views
from cavum.io.volumes import write_image
from cavum.sinus.result import SinusResult
from cavum.sinus.sample import sample_scan


def demo(output: str | Path | None = None) -> SinusResult:
    """The sinus job on the built-in sample, an average head with simulated disease. Also writes that scan."""
    result = sinus(sample_scan())
    result = replace(result, findings=replace(result.findings, simulated=True))
    if output is not None:
        write_image(result.scan, Path(output, "average-head.nii.gz"))
        write_views(result, Path(output))
    return result
