import numpy as np


def close(found, expected, tolerance=1e-6):
    """To `tolerance`, relative, so that tiny p values are checked too. R's null and "Inf" are NaN and infinity."""
    np.testing.assert_allclose(found, np.array(expected, dtype=float), rtol=tolerance, atol=0, equal_nan=True)


def near(found, expected, tolerance=1e-6):
    np.testing.assert_allclose(found, np.array(expected, dtype=float), rtol=0, atol=tolerance, equal_nan=True)


def same_finding(finding, expected):
    close([finding.statistic, finding.p], [expected["statistic"], expected["p"]])


def lasso_objective(path, x, y):
    eta = x @ path.coefficients.T + path.intercepts
    return (np.logaddexp(0, eta) - y[:, None] * eta).mean(axis=0) + path.lambdas * (
        abs(path.coefficients) @ x.std(axis=0)
    )
