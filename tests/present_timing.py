"""Runs the stand-in for a driver with VK_EXT_present_timing."""

import csv

from harness import ROOT

DOMAINS = "monotonic", "raw", "stage", "swapchain"


def build(work, *flags):
    return work.build("graphics/vulkan_present_timing.c", f"-I{ROOT / 'src'}", *flags)


def pictures_of(work):
    return list(csv.DictReader(work.judder("export", "run.judder", "--format", "pictures").stdout.splitlines()))


def check_times(work, program, domain):
    """Each latency is at least the driver's 2 ms, and at most what the program measured from before its present."""
    *most_ms, _ = work.record(program, domain).stdout.splitlines()
    display = work.report()["streams"][0]["display"]
    assert (display["api"], display["refresh_hz"], display["shown"], display["discarded"]) == ("vulkan", 200, 20, 0)
    for row, most in zip(pictures_of(work), most_ms, strict=True):
        latency_ms = (float(row["shown_s"]) - float(row["presented_s"])) * 1000
        assert 2 - 0.5 < latency_ms < float(most) + 0.5, domain
