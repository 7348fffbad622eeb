import logging
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cavum.pacs.settings import Caller, Destination, Job, Settings


def listen(
    spool: Annotated[Path, Argument(help="The folder for received slices and unsent results. New, empty or a spool.")],
    allow: Annotated[list[str], Option(metavar="TITLE[@IP]", help="A caller that may send. Repeat it for more.")],
    send_to: Annotated[str, Option(metavar="TITLE@HOST:PORT", help="Where the SEG and SR go.")],
    job: Annotated[Job, Option(help="What to do with each CT series.")] = Settings.job,
    model: Annotated[str | None, Option(metavar="DIR", help="From `cavum train`. The appendix needs one.")] = None,
    title: Annotated[str, Option(help="This node's AE title.")] = Settings.title,
    host: Annotated[str, Option(help="The address to listen on; 0.0.0.0 for all.")] = Settings.host,
    port: Annotated[int, Option(help="The port to listen on.")] = Settings.port,
    quiet_seconds: Annotated[
        float, Option(help="A series is complete after so long without a slice.")
    ] = Settings.quiet_s,
    keep_hours: Annotated[float, Option(help="Keep a finished series so long, for late slices.")] = Settings.keep_hours,
    reserve_mb: Annotated[float, Option(help="Refuse slices while less than this is free.")] = Settings.reserve_mb,
) -> None:
    """Receive CT series over DICOM, run a job on each, and send the results to a PACS."""
    from cavum.pacs import node
    from cavum.pacs.log import log

    callers, destination = tuple(map(Caller.parse, allow)), Destination.parse(send_to)
    settings = Settings(
        spool, callers, destination, job, model, title, host, port, quiet_seconds, keep_hours, reserve_mb
    )
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    with suppress(KeyboardInterrupt):
        node.listen(settings)
