"""`cavum batch features` on NasalSeg: at scale and under fire, on a cluster, and beside PyRadiomics' batch mode.

    python benchmarks/batch.py scale          # 87 cases; then 870 with bad files, a killed worker and a killed run
    python benchmarks/batch.py cluster        # a scheduler and two workers, started apart, on loopback
    python benchmarks/batch.py pyradiomics --cases 400 --workload default     # after `radiomics.py install`

Times are those of whole commands, from their start. CPU time and memory are sampled over all their processes.
The exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil
from radiomics import python_of  # The script beside this one.

from cavum.io.rows import write_csv
from cavum.io.tables import read_table

WRONG_HEADERS = {"P025", "P039", "P042", "P096", "P100", "P101", "P105", "P129"}
# Its wheel does not install the command `pyradiomics`, which is this.
PYRADIOMICS = "import sys; from radiomics.scripts import parse_args; sys.exit(parse_args())"
FASTEST = {"preCrop": True, "additionalInfo": False}
WORKLOADS = {
    "default": {"setting": {"binWidth": 25}},
    "fastest": {"setting": FASTEST},
    "wavelets": {"setting": FASTEST, "imageType": {"Original": {}, "Wavelet": {}}},
}


@dataclass
class Usage:
    """`cpu_s` is by process, the command's own first. `memory_mb` is the sum over the processes, at each sample."""

    wall_s: float = 0
    cpu_s: dict = field(default_factory=dict)
    memory_mb: list = field(default_factory=list)

    @property
    def all_cpu_s(self):
        return sum(self.cpu_s.values())

    def __str__(self):
        return f"{self.wall_s:.1f} s, {self.all_cpu_s:.1f} CPU s, a peak of {max(self.memory_mb):.0f} MB"


def measured(command, meddle=lambda process: None):
    usage, start = Usage(), time.perf_counter()
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            usage.cpu_s |= {one.pid: sum(one.cpu_times()[:2]) for one in family}
            usage.memory_mb.append(sum(one.memory_info().rss for one in family) / 1e6)
            meddle(process)
        with suppress(psutil.TimeoutExpired):
            process.wait(0.2)
            break
    usage.wall_s = time.perf_counter() - start
    return usage


def nasalseg(data):
    return [
        {"case": scan.name[:4], "Image": str(scan), "Mask": str(data / "nasalseg/labels" / f"{scan.name[:4]}_seg.nrrd")}
        for scan in sorted((data / "nasalseg/images").glob("*.nrrd"))
    ]


def repeated(cases, count):
    """Copies of a scan lie far apart, and have ids of their own, so each is read and measured anew."""
    return [case | {"case": f"{case['case']}-{n // len(cases)}"} for n, case in enumerate(islice(cycle(cases), count))]


def batch(folder, name, cases, *options):
    write_csv(folder / f"{name}.csv", cases)
    return [sys.executable, "-m", "cavum", "batch", "features", folder / f"{name}.csv", "-o", folder / name, *options]


def features(table, prefixes=("original_", "wavelet-")):
    rows = read_table(table).records()
    return {row["case"]: {name: cell for name, cell in row.items() if name.startswith(prefixes)} for row in rows}


