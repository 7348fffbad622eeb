"""The compiled solver of the logistic LASSO path: Newton's method on the active set.

Coordinate descent crawls when features are strongly correlated, as radiomics features are. With the signs of the
non-zero coefficients fixed, the problem is smooth, and a Newton step solves for all of them at once. The Cholesky
factor is carried from step to step and from lambda to lambda, and is rebuilt only when convergence slows. A solution
is accepted when the optimality (KKT) conditions hold for every feature.

Row 0 of `columns` is the intercept's. Gradients and `penalty` are sums over the cases, not means.
"""

from typing import NamedTuple

import numpy as np

from cavum.compiled import kernel
from cavum.stats.cholesky import add_multiple, append, dot, remove, solve_backward, solve_forward
from cavum.stats.likelihood import derivatives, deviance

TOLERANCE = 1e-8
"""The largest departure from the optimality conditions, per case, on the standardised scale."""
_MAX_STEPS = 2000
_SLOW = 0.2  # A step that leaves more than this share of the error calls for a fresh factor.


class _State(NamedTuple):
    columns: np.ndarray
    y: np.ndarray
    beta: np.ndarray
    sign: np.ndarray  # Of each active feature; 0 for the others and for the intercept.
    active: np.ndarray
    factor: np.ndarray
    factor_weights: np.ndarray  # The weights at which the factor was built.
    gradient: np.ndarray  # Of the penalised likelihood, in the order of `active`.
    direction: np.ndarray
    eta: np.ndarray
    residuals: np.ndarray
    weights: np.ndarray
    scores: np.ndarray  # Each column's product with the residuals, when last computed.


@kernel
def solve_path(columns: np.ndarray, y: np.ndarray, lambdas: np.ndarray, stop_early: bool, max_features: int) -> tuple:
    """Coefficients (a row per lambda reached, the intercept first), shares of deviance explained, and success."""
    width, n = columns.shape
    room = min(width, n + 2)
    state = _State(
        columns, y, np.zeros(width), np.zeros(width), np.zeros(room, np.int64), np.empty((room, room)),
        np.zeros(n), np.zeros(room), np.zeros(room), np.zeros(n), np.zeros(n), np.zeros(n), np.zeros(width),
    )  # fmt: skip
    events = dot(y, y, n)
    state.beta[0] = np.log(events / (n - events))
    add_multiple(state.eta, state.beta[0], columns[0], n)
    derivatives(state.eta, y, state.residuals, state.weights)
    null_deviance = deviance(state.eta, y)
    size = _rebuild(state)
    betas, explained = np.zeros((len(lambdas), width)), np.zeros(len(lambdas))
    for step in range(len(lambdas)):
        # The strong rule (Tibshirani et al. 2012) names the few features worth watching at this lambda.
        watch_above = n * (2.0 * lambdas[step] - lambdas[max(step - 1, 0)])
        size = _solve(state, size, n * lambdas[step], watch_above)
        if size < 0 or (step and size - 1 > max_features):
            return betas[:step], explained[:step], size >= 0
        add_multiple(betas[step], 1.0, state.beta, width)
        explained[step] = 1.0 - deviance(state.eta, y) / null_deviance
        if stop_early and step >= 4 and (explained[step] > 0.999 or explained[step] - explained[step - 1] < 1e-5):
            return betas[: step + 1], explained[: step + 1], True
    return betas, explained, True


@kernel
def _solve(state: _State, size: int, penalty: float, watch_above: float) -> int:
    """Move the state to the optimum at one lambda. Returns the size of the active set, or -1 on failure."""
    n = len(state.y)
    tolerance, last_error = n * TOLERANCE, np.inf
    for step in range(_MAX_STEPS):
        error = 0.0
        for a in range(size):
            j = state.active[a]
            state.gradient[a] = dot(state.columns[j], state.residuals, n) - penalty * state.sign[j]
            error = max(error, abs(state.gradient[a]))
        if error > max(_SLOW * last_error, tolerance):
            size, last_error = _rebuild(state), np.inf
            continue
        solve_forward(state.factor, size, state.gradient, state.direction)
        grown = size
        if error <= tolerance:
            grown = _admit(state, size, penalty, -1.0, size + 1)
            if grown == size:
                return size
        elif step % 2 == 1:
            grown = _admit(state, size, penalty, watch_above, len(state.active))
        before = state.beta.copy()
        kept = _newton_step(state, grown)
        last_error = error if kept == grown == size else np.inf
        size = kept if _descend(state, before, penalty) == 1.0 else _rebuild(state)
    return -1


