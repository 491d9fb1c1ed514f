"""Neither the program nor the recorder grows with the length of a run. `pytest -s` shows the figures."""

import itertools
import pathlib
import statistics
import subprocess

from failures import helper_of

ROUNDS = 20  # 100 million events and 50,000 threads
WARM_ROUNDS = 4


def resident_kib(pid, field="VmRSS"):
    lines = pathlib.Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field))


def is_flat(sizes):
    """A leak shows in most rounds and never goes back. A busy machine, which fills a bounded backlog, does only one."""
    growth = statistics.median(after - before for before, after in itertools.pairwise(sizes[WARM_ROUNDS:]))
    return growth < 32 or min(sizes[-ROUNDS // 4 :]) <= max(sizes[: ROUNDS // 2])  # 32 KiB is 13 bytes a thread


def test_memory_is_flat_over_many_events_and_threads(work):
    churn = work.build("churn.c", packages=["judder"])
    program, recorder = [], []
    with work.start(
        work.executable, "run", "-q", "-o", "run.judder", "--", churn, ROUNDS, stdin=subprocess.PIPE
    ) as run:
        for _ in range(ROUNDS):
            program.append(resident_kib(int(run.stdout.readline())))
            processes = [pid for pid in (run.pid, helper_of(run)) if pid]
            recorder.append(sum(map(resident_kib, processes)))
            peak = sum(resident_kib(pid, "VmHWM") for pid in processes)
            print(file=run.stdin, flush=True)
        assert run.wait(120) == 0
    report = work.report()
    print(f"\nKiB after each round\nprogram: {program}\nrecorder: {recorder}, at most {peak}")
    print(f"file: {(work.folder / 'run.judder').stat().st_size} bytes; losses: {report['losses']}")
    assert report["streams"][0]["frames"] == ROUNDS * 1250 - 1
    assert is_flat(program) and max(program) < 16 << 10
    assert is_flat(recorder) and peak < 160 << 10
