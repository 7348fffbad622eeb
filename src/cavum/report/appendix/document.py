"""The appendix report as one self-contained page."""

import numpy as np

from cavum.appendix.result import AppendixResult
from cavum.appendix.signs import TITLES
from cavum.report.appendix import palette, pictures
from cavum.report.appendix.profile_chart import profile_chart
from cavum.report.page import render


def appendix_report(result: AppendixResult) -> str:
    if not (result.images and result.profile and result.box and result.width_uncertainty_mm):
        return render("appendix_frame.html", result=result)
    widest_mm = np.array(result.widest_point_mm)
    stills, view = pictures.shape(result.images, widest_mm)
    return render(
        "appendix.html",
        result=result,
        planes=pictures.planes(result.images, widest_mm, result.box),
        straightened=[pictures.reformat(reformat) for reformat in result.images.straightened],
        chart=profile_chart(result.profile, result.width_uncertainty_mm),
        stills=stills,
        view=view,
        titles=TITLES,
        colours={"wall": palette.WALL, "widest": palette.WIDEST, "fluid": palette.FLUID, "box": palette.BOX},
    )
