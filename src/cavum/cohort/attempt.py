"""One case: find its result if nothing has changed, or else run the job into a scratch folder."""

import shutil
import time
import traceback

from cavum.cohort.fingerprint import fingerprint
from cavum.cohort.folder import Folder
from cavum.cohort.record import Record, read_record, write_record
from cavum.cohort.task import Attempt, Findings, Job, Task
from cavum.errors import CavumError
from cavum.io.output import write_text
from cavum.io.status import message_of, status_of


def attempt(job: Job, task: Task, folder: Folder) -> Attempt:
    made, digest, start = folder.fresh(), None, time.perf_counter()
    try:
        # Taken before the job reads anything: an input that changes meanwhile is then seen by the next run.
        digest = fingerprint(job, task)
        for place in (folder.of_case(task.folder), folder.set_aside(task.folder)):
            if (record := read_record(place)) and record.stands_for(digest, place):
                return Attempt(place, record.findings.status, "kept")
        made.mkdir()
        findings = job.run(task.arguments, made)
    except CavumError as error:
        shutil.rmtree(made, ignore_errors=True)
        findings = Findings(status=status_of(error), message=message_of(error))
    except Exception as error:
        shutil.rmtree(made, ignore_errors=True)
        write_text(made / "error.txt", traceback.format_exc())
        what = f"{type(error).__name__}: {message_of(error)}"
        findings = Findings(status="failed", message=f"Unexpected error ({what}). See error.txt in the case's folder.")
    write_record(Record(task.case, findings, digest, seconds=round(time.perf_counter() - start, 3)), made)
    return Attempt(made, findings.status, "computed")
