"""Scans, masks and tables, in and out. Import from the modules: this file stays empty so that commands start fast."""