def bad_cases(folder, good):
    scan, mask = (Path(good[kind]).read_bytes() for kind in ("Image", "Mask"))
    damaged = {
        "truncated": ("Image", scan[: len(scan) // 2]),
        "empty": ("Image", b""),
        "noise": ("Image", np.random.default_rng(0).bytes(10_000)),
        "zeroed": ("Image", scan[:9000] + bytes(4096) + scan[9000 + 4096 :]),
        "truncated-mask": ("Mask", mask[:900]),
        "missing": ("Image", None),
    }
    for name, (kind, content) in damaged.items():
        if content is not None:
            (folder / f"{name}.nrrd").write_bytes(content)
        yield good | {"case": name, kind: str(folder / f"{name}.nrrd")}


def scale(arguments, cases, folder):
    options = "--align-by-index", "--workers", arguments.workers
    small = measured(batch(folder, "small", cases, *options))
    print(f"{len(cases)} cases: {small}", flush=True)
    many, bad = repeated(cases, 10 * len(cases)), list(bad_cases(folder, cases[0]))
    mixed = list(many)
    for n, case in enumerate(bad):
        mixed.insert(n * len(many) // len(bad) + 5, case)
    out, killed, workers = folder / "large", [], []

    def meddle(process):
        done = len(list((out / "cases").iterdir())) if (out / "cases").exists() else 0
        if done > len(many) / 5 and not killed:
            killed.append(process.children()[0])
            killed[0].kill()
        if done > len(many) / 2:
            workers.extend(process.children())
            process.kill()

    def stamps():
        return {path.parent.name: path.stat().st_mtime_ns for path in out.glob("cases/P*/case.json")}

    command = batch(folder, "large", mixed, *options)
    first = measured(command, meddle)
    before, looked_finished = stamps(), (out / "results.csv").exists()
    second = measured(command)
    orphans = [one for one in workers if one.is_running() and one.status() != psutil.STATUS_ZOMBIE]
    print(f"{len(mixed)} cases, killed after {len(before)} good ones: {first}\nThe rest: {second}")

    rows, expected, found = (
        read_table(out / "results.csv").records(),
        *(features(folder / name / "results.csv") for name in ("small", "large")),
    )
    wall, cpu = (first.wall_s + second.wall_s) / small.wall_s, (first.all_cpu_s + second.all_cpu_s) / small.all_cpu_s
    memory = max(first.memory_mb + second.memory_mb) / max(small.memory_mb)
    print(f"Ten times the cases: {wall:.1f} times the wall time, {cpu:.1f} the CPU time, {memory:.2f} the memory")
    failed = {row["case"] for row in rows if row["status"] == "failed" and f"{row['case']}.nrrd" in row["message"]}
    return report(
        {
            "a worker and the run were killed": killed and workers,
            "the killed run left no table and no process": not looked_finished and not orphans,
            "every case has one row": [row["case"] for row in rows] == [case["case"] for case in mixed],
            "every good case is done": sum(row["status"] == "ok" for row in rows) == len(many),
            "each has the values of the small run": all(found[c["case"]] == expected[c["case"][:4]] for c in many),
            "none was done again": before.items() <= stamps().items() and not (out / "set-aside").exists(),
            "every bad case is named, with its file": failed == {case["case"] for case in bad},
            "CPU time is at most 12 times": cpu <= 12,
            "memory is at most 1.2 times": memory <= 1.2,
        }
    )


def cluster(arguments, cases, folder):
    cases, address = repeated(cases, arguments.cases or len(cases)), folder / "scheduler.json"
    shared = ["--scheduler-file", address, "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        for role in (["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2):
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *role, *shared, "--no-dashboard"],
                env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)},
                stderr=subprocess.DEVNULL,
            )
            stack.enter_context(process)
            stack.callback(process.terminate)
        from distributed import Client

        with Client(scheduler_file=str(address)) as client:
            client.wait_for_workers(2, 600)
            usage = measured(batch(folder, "cluster", cases, "--align-by-index", "--scheduler", address))
            counts = list(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    print(f"{len(cases)} cases in {usage.wall_s:.1f} s; the workers took {counts}")
    statuses = read_table(folder / "cluster/results.csv").column("status")
    return report({"every case is done": statuses == ["ok"] * len(cases), "both workers took part": min(counts) > 0})


def pyradiomics(arguments, cases, folder):
    """Without the masks whose headers are wrong, which both programs refuse."""
    cases = [case | {"Label": 1} for case in cases if case["case"] not in WRONG_HEADERS]
    cases, params = repeated(cases, arguments.cases or 400), folder / "params.json"
    params.write_text(json.dumps(WORKLOADS[arguments.workload]), encoding="utf-8")
    measured(batch(folder, "warm", cases[:1], "--params", params))  # Compiling on first use is not counted.
    ours = measured(batch(folder, "cavum", cases, "--params", params, "--workers", arguments.workers))
    peer = [python_of("pyradiomics"), "-I", "-c", PYRADIOMICS, folder / "cavum.csv", "--param", params]
    theirs = measured([*peer, "--jobs", arguments.workers, "--format", "csv", "--out", folder / "peer.csv"])
    found, expected = features(folder / "cavum/results.csv"), features(folder / "peer.csv")
    pairs = np.array([(found[case][name], cell) for case, row in expected.items() for name, cell in row.items()], float)
    equal = np.isclose(*pairs.T, rtol=1e-5, atol=1e-8).mean()
    # Its parent process waits in a busy loop, which costs nothing where a core is spare.
    working_s = theirs.all_cpu_s - (next(iter(theirs.cpu_s.values())) if arguments.workers > 1 else 0)
    print(f"{len(cases)} cases, {len(pairs) // len(cases)} features; {equal:.2%} of the values agree to 1e-5")
    print(f"Cavum: {ours}\nPyRadiomics: {theirs}; {working_s:.1f} CPU s in its workers")
    print(
        f"Throughput: {theirs.wall_s / ours.wall_s:.1f} times by wall time, {theirs.all_cpu_s / ours.all_cpu_s:.1f} by "
        f"CPU time, {working_s / ours.all_cpu_s:.1f} without PyRadiomics' parent process"
    )
    same = len(expected) == len(cases) and equal > 0.99
    return report({"the same work was done": same, "10 times the throughput": theirs.wall_s >= 10 * ours.wall_s})


def report(checks):
    for name, passed in checks.items():
        print("ok    " if passed else "MISSED", name)
    return all(checks.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["scale", "cluster", "pyradiomics"])
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared" / "data")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--cases", type=int, help="default: 87 for cluster, 400 for pyradiomics")
    parser.add_argument("--workload", choices=WORKLOADS, default="default", help="the parameter file of both programs")
    parser.add_argument("--keep", type=Path, help="a new folder for the results, which are otherwise deleted")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(exist_ok=not arguments.keep)
        # Bytecode is kept, as it is for an installed package.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        return globals()[arguments.part](arguments, nasalseg(arguments.data.resolve()), folder)


if __name__ == "__main__":
    sys.exit(0 if main() else "A target was missed.")
