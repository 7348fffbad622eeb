"""The views of a study: its report, figures, tables and `result.json`."""
