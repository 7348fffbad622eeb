"""The model may change, so each test compares with the automatic result and asserts none of its figures."""

import json
from dataclasses import replace

import numpy as np
import pytest

from cavum import api
from cavum.api.review.edits import Edits
from cavum.api.review.sinus import SinusReview
from cavum.errors import SettingsError
from cavum.io.masks import read_mask
from cavum.sinus.change import Earlier
from cavum.sinus.correction import with_scores
from cavum.sinus.lund_mackay import Range
from cavum.sinus.regions import CAVITIES
from cavum.sinus.result import Overruled, Region
from cavum.sinus.sample import sample_scan
from cavum.volume import Grid
from cavum.volume.brush import Stroke
from cavum.volume.resample import resample_scan
from tests.appendix.phantom import turned
from tests.web.client import points_in


@pytest.fixture(scope="module")
def review():
    """The sample, stored sagittally and mirrored."""
    return SinusReview(turned(sample_scan(), (2, 0, 1), (-1, -1, 1)))


def erasing(review, name, radius_mm):
    return Stroke(0, (review.automatic.findings.regions[name].centre_mm,), radius_mm)


def test_without_edits_the_result_is_the_commands(review):
    assert review.apply(Edits()).document == api.sinus(review.scan).findings.document()
    assert review.apply(Edits()).document["corrections"] is None


def test_erasing_in_one_sinus_takes_that_volume_from_it_alone(review):
    before = review.automatic.findings.regions
    findings = review.apply(Edits((erasing(review, "maxillary_left", 6),))).result.findings
    ball_ml = 4 / 3 * np.pi * 0.6**3
    assert list(findings.corrections.masks) == ["maxillary_left"]
    assert findings.corrections.masks["maxillary_left"].removed_ml == pytest.approx(ball_ml, rel=0.05)
    lost_ml = before["maxillary_left"].volume_ml - findings.regions["maxillary_left"].volume_ml
    assert lost_ml == pytest.approx(ball_ml, rel=0.08)
    assert all(findings.regions[name] == before[name] for name in CAVITIES.values() if name != "maxillary_left")
    assert review.apply(Edits()).result.findings.regions == before


def test_painting_soft_tissue_into_a_clear_sinus_makes_it_opacified(review):
    before = review.automatic.findings.regions["maxillary_left"]
    near = review.scan.crop(review.scan.grid.box_around(before.centre_mm, 30))
    tissue = points_in(near, np.abs(near.array) < 100)
    behind = tissue[np.linalg.norm(tissue - np.add(before.centre_mm, (18, 18, 0)), axis=1).argmin()]
    result = review.apply(Edits((Stroke(2, (tuple(behind),), 9, below_hu=300),))).result
    after, added_ml = (
        result.findings.regions["maxillary_left"],
        result.findings.corrections.masks["maxillary_left"].added_ml,
    )
    assert added_ml > 1
    assert after.volume_ml - before.volume_ml == pytest.approx(added_ml, rel=0.12)
    assert after.opacification_pct > before.opacification_pct + 3
    assert after.lund_mackay == 1
    assert "painted" not in str(result.findings.warnings)


@pytest.mark.parametrize(("label", "side"), [(1, "left"), (2, "right")])
def test_painting_one_sides_sinus_on_the_other_side_gets_a_warning(review, label, side):
    stroke = replace(erasing(review, f"maxillary_{side}", 4), label=label)
    assert f"was painted on the patient's {side}" in review.apply(Edits((stroke,))).result.findings.warnings[0]


def test_paint_beyond_the_block_that_was_measured_counts():
    sample = sample_scan()
    grid = Grid.build(np.add(sample.grid.shape, (0, 60, 0)), sample.grid.spacing_mm, sample.grid.origin_mm)
    review = SinusReview(replace(sample, array=np.pad(sample.array, [(0, 0), (0, 60), (0, 0)]), grid=grid))
    centre = grid.to_points([37, grid.shape[1] - 12, 64])
    assert review.automatic.cavities.grid.corners_mm[:, 1].max() < centre[1] - 6
    after = review.apply(Edits((Stroke(7, (tuple(centre),), 6),))).result.findings.regions["sphenoid_right"]
    before = review.automatic.findings.regions["sphenoid_right"]
    assert after.volume_ml - before.volume_ml == pytest.approx(4 / 3 * np.pi * 0.6**3, rel=0.08)


def test_an_erased_sinus_leaves_no_rim_on_thick_slices_and_has_no_score():
    sample = sample_scan()
    thick = Grid.build(np.divide(sample.grid.shape, (4, 1, 1)), (4, 0.75, 0.75), sample.grid.origin_mm)
    review = SinusReview(resample_scan(sample, thick))
    outline = review.automatic.sinuses
    result = review.apply(Edits(), replace(outline, array=outline.array * (outline.array != 2))).result
    assert result.findings.regions["maxillary_left"] == Region("indeterminate")
    assert result.findings.lund_mackay_total.max == review.automatic.findings.lund_mackay_total.max + 2


def test_the_files_hold_the_corrections_and_the_report_marks_them(review, tmp_path):
    reviewed = review.apply(Edits((erasing(review, "maxillary_right", 5),), scores={"sphenoid_left": 2}))
    review.write(reviewed.result, tmp_path)
    assert np.array_equal(read_mask(tmp_path / "sinuses.nii.gz", review.scan).array, reviewed.mask.array)
    stored = json.loads((tmp_path / "result.json").read_bytes())
    assert (
        stored["corrections"]["scores"]["sphenoid_left"]["reader"] == stored["regions"]["sphenoid_left"]["lund_mackay"]
    )
    assert Earlier.read(tmp_path / "result.json").regions["sphenoid_left"].lund_mackay == 2
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Score set by the reader:</b> left sphenoid 2" in page
    assert "Outline corrected by the reader:</b> right maxillary +0.00" in page
    assert "Automatic: check" not in page


@pytest.mark.parametrize(
    ("region", "score", "grade", "grades"),
    [
        (Region("measured", 9, lund_mackay=1, kennedy=3), 2, 5, Range(5, 5)),
        (Region("measured", 9, lund_mackay=1, kennedy=3), 1, 3, Range(3, 3)),
        (Region("measured", 9, lund_mackay=0, kennedy=0), 1, None, Range(0, 5)),
        (Region("cut_off", 9, lund_mackay=1, kennedy=2), 0, 0, Range(0, 0)),
        (Region("cut_off", 9, lund_mackay=1, kennedy=2), 1, 2, Range(0, 5)),
        (Region("absent", lund_mackay=0, kennedy=0), 1, None, Range(0, 5)),
        (Region("not_in_view"), 2, 5, Range(5, 5)),
    ],
)
def test_a_readers_score_counts_in_full_and_no_grade_contradicts_it(review, region, score, grade, grades):
    findings = with_scores(
        replace(review.automatic.findings, regions={"frontal_left": region}), {"frontal_left": score}
    )
    assert findings.regions["frontal_left"] == replace(region, lund_mackay=score, kennedy=grade)
    assert (findings.lund_mackay_total, findings.kennedy_total) == (Range(score, score), grades)
    assert findings.corrections.scores == {"frontal_left": Overruled(region.lund_mackay, score)}


@pytest.mark.parametrize("scores", [{"maxillary_left": 3}, {"ostiomeatal_complex_left": 1}, {"mastoid_left": 0}])
def test_an_impossible_score_is_refused(review, scores):
    with pytest.raises(SettingsError):
        review.apply(Edits(scores=scores))
