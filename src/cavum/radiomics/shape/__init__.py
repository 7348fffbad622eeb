"""Features of the region's form, which do not look at the scan."""
