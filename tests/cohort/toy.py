"""Running the toy job."""

import time
from pathlib import Path

from cavum.cohort.folder import opened
from cavum.cohort.run import Resources, run
from cavum.cohort.task import Job, Task
from tests.cohort.toy_job import work


def cases(folder, **texts):
    for name, text in texts.items():
        (folder / f"{name}.txt").write_text(text)
    return [folder / f"{name}.txt" for name in texts]


def run_toy(files, output, settings=None, **resources):
    """The findings by case, and the counts."""
    tasks = [Task(file.stem, file.stem, file, [file]) for file in map(Path, files)]
    with opened(Path(output), "toy") as folder:
        finished = run(Job("toy", work, settings), tasks, folder, Resources(**resources), lambda _: None)
        return {task.case: record.findings for task, record in finished}, finished.progress


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return found
