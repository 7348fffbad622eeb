"""The Cholesky factor L of a weighted Gram matrix X'WX, kept up to date as columns of X come and go.

`columns` is X transposed, `active[:size]` lists the columns in use, and L is the lower triangle of
`factor[:size, :size]`. Both logistic solvers take their Newton steps with it.
"""

import numpy as np

from cavum.compiled import kernel

# A column that depends on the others gets this share of its norm as pivot, so that the factor always exists.
_SMALLEST_PIVOT = 1e-13


@kernel(fastmath=True)
def dot(a: np.ndarray, b: np.ndarray, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += a[i] * b[i]
    return total


@kernel(fastmath=True)
def add_multiple(target: np.ndarray, multiple: float, source: np.ndarray, length: int) -> None:
    for i in range(length):
        target[i] += multiple * source[i]


@kernel(fastmath=True)
def append(factor: np.ndarray, size: int, columns: np.ndarray, active: np.ndarray, weights: np.ndarray) -> None:
    """Add row `size` to the factor, for the column `active[size]`."""
    n = len(weights)
    new = columns[active[size]]
    weighted = np.empty(n)
    for i in range(n):
        weighted[i] = weights[i] * new[i]
    row = factor[size]
    for a in range(size):
        row[a] = (dot(weighted, columns[active[a]], n) - dot(factor[a], row, a)) / factor[a, a]
    norm = dot(weighted, new, n)
    row[size] = np.sqrt(max(norm - dot(row, row, size), _SMALLEST_PIVOT * norm, 1e-100))


@kernel(fastmath=True)
def remove(factor: np.ndarray, size: int, position: int) -> None:
    """Take out one row, and restore the triangle with Givens rotations."""
    for a in range(position, size - 1):
        for b in range(a + 2):
            factor[a, b] = factor[a + 1, b]
    for a in range(position, size - 1):
        length = np.sqrt(factor[a, a] ** 2 + factor[a, a + 1] ** 2)
        cosine, sine = factor[a, a] / length, factor[a, a + 1] / length
        for b in range(a, size - 1):
            left, right = factor[b, a], factor[b, a + 1]
            factor[b, a], factor[b, a + 1] = cosine * left + sine * right, cosine * right - sine * left


@kernel(fastmath=True)
def solve_forward(factor: np.ndarray, size: int, vector: np.ndarray, result: np.ndarray) -> None:
    """L result = vector."""
    for a in range(size):
        result[a] = (vector[a] - dot(factor[a], result, a)) / factor[a, a]


@kernel(fastmath=True)
def solve_backward(factor: np.ndarray, size: int, vector: np.ndarray) -> None:
    """Replace `vector` with the solution of L' solution = vector."""
    for a in range(size - 1, -1, -1):
        vector[a] /= factor[a, a]
        add_multiple(vector, -vector[a], factor[a], a)
