import numpy as np
import pytest

from cavum.io.rows import write_csv
from cavum.io.tables import read_table
from cavum.io.tables_join import join
from cavum.study.dataset import build_dataset
from cavum.study.protocol import read_protocol
from cavum.study.roles import Roles


@pytest.mark.parametrize(("measured", "labels"), [("opacification_pct", [None]), ("original_glcm_Contrast", [1, 2])])
def test_a_study_lists_the_cases_without_a_result_and_imputes_none(tmp_path, measured, labels):
    values = np.random.default_rng(0)
    rows = [
        {"case": f"p{n}", "label": label, "status": "ok", "ill": n % 2, measured: values.random()}
        for n in range(30)
        for label in labels
    ]
    rows += [{"case": status, "status": status, "ill": 1} for status in ("failed", "unsuitable")]
    write_csv(tmp_path / "results.csv", [row | {"diagnostics_software": "cavum"} for row in rows])
    roles = Roles("ill", label=labels[0] and str(labels[0]))
    dataset = build_dataset(join(read_table(tmp_path / "results.csv"), None, None), roles, read_protocol())
    assert list(dataset.rows.left_out.values()) == [["failed", "unsuitable"]]
    assert [column.name for column in dataset.columns] == [measured]
