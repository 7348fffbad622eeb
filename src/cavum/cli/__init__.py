"""The `cavum` command: parse, call `cavum.api`, print."""
