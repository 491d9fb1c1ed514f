"""Tells scripts/pytest whether the tests that failed may run once more.

What a report says of a real program depends on where its samples fell and on what else the machine did, so such a
test can fail by chance. A crash, a hang, a sanitizer's finding or harm to a program is never taken for chance.
"""

import pytest

MAY_RUN_AGAIN = 75  # as in scripts/pytest
MOST_FAILURES = 3
STRICT_FILES = ("test_harm", "test_seccomp", "test_promises")
STRICT_WORDS = ("exit status", "Sanitizer", "runtime error", "gave up waiting")


def may_be_chance(nodeid, message):
    is_assertion = message.startswith(("assert ", "AssertionError"))
    is_strict = any(name in nodeid for name in STRICT_FILES) or any(word in message for word in STRICT_WORDS)
    return is_assertion and not is_strict


def message_of(report):
    return getattr(getattr(report.longrepr, "reprcrash", None), "message", "")


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session, exitstatus):
    terminal = session.config.pluginmanager.get_plugin("terminalreporter")
    if exitstatus != pytest.ExitCode.TESTS_FAILED or hasattr(session.config, "workerinput"):
        return
    failures = [*terminal.stats.get("failed", []), *terminal.stats.get("error", [])]
    if 0 < len(failures) <= MOST_FAILURES and all(may_be_chance(each.nodeid, message_of(each)) for each in failures):
        session.exitstatus = MAY_RUN_AGAIN
