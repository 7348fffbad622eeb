"""The maximal correlation coefficient: the second largest singular value of p(i, j) / sqrt(px(i) py(j)).

The largest is 1, with known vectors. Lanczos' iteration, kept orthogonal to those, finds the next in some ten
products with the sparse matrix, where a dense solver would take time in the cube of the number of levels.
"""

import math

import numpy as np

from cavum.compiled import kernel

EPSILON = 2.0**-52
"""PyRadiomics adds this to denominators. It shows in the MCC when a large region has a few rare levels."""

_MOST_STEPS = 400
_SETTLED = 1e-11


@kernel
def maximal_correlation(
    starts: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    px: np.ndarray,
    py: np.ndarray,
    total: float,
    symmetric: bool,
) -> float:
    """`counts` are overwritten. An asymmetric matrix A is solved as the symmetric [[0, A], [A', 0]]."""
    size = len(px)
    shift, known = (0, 1) if symmetric else (size, 2)
    for i in range(size):
        for n in range(starts[i], starts[i + 1]):
            counts[np.uintp(n)] /= math.sqrt(px[i] * py[columns[np.uintp(n)]] + EPSILON * total * total)
    steps = min(size + shift, _MOST_STEPS)
    basis = np.empty((known + steps + 1, size + shift))
    for i in range(size):
        basis[known - 1, shift + i] = math.sqrt(py[i] / total)
        basis[0, i] = math.sqrt(px[i] / total)
        if not symmetric:
            basis[0, shift + i] = basis[1, i] = 0.0
    seed = 1
    for i in range(size + shift):
        seed = seed * 48271 % 2147483647
        basis[known, i] = seed / 2147483647 - 0.5 if basis[0, i] or basis[known - 1, i] else 0.0
    _orthonormalise(basis, known)

    diagonal, beside = np.empty(steps), np.zeros(steps + 1)
    top = bottom = -math.inf
    for step in range(steps):
        vector, product = basis[known + step], basis[known + step + 1]
        _multiply(starts, columns, counts, shift, vector, product)
        diagonal[step], beside[step + 1] = _orthonormalise(basis, known + step + 1)
        exhausted = beside[step + 1] < 1e-9 or step == steps - 1
        if exhausted or (step > 3 and step % 2):
            last_top, last_bottom = top, bottom
            top = _largest_eigenvalue(diagonal[: step + 1], beside, 1.0)
            bottom = _largest_eigenvalue(diagonal[: step + 1], beside, -1.0)
            allowed = _SETTLED + abs(top - bottom) / 100  # The smaller end need only be out of the race.
            if exhausted or (
                top - last_top < (_SETTLED if top >= bottom else allowed)
                and bottom - last_bottom < (allowed if top >= bottom else _SETTLED)
            ):
                break
    return min(max(top, bottom), 1.0)


@kernel(fastmath=True)
def _multiply(
    starts: np.ndarray, columns: np.ndarray, cells: np.ndarray, shift: int, vector: np.ndarray, product: np.ndarray
) -> None:
    """The product with the stored cells, moved `shift` columns to the right, plus their transpose."""
    for i in range(len(product)):
        product[i] = 0
    for i in range(len(starts) - 1):
        along, here = 0.0, vector[i]
        for n in range(starts[i], starts[i + 1]):
            j, cell = np.uintp(columns[np.uintp(n)] + shift), cells[np.uintp(n)]
            along += cell * vector[j]
            product[j] += cell * here
        product[i] += along


@kernel(fastmath=True)
def _orthonormalise(basis: np.ndarray, row: int) -> tuple[float, float]:
    """Take the earlier rows out of `row`, nearest first. Gives its share of the nearest and the length left."""
    vector = basis[row]
    nearest = 0.0
    for turn in range(row + 2):  # The two nearest hold nearly all of it, and come up again for what rounding left.
        other = basis[max(row - 1 - turn, 0) if turn < 2 else row + 1 - turn]
        share = 0.0
        for i in range(len(vector)):
            share += vector[i] * other[i]
        for i in range(len(vector)):
            vector[i] -= share * other[i]
        if not turn:
            nearest = share
    length = 0.0
    for i in range(len(vector)):
        length += vector[i] * vector[i]
    length = math.sqrt(length)
    scale = 1 / max(length, 1e-300)
    for i in range(len(vector)):
        vector[i] *= scale
    return nearest, length


@kernel
def _largest_eigenvalue(diagonal: np.ndarray, beside: np.ndarray, sign: float) -> float:
    """Of `sign` times a tridiagonal matrix whose eigenvalues are within 1 of 0. Laguerre's method, from above."""
    degree = len(diagonal)
    x = 1.001
    for _ in range(200):
        first = second = slope = bend = inverse = 0.0
        for k in range(degree):
            # The pivots of x - T multiply to the characteristic polynomial. Slope and bend are relative to a pivot.
            coupling = beside[k] ** 2 * inverse
            pivot = x - sign * diagonal[k] - coupling
            if pivot <= 0:
                return x
            inverse = 1 / pivot
            slope, bend = (1 + coupling * slope) * inverse, coupling * (bend - 2 * slope * slope) * inverse
            first += slope
            second += slope * slope - bend
        move = degree / (first + math.sqrt(max((degree - 1) * (degree * second - first * first), 0.0)))
        x -= move
        if move < 1e-13:
            break
    return x
