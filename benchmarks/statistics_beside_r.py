"""The speed of the statistics beside R's, the time of a whole study, and the nested AUC of pure noise.

    python benchmarks/statistics_beside_r.py ../shared/data/statistics/lung_radiomics.csv [peer] [scale] [noise]

`peer` needs Rscript with glmnet and pROC (Debian: r-cran-glmnet, r-cran-proc). It compares CPU seconds on one thread.
`scale` times the command in a fresh process, on rows drawn from the table with noise added.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

USERS_ENVIRONMENT = dict(os.environ)
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402

from cavum import api  # noqa: E402
from cavum.io.tables import read_table  # noqa: E402
from cavum.io.tables_join import join  # noqa: E402
from cavum.stats.lasso import cross_validate_lasso  # noqa: E402
from cavum.study.dataset import build_dataset  # noqa: E402
from cavum.study.nested import cross_validate  # noqa: E402
from cavum.study.protocol import read_protocol  # noqa: E402
from cavum.study.roles import Roles  # noqa: E402

LASSO_ROWS = 230


def cpu_seconds(work: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def peer(path: Path) -> None:
    command = ["Rscript", Path(__file__).with_suffix(".R"), path, str(LASSO_ROWS)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    (r_lasso,), r_objective, (r_nested, r_auc) = (np.array(line.split(), float) for line in lines)

    table = pd.read_csv(path).head(LASSO_ROWS)
    x, y = table.iloc[:, 5:].to_numpy(), table.y.to_numpy(float)
    seconds, curve = cpu_seconds(lambda: cross_validate_lasso(x, y, np.arange(len(y)) % 10), 5)
    fit = curve.path
    eta = x @ fit.coefficients.T + fit.intercepts
    objective = (np.logaddexp(0, eta) - y[:, None] * eta).mean(axis=0) + fit.lambdas * (
        abs(fit.coefficients) @ x.std(0)
    )
    gap = objective - r_objective
    print(f"10-fold LASSO, {x.shape}: R {r_lasso:.3f} s, Cavum {seconds:.3f} s, {r_lasso / seconds:.1f}x")
    print(f"  Cavum's objective minus R's, over {len(gap)} lambdas: {gap.min():.1e} to {gap.max():.1e}")

    protocol = read_protocol(None, {"test_fraction": 0, "mrmr_features": 50, "lasso_max_features": None})
    cases = build_dataset(join(read_table(path), None, None), Roles("y"), protocol).cases
    seconds, nested = cpu_seconds(lambda: cross_validate(cases, protocol, threads=1), 1)
    print(f"Nested 5 x 10, {len(cases.y)} cases: R {r_nested:.1f} s, Cavum {seconds:.2f} s, {r_nested / seconds:.1f}x")
    print(f"  Mean AUC, each on folds of its own: R {r_auc:.3f}, Cavum {nested['radiomics'].auc:.3f}")


def scale(path: Path) -> None:
    table, random = pd.read_csv(path), np.random.default_rng(0)
    api.study(table, "y", settings={"cv_repeats": 1})  # Compiles, if this is the first use.
    with tempfile.TemporaryDirectory() as folder:
        for rows in (300, 3000):
            drawn = table.iloc[random.integers(len(table), size=rows)]
            features = (drawn.iloc[:, 5:] + 0.3 * random.normal(size=(rows, table.shape[1] - 5))).round(6)
            pd.concat([drawn.y, features], axis=1).to_csv(f"{folder}/table.csv", index=False)
            command = [sys.executable, "-m", "cavum", "study", "table.csv", "--outcome", "y", "-o", "out"]
            start, before = time.perf_counter(), sum(os.times()[2:4])
            subprocess.run(command, cwd=folder, env=USERS_ENVIRONMENT, capture_output=True, check=True)
            wall, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - before
            print(f"cavum study, {features.shape}: {wall:.1f} s, {cpu:.1f} CPU seconds")


def noise(_: Path) -> None:
    for protocol in ("default", "mucinous"):
        models = []
        for seed in range(20):
            random = np.random.default_rng(seed)
            columns = {f"original_glcm_F{j}": random.normal(size=80) for j in range(1000)}
            table = pd.DataFrame(columns | {"y": random.permutation(80) % 2})
            models.append(api.study(table, "y", protocol=protocol).models["radiomics"])
        nested, training = np.mean([(model.auc_cv, model.auc_train) for model in models], axis=0)
        print(f"20 noise tables of 80 x 1,000, {protocol}: mean nested AUC {nested:.3f}, training {training:.3f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peer, scale, noise)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments.table)
