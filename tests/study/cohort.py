"""A made-up cohort with clinical columns, CT signs and radiomics features that all carry some signal."""

import numpy as np
import pandas as pd

SIGNS = ["stranding", "wall", "width_mm"]
QUICK = {"cv_repeats": 1, "bootstraps": 100}


def cohort(n=200, features=24, seed=0, radiomics_signal=1.0, ct_signal=1.0):
    random = np.random.default_rng(seed)
    y = (random.random(n) < 0.4).astype(int)

    def shifted(effect):
        return random.normal(size=n) + effect * y

    table = {
        "case": [f"P{index:04}" for index in range(n)],
        "split": np.where(np.arange(n) % 10 < 7, "train", "test"),
        "pathology": np.where(y, "complicated", "uncomplicated"),
        "age": (45 + 14 * shifted(0.7)).round(),
        "temperature": (37.2 + 0.6 * shifted(0.7)).round(1),
        "crp": np.exp(2.5 + shifted(0.3)).round(2),
        "sex": random.choice(["female", "male"], n),
        "stranding": np.where(shifted(ct_signal) > 0.5, "yes", "no"),
        "wall": np.array(["normal", "thick", "defect"])[np.digitize(shifted(0.7 * ct_signal), [0.2, 1.2])],
        "width_mm": (10 + 2 * shifted(0.3 * ct_signal)).round(1),
    }
    for index in range(features):
        kind = ("shape", "firstorder", "glcm", "glrlm")[index % 4]
        values = shifted(0.7 * radiomics_signal * (index < 3))
        table[f"original_{kind}_Feature{index}"] = (10.0 ** (index % 5 - 1) * (5 + values)).round(7)
    return pd.DataFrame(table)


def with_second_reading(table, cases=40, noisy=("original_shape_Feature0",), seed=0):
    """The first cases are read again, closely, except in the `noisy` features."""
    random = np.random.default_rng(seed)
    again = table.head(cases).copy()
    for name in table.filter(like="original_"):
        again[name] += table[name].std() * (3 if name in noisy else 0.05) * random.normal(size=cases)
    return pd.concat([table.assign(reading="A"), again.assign(reading="B")], ignore_index=True)
