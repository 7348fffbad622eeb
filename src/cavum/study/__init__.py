"""A radiomics study: from a table to fitted, honestly evaluated models. `run.py` holds the order of the steps."""
