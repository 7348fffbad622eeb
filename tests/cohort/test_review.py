from cavum.cohort.record import Record
from cavum.cohort.review import review
from cavum.cohort.task import Findings, Task
from cavum.report.cohort import index


def reviewed(**findings):
    return review((Task(name, name, None, []), Record(name, found)) for name, found in findings.items())


def test_a_doubt_that_most_cases_share_singles_none_out_and_an_outlier_does():
    usual = {f"p{n}": Findings(figures={"volume": 10 + n % 5}, doubts=["Cut off."]) for n in range(20)}
    entries, shared = reviewed(
        **usual,
        huge=Findings(figures={"volume": 90}),
        noisy=Findings(doubts=["Gap."], uncertainty=3),
        knee=Findings(status="unsuitable"),
        broken=Findings(status="failed"),
    )
    assert [entry.case for entry in entries] == ["broken", "knee", "noisy", "huge", *usual]
    assert shared == {"Cut off.": 20}
    assert entries[3].doubts == ("volume is far from the cohort's median of 12.0.",)
    assert entries[4].group == "plain"


def test_a_long_index_takes_several_pages(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "PER_PAGE", 2)
    entries, _ = reviewed(**{f"case{n}": Findings() for n in range(5)})
    index.write_index(tmp_path / "index.html", "toy", entries, {}, [])
    pages = [(tmp_path / f"index{ending}.html").read_text("utf-8") for ending in ("", "-2", "-3")]
    assert [page.count("<article") for page in pages] == [2, 2, 1]
    assert 'href="index-3.html"' in pages[0]
    assert ">case4<" in pages[2]
