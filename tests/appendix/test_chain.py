import json

import pytest

from cavum import api
from examples.appendix_chain import run_chain, simulate_patient
from tests.appendix.phantom import scan_of

pytest.importorskip("torch")


def test_the_documented_chain_runs_from_training_to_a_new_patients_risk(tmp_path):
    run_chain(tmp_path)
    result = json.loads((tmp_path / "new/result.json").read_bytes())
    assert (result["status"], result["simulated"], result["settings"]["method"]) == ("found", True, "model")
    assert result["width_mm"] == pytest.approx(simulate_patient(2001).anatomy.width_mm, abs=2)
    assert result["risk"]["region"] == "box"
    assert result["risk"]["probability"] > 0.5
    assert api.appendix(scan_of(), model=tmp_path / "model").status == "not_found"
