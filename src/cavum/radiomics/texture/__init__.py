"""Features of how grey levels are arranged. Definitions: Zwanenburg et al., the IBSI reference manual."""
