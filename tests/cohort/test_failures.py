"""What goes wrong costs one case, and leaves no process behind."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from cavum.errors import CavumError
from tests.cohort.toy import cases, run_toy, wait_for
from tests.cohort.toy_job import starts

ROOT = Path(__file__).resolve().parents[2]
RUN = "import sys; from tests.cohort.toy import run_toy; run_toy(sys.argv[2:], sys.argv[1], workers=2)"
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@contextmanager
def started(*arguments, **options):
    with subprocess.Popen([sys.executable, *map(str, arguments)], cwd=ROOT, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_case_that_fails_or_crashes_costs_that_case_alone(tmp_path, capfd):
    texts = {"a": "fine", "b": "crash", "c": "crash once", "d": "bug", "e": "wrong body part"}
    files = cases(tmp_path, **texts, **{f"p{n}": "fine" for n in range(200)})
    found, counts = run_toy([*files, tmp_path / "gone.txt"], tmp_path / "out", workers=2, threads=3)
    assert (counts.ok, counts.unsuitable, counts.failed) == (202, 1, 3)
    assert [len(starts(file)) for file in files] == [1, 2, 2, 1, 1] + [1] * 200
    assert found["c"].rows == [[{"text": "crash once", "threads": "3"}]]
    assert "ended twice" in found["b"].message
    assert "gone.txt is gone" in found["gone"].message
    assert (found["e"].status, found["e"].message) == ("unsuitable", "It shows a knee.")
    assert "surprise" in (tmp_path / "out/cases/d/error.txt").read_text()
    assert not any((tmp_path / "out/cases" / name / "copy.txt").exists() for name in "bde")
    processes = {pid for file in files for pid in starts(file)}
    assert len(processes) <= 2 + 3
    assert not any(map(is_running, processes))
    assert "Mustermann" not in "".join(capfd.readouterr())


def test_a_hung_case_is_stopped_and_the_next_one_runs(tmp_path):
    files = cases(tmp_path, a="hang", b="fine", c="fine")
    found, counts = run_toy(files, tmp_path / "out", workers=1, timeout_s=4)
    assert (counts.ok, counts.failed) == (2, 1)
    assert "Stopped after 4 seconds" in found["a"].message
    [process] = starts(files[0])
    assert not is_running(process)


@pytest.mark.parametrize("how", ["kill", "interrupt"])
def test_a_run_holds_its_folder_and_when_it_is_stopped_leaves_no_worker_and_loses_no_case(tmp_path, how):
    if how == "interrupt" and sys.platform == "win32":
        pytest.skip("Ctrl-C cannot be sent to a single process")
    files, out = cases(tmp_path, a="fine", b="wait once", c="fine"), tmp_path / "out"
    handler = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    with started("-c", handler + RUN, out, *files, stderr=subprocess.DEVNULL) as first:
        wait_for(lambda: starts(files[1]) and (out / "cases/a").exists() and (out / "cases/c").exists())
        with pytest.raises(CavumError, match="Another batch is running"):
            run_toy(files, out)
        first.kill() if how == "kill" else first.send_signal(signal.SIGINT)
        first.wait(180)
    wait_for(lambda: not any(is_running(pid) for file in files for pid in starts(file)))
    assert not (out / "cases/b").exists()
    _, counts = run_toy(files, out, workers=1)
    assert (counts.ok, counts.kept) == (3, 2)
    assert [len(starts(file)) for file in files] == [1, 2, 1]
    assert sorted(path.name for path in out.iterdir()) == [".lock", "batch.json", "cases"]


def test_a_cluster_survives_a_crash_and_a_killed_worker_and_a_lost_scheduler_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    address, out = tmp_path / "scheduler.json", tmp_path / "out"
    shared = ["--scheduler-file", address, *LOOPBACK]
    worker = ["-m", "dask", "worker", *shared, "--no-nanny", "--nthreads", 2]
    files = cases(tmp_path, Mustermann="wait once", Musterfrau="crash", **{f"p{n}": "fine" for n in range(20)})
    with (
        (tmp_path / "log").open("w") as log,
        ThreadPoolExecutor(1) as pool,
        started("-m", "dask", "scheduler", "--port", 0, *shared, stderr=log) as scheduler,
        started(*worker, stderr=log),
        started(*worker, stderr=log),
    ):
        wait_for(lambda: (tmp_path / "log").read_text().count("Registered to") == 2)
        running = pool.submit(run_toy, files, out, scheduler=str(address))
        [waiting] = wait_for(lambda: starts(files[0]))
        psutil.Process(waiting).parent().kill()
        found, counts = running.result(180)
        assert (counts.ok, counts.failed, found["Musterfrau"].status) == (21, 1, "failed")
        wait_for(lambda: not any(is_running(pid) for file in files for pid in starts(file)))

        [late] = cases(tmp_path, late="wait")
        running = pool.submit(run_toy, [*files, late], out, scheduler=str(address))
        wait_for(lambda: starts(late))
        scheduler.kill()
        with pytest.raises(CavumError, match="connection to the scheduler was lost"):
            running.result(180)
    assert (out / "cases/p19/copy.txt").exists()
    assert "Muster" not in (tmp_path / "log").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 0}, "from 1 to 1024"),
        ({"timeout_s": float("nan")}, "timeout"),
        ({"scheduler": "tcp://127.0.0.1:1", "workers": 2}, "counts local processes"),
        ({"scheduler": "missing.json"}, "Start the scheduler first"),
        ({"scheduler": ""}, "is empty"),
    ],
)
def test_impossible_resources_are_refused(tmp_path, options, message):
    with pytest.raises(CavumError, match=message):
        run_toy(cases(tmp_path, a="fine"), tmp_path / "out", **options)
