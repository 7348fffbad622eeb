"""What the check before training looks for. `training/check.py` runs it."""
