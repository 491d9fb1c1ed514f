"""The exhaustive forms of tests in e2e/test_nothing_lost.py."""

from failures import Saboteur


def test_each_allocation_fails(work):
    saboteur = Saboteur(work, "hitch", flags=["--stall", "20ms"])
    saboteur.fail_each("allocation", range(1, len(saboteur.survey("allocation")) + 1))


def test_each_write_fails_while_old_segments_are_dropped(work):
    saboteur = Saboteur(work, "flood", "150", flags=["--keep", "all", "--max-size", "256K", "--stall", "0"])
    saboteur.fail_each("write", range(1, len(saboteur.survey("write")) + 1))
