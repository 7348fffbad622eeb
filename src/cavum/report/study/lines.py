"""The colours and dashes that stand for the same thing in every figure of a study."""

from typing import Any

from cavum.study.result import StudyResult

# Okabe and Ito's colours, and dashes, so that colour-blind readers and grey print both tell the models apart.
MODEL_LINES: dict[str, dict[str, Any]] = {
    "clinical": {"color": "#009E73", "linestyle": (0, (4, 1.5))},
    "ct": {"color": "#009E73", "linestyle": (0, (4, 1.5))},
    "radiomics": {"color": "#0072B2", "linestyle": (0, (6, 1, 1, 1))},
    "combined": {"color": "#D55E00", "linestyle": "-"},
}
OUTCOME_COLOURS = "#56B4E9", "#D55E00"
GUIDE: dict[str, Any] = {"color": "#666666", "linewidth": 0.8, "linestyle": ":"}


def model_line(name: str, study: StudyResult) -> dict[str, Any]:
    return MODEL_LINES[name] | ({"linestyle": "-"} if len(study.models) == 1 else {})
