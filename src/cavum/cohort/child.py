"""The program of a process that runs cases. It reads a `Run` and then tasks, and answers each.

It ends when its input closes, so it never outlives the worker that started it.
"""

import faulthandler
import gc
import os
import pickle
import queue
import signal
import threading
from typing import BinaryIO

from cavum.cohort.attempt import attempt
from cavum.cohort.processes import Run
from cavum.io.status import message_of

_IDLE_S = 120
"""A cluster's workers outlive a run that was killed. Their processes should not."""


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and is the run's to act on.
    gc.set_threshold(100_000)
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What a library prints must not be taken for an answer.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()

    def answer(message: object) -> None:
        pickle.dump(message, answers)
        answers.flush()

    run: Run = pickle.loads(waiting.get())
    job = pickle.loads(run.job)
    answer(None)
    while True:
        task = waiting.get(timeout=_IDLE_S)
        # Compiled code that hangs may never let `_listen` run. This timer needs no interpreter.
        faulthandler.dump_traceback_later(run.timeout_s + 10, exit=True)
        try:
            answer(attempt(job, pickle.loads(task), run.folder))
        except Exception as error:
            answer(f"The worker could not run this case: {message_of(error)}")
        faulthandler.cancel_dump_traceback_later()


def _listen(requests: BinaryIO, waiting: queue.SimpleQueue[bytes]) -> None:
    try:
        while True:
            waiting.put(pickle.load(requests))
    finally:
        os._exit(0)


if __name__ == "__main__":
    try:
        main()
    finally:
        os._exit(0)
