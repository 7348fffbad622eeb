"""The index page of a batch, and its thumbnails."""
