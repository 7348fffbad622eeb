"""The appendix report."""
