"""The colours of the appendix and its marks, in the report, the web app and other programs."""

WALL, WIDEST, FLUID, BOX = "#ffc233", "#ff4d6d", "#38d6ff", "#7fe08a"
