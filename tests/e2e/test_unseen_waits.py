"""Waits that no wrapped call shows lead to the thread that ended them."""

import platform

import pytest
from harness import hitch_at, kind_fits, unprivileged

on_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has this evidence")


def provoke(work, *names):
    """Returns each hitch by name."""
    program = work.build("unseen_waits.c", packages=["judder"])
    done = work.record(program, *names, flags=["--refresh", "50"], **unprivileged())
    (stream,) = work.report()["streams"]
    printed = map(str.split, done.stdout.splitlines())
    return {name: {**hitch_at(stream, int(ns)), "run_delay_ns": int(delay_ns)} for name, ns, delay_ns in printed}


def assert_leads_to_worker(hitch, wait):
    assert sum(part["ns"] for part in hitch["path"] if part["thread"] == "worker") > 100e6, (wait, hitch["path"])
    cause = hitch["cause"]
    assert kind_fits(cause, "cpu", hitch["run_delay_ns"], work_ns=150e6), hitch
    if cause["kind"] != "preempted":
        assert cause["thread"] == "worker"
        assert [(step["wait"], step["inferred"]) for step in cause["via"]] == [(wait, True)]


@on_x86_64
def test_a_loop_that_waits_for_a_worker_leads_to_it_and_one_that_works_does_not(work):
    hitches = provoke(work, "spins", "spins_plainly", "naps", "works")
    for name, wait in ("spins", "spin"), ("spins_plainly", "spin"), ("naps", "polling"):
        assert_leads_to_worker(hitches[name], wait)
    assert (hitches["works"]["cause"]["thread"], hitches["works"]["cause"]["via"]) == ("unseen_waits", [])


def test_the_allocators_lock_leads_to_the_thread_inside_the_allocator(work):
    assert_leads_to_worker(provoke(work, "allocates")["allocates"], "futex")


@on_x86_64
def test_a_thread_that_a_signal_suspends_was_paused_by_the_sender(work):
    for name, hitch in provoke(work, "sigsuspend", "sigwait", "sem_wait").items():
        cause = hitch["cause"]
        assert (name, cause["kind"], cause["thread"]) == (name, "pause", "worker")
        assert "collect" in cause["stack"]
