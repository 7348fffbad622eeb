"""One module per command, holding a function of the same name. Nothing heavy is imported at the top."""
