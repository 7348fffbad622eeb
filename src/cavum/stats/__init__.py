"""Statistics that agree with R's, and the fitted `model.json`. Import from the modules, so that commands start fast.

Throughout, `x` has a row per case, and `y` is 1 for the event and 0 otherwise.
"""
