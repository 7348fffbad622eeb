"""The node's round: work on series that have gone quiet, deliver results, delete what is no longer needed."""

import shutil
import threading
import time

from cavum.errors import InputError
from cavum.pacs.job import run_job
from cavum.pacs.log import cause, log, silence_libraries
from cavum.pacs.receiver import receiving
from cavum.pacs.sender import NotDeliveredError, UnreachableError, send
from cavum.pacs.settings import Settings
from cavum.pacs.spool import Spool, open_spool

_ROUND_S = 0.5
_ALL = "every series"
_UNDELIVERED = "Series %s: result %d was not delivered to %s: %s. Trying again in %.0f s."


def listen(settings: Settings, stop: threading.Event | None = None) -> None:
    """Serve until `stop` is set. The process may as well be killed at any moment: that loses nothing."""
    stop = stop or threading.Event()
    silence_libraries()
    _check_model(settings)
    with open_spool(settings.spool) as spool, receiving(settings, spool) as port:
        log.info("Listening as %s on %s port %d.", settings.title, settings.host, port)
        log.info("Results of the %s job go to %s.", settings.job, settings.destination)
        worker = Worker(settings, spool)
        while not stop.wait(_ROUND_S):
            worker.round()


def _check_model(settings: Settings) -> None:
    """Now, and not with the first patient."""
    if settings.model is not None:
        from cavum.api._appendix import load_model
        from cavum.segment.model import Model

        if settings.job == "appendix":
            load_model(settings.model, None)
        else:
            Model.load(settings.model)


class Retries:
    """The wait before another try doubles with each failure, up to a limit."""

    def __init__(self, first_s: float, longest_s: float) -> None:
        self._first_s, self._longest_s = first_s, longest_s
        self._waits: dict[str, tuple[float, float]] = {}

    def may_try(self, key: str) -> bool:
        return key not in self._waits or time.monotonic() >= self._waits[key][1]

    def failed(self, key: str) -> float:
        """Returns the wait."""
        wait_s = min(2 * self._waits[key][0], self._longest_s) if key in self._waits else self._first_s
        self._waits[key] = wait_s, time.monotonic() + wait_s
        return wait_s

    def forget(self, key: str) -> None:
        self._waits.pop(key, None)


class Worker:
    def __init__(self, settings: Settings, spool: Spool) -> None:
        self._settings, self._spool = settings, spool
        self._jobs, self._faults = Retries(60, 3600), Retries(5, 600)
        self._outage, self._refusals = Retries(1, 60), Retries(1, 600)

    def round(self) -> None:
        for series in filter(self._faults.may_try, self._spool.series()):
            try:
                self._advance(series)
                self._faults.forget(series)
            except Exception as error:  # A full disk, or one series' damaged record, must not stop the others.
                # The spool's own errors hold nothing but its paths.
                problem = str(error) if isinstance(error, InputError) else f"{cause(error)}."
                log.error("Series %s: %s Trying again in %.0f s.", series, problem, self._faults.failed(series))

    def _advance(self, series: str) -> None:
        settings, spool = self._settings, self._spool
        quiet = spool.settle(series, settings.quiet_s)
        if quiet and spool.record(series).due and self._jobs.may_try(series):
            self._work(series)
        self._deliver(series)
        record = spool.record(series)
        done = quiet and not record.due and record.delivered == record.results
        if done and time.time() - record.finished >= settings.keep_hours * 3600 and spool.delete(series):
            log.info("Series %s: deleted.", series)

    def _work(self, series: str) -> None:
        settings, spool = self._settings, self._spool
        slices, made, latest = spool.folder(series) / "slices", spool.job_folder(series), spool.record(series).results
        log.info("Series %s: running the job on %d files.", series, len(list(slices.glob("*.dcm"))))
        where = spool.folder(series) / "record.json"
        try:
            outcome = run_job(
                settings.job, settings.model, slices, made, spool.results(series, latest) if latest else None
            )
            if outcome.status == "failed":
                wait_s = self._jobs.failed(series)
                log.error("Series %s: the job failed. Trying again in %.0f s. %s says why.", series, wait_s, where)
                spool.update(series, problem=outcome.problem)
                return
            self._jobs.forget(series)
            if outcome.status == "refused":
                spool.update(series, due=False, finished=time.time(), problem=outcome.problem)
                log.warning("Series %s: it does not suit the job, so nothing is sent. %s says why.", series, where)
            else:
                log.info("Series %s: result %d is ready.", series, spool.keep_results(series, made))
        finally:
            shutil.rmtree(made, ignore_errors=True)

    def _deliver(self, series: str) -> None:
        """In order. One that is refused does not hold back a later one, which corrects it."""
        settings, spool, record = self._settings, self._spool, self._spool.record(series)
        if not (self._outage.may_try(_ALL) and self._refusals.may_try(series)):
            return
        refused = False
        for number in range(record.delivered + 1, record.results + 1):
            try:
                send(list(spool.results(series, number).iterdir()), settings.title, settings.destination)
            except UnreachableError as error:
                log.warning(_UNDELIVERED, series, number, settings.destination, error, self._outage.failed(_ALL))
                return
            except NotDeliveredError as error:
                log.warning(_UNDELIVERED, series, number, settings.destination, error, self._refusals.failed(series))
                refused = True
            else:
                if not refused:
                    spool.update(series, delivered=number)
                    self._refusals.forget(series)
                log.info("Series %s: result %d was delivered.", series, number)
            self._outage.forget(_ALL)
