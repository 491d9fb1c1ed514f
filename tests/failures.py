"""Records a program while one of judder's own allocations or writes fails."""

import concurrent.futures
import pathlib

STATUS = 7  # of tests/programs/mishaps.c


def in_parallel(function, cases, workers=4):
    """The programs mostly sleep, so several fit on one core."""
    with concurrent.futures.ThreadPoolExecutor(workers) as pool:
        return list(pool.map(function, cases))


def helper_of(recorder):
    """The id of the process that reads binaries for a recorder, or None."""
    for stat in pathlib.Path("/proc").glob("[0-9]*/stat"):
        try:
            start, _, rest = stat.read_text().rpartition(") ")
        except OSError:
            continue
        if start.endswith("(judder-symbols") and int(rest.split()[1]) == recorder.pid:
            return int(stat.parent.name)
    return None


def assert_unharmed_or_refused(result, case):
    """Returns whether the program was recorded."""
    said = f"{case}: exit status {result.returncode}, {result.stdout!r}, {result.stderr!r}"
    if result.stdout:
        assert (result.returncode, result.stdout) == (STATUS, "done\n"), said
    else:
        assert result.returncode == 2, said
        assert result.stderr.startswith("judder: ") and result.stderr.count("\n") == 1, said
    return bool(result.stdout) and "the program runs unrecorded" not in result.stderr


class Saboteur:
    def __init__(self, work, *arguments, flags=()):
        self.work = work
        self.library = work.build("failing.c", "-shared", "-fPIC")
        self.command = [work.build("mishaps.c", packages=["judder"]), *arguments]
        self.flags = flags

    def record(self, failure):
        """Returns the lines of the library's log, as pairs of words."""
        name = failure.replace(":", "-")
        log, output = self.work.folder / f"{name}.log", self.work.folder / f"{name}.judder"
        environment = {"LD_PRELOAD": str(self.library), "FAIL": failure, "FAIL_LOG": str(log)}
        result = self.work.record(*self.command, flags=self.flags, output=output, env=environment, status=None)
        if assert_unharmed_or_refused(result, failure):
            report = self.work.report(path=output)
            assert "damaged_chunks" not in report["losses"], failure
            assert report["complete"] or "holds only the first part" in result.stderr, (failure, result.stderr)
        else:
            assert not output.exists(), (failure, result.stderr)
        assert not list(self.work.folder.glob(f"{output.name}.*")), failure
        return [line.split() for line in log.read_text().splitlines()]

    def survey(self, kind):
        return [place for what, place in self.record("survey") if what == kind]

    def fail_each(self, mode, numbers):
        """Runs differ a little, so a few may never come to their failure."""
        logs = in_parallel(self.record, [f"{mode}:{number}" for number in numbers], workers=6)
        assert sum(map(bool, logs)) > len(logs) / 2