@kernel
def _rebuild(state: _State) -> int:
    """Make the non-zero coefficients the active set, and factor the Hessian at the present weights."""
    for i in range(len(state.y)):
        state.factor_weights[i] = state.weights[i]
    size = 0
    for j in range(len(state.beta)):
        if size == len(state.active):  # Only a shortened step can leave so many; the next steps recover.
            add_multiple(state.eta, -state.beta[j], state.columns[j], len(state.y))
            state.beta[j] = 0.0
        state.sign[j] = np.sign(state.beta[j]) if j else 0.0
        if j == 0 or state.beta[j] != 0.0:
            state.active[size] = j
            append(state.factor, size, state.columns, state.active, state.factor_weights)
            size += 1
    if size == len(state.active):
        derivatives(state.eta, state.y, state.residuals, state.weights)
    return size


@kernel
def _admit(state: _State, size: int, penalty: float, watch_above: float, largest: int) -> int:
    """Activate watched features that violate the optimality conditions, the worst first. Returns the new size."""
    n = len(state.y)
    tolerance = n * TOLERANCE
    violators, count = np.empty(len(state.beta), np.int64), 0
    for j in range(1, len(state.beta)):
        if state.sign[j] != 0.0:
            state.scores[j] = penalty
        elif abs(state.scores[j]) > watch_above:
            state.scores[j] = dot(state.columns[j], state.residuals, n)
            if abs(state.scores[j]) > penalty + tolerance:
                violators[count] = j
                count += 1
    while count and size < min(largest, len(state.active)):
        worst = 0
        for v in range(count):
            if abs(state.scores[violators[v]]) > abs(state.scores[violators[worst]]) + 1e-3 * tolerance:
                worst = v
        j = violators[worst]
        count -= 1
        for v in range(worst, count):  # The order is kept, so that of two equal features the first is taken.
            violators[v] = violators[v + 1]
        sign = np.sign(state.scores[j])
        state.active[size] = j
        append(state.factor, size, state.columns, state.active, state.factor_weights)
        state.gradient[size] = state.scores[j] - penalty * sign
        # What remains of the violation once the active features have moved. Nothing remains for a duplicate.
        remaining = state.gradient[size] - dot(state.factor[size], state.direction, size)
        if sign * remaining > tolerance:
            state.direction[size] = remaining / state.factor[size, size]
            state.sign[j] = sign
            size += 1
    return size


@kernel
def _newton_step(state: _State, size: int) -> int:
    """Minimise the quadratic model, dropping each feature whose coefficient reaches zero. Returns the new size."""
    while True:
        solve_backward(state.factor, size, state.direction)
        length, blocking = 1.0, 0
        for a in range(1, size):
            j = state.active[a]
            if state.sign[j] * (state.beta[j] + length * state.direction[a]) < 0.0:
                length, blocking = -state.beta[j] / state.direction[a], a
        for a in range(size):
            state.beta[state.active[a]] += length * state.direction[a]
            state.gradient[a] *= 1.0 - length
        if not blocking:
            return size
        state.beta[state.active[blocking]] = state.sign[state.active[blocking]] = 0.0
        remove(state.factor, size, blocking)
        size -= 1
        for a in range(blocking, size):
            state.active[a], state.gradient[a] = state.active[a + 1], state.gradient[a + 1]
        solve_forward(state.factor, size, state.gradient, state.direction)


@kernel
def _descend(state: _State, before: np.ndarray, penalty: float) -> float:
    """Follow the coefficients' move with the log odds, halving it until the objective surely falls.

    Slopes decide, so no logarithm is needed: if no log odds moves by more than 1, the curvature along the move varies
    by at most a factor of e, and a final slope of up to half the initial descent still leaves a gain.
    Returns the share of the move that was taken.
    """
    n = len(state.y)
    move, penalty_slope, longest = np.zeros(n), 0.0, 0.0
    for j in range(len(before)):
        if state.beta[j] != before[j]:
            add_multiple(move, state.beta[j] - before[j], state.columns[j], n)
            penalty_slope += penalty * (abs(state.beta[j]) - abs(before[j])) if j else 0.0
    for i in range(n):
        longest = max(longest, abs(move[i]))
    descent = dot(move, state.residuals, n) - penalty_slope
    share = 1.0
    add_multiple(state.eta, 1.0, move, n)
    while True:
        derivatives(state.eta, state.y, state.residuals, state.weights)
        slope = penalty_slope - dot(move, state.residuals, n)
        if slope <= (0.5 * descent if share * longest <= 1.0 else 0.0) + 1e-14 * n or share < 1e-12:
            break
        share *= 0.5
        add_multiple(state.eta, -share, move, n)
    if share < 1.0:
        for j in range(len(before)):
            state.beta[j] = before[j] + share * (state.beta[j] - before[j])
    return share
