import re
from dataclasses import replace

from cavum import api
from cavum.api._sinus import write_views
from tests.browser import browser_page  # noqa: F401


def test_the_demo_says_that_it_is_simulated(tmp_path):
    assert api.demo(tmp_path).findings.simulated
    assert "Simulated" in (tmp_path / "report.html").read_text("utf-8")


def test_the_report_works_offline_turns_in_3d_and_prints_on_one_page(browser_page, sample_result, tmp_path):  # noqa: F811
    markup = "<img src=x onerror=alert(1)>"
    findings = sample_result.findings
    findings = replace(
        findings, scan=findings.scan | {"series": markup}, warnings=(*findings.warnings, *["Long. " * 25] * 3)
    )
    write_views(replace(sample_result, findings=findings), tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 10e6

    page = browser_page
    page.set_default_timeout(120_000)
    page.context.set_offline(True)
    page.goto((tmp_path / "report.html").as_uri())
    page.wait_for_selector("#viewer[data-state=ready]")
    assert markup in page.inner_text("header")
    assert page.inner_text("#total").startswith(f"{findings.lund_mackay_total.min}\N{EN DASH}")
    assert page.inner_text("body").count("not a medical device") == 1

    view = page.locator("#viewer .surfaces")
    before, box = view.screenshot(), view.bounding_box()
    page.mouse.move(box["x"] + 200, box["y"] + 200)
    page.mouse.down()
    page.mouse.move(box["x"] + 300, box["y"] + 220, steps=2)
    page.mouse.up()
    assert view.screenshot() != before
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1


def test_meshes_of_an_earlier_patient_do_not_stay(sample_result, tmp_path):
    (tmp_path / "meshes").mkdir()
    (tmp_path / "meshes" / "frontal_left.stl").write_text("earlier")
    write_views(sample_result, tmp_path)
    assert not (tmp_path / "meshes" / "frontal_left.stl").exists()
