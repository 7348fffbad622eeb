"""Painting disease and scanner faults into a scan. Whatever is measured on such a scan is simulated."""
