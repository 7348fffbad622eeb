"""Views of results. They draw what a job computed and compute nothing themselves."""
