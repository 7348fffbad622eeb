"""How each job is opened, and what the page shows of its result."""

from cavum.web.jobs import appendix, sinus

JOBS = {"sinus": sinus, "appendix": appendix}
"""Each module has `STAGE`, `LABELS`, `open_review`, `summary`, `page_data`, `overlay` and `surfaces`."""
