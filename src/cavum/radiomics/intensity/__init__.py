"""Features of the intensities themselves, wherever in the region they lie."""
