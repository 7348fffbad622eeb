"""Comparing a mask with the truth."""
