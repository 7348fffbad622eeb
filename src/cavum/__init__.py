"""Cavum: from a CT scan to a segmentation, measurements, radiomics, a risk model and a report.

Start at `cavum.api`, which has one function per command.
"""

__version__ = "0.1.0"
