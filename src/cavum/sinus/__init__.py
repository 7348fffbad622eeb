"""The sinus job: from a head CT to the Lund-Mackay scorecard. Start at `assess`.

Positions in this package are in atlas space (see `segment/atlas.py`): millimetres of an average upright head, LPS, with
the origin in the middle of the nasal septum. They were read off the average head and the training scans.
"""
