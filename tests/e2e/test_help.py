"""--help, and the bash completion that is made from the same table."""

import os
import re
import shlex


def commands_of(work):
    names = re.findall(r"^  ([a-z-]+) ", work.judder("--help").stdout, re.MULTILINE)
    assert {"run", "report", "doctor"} <= set(names)
    return names


def flags_of(work, command):
    return re.findall(r"^  (?:-\w,| {3}) (--[\w-]+)", work.judder(command, "--help").stdout, re.MULTILINE)


def test_every_command_has_an_example_that_uses_its_own_flags(work):
    for command in commands_of(work):
        text = work.judder(command, "--help").stdout
        example = re.search(rf"^Example: .*?\bjudder {command}\b(.*)$", text, re.MULTILINE)
        assert example, command
        own_part = re.split(r" -- | [|>]", example[1])[0]
        for flag in re.findall(r"(?<= )--?[a-z][\w-]*", own_part):
            assert re.search(rf"^  (... )?{flag}[ ,]", text, re.MULTILINE), (command, flag)


def complete_in_bash(work, *words):
    """The candidates for the last word; None where bash is left to offer files."""
    script = f"""source {work.prefix}/share/bash-completion/completions/judder
        compopt() {{ echo "$@"; }}
        COMP_WORDS=(judder {shlex.join(words)}) COMP_CWORD={len(words)}
        _judder
        echo "${{COMPREPLY[@]}}" """
    done = work.run("bash", "-c", script)
    assert not done.stderr
    return None if done.stdout.startswith("-o default") else done.stdout.split()


def test_bash_completes_every_command_and_flag(work):
    assert complete_in_bash(work, "") == [*commands_of(work), "--help", "--version"]
    for command in commands_of(work):
        assert complete_in_bash(work, command, "--") == [*flags_of(work, command), "--help"]


def test_bash_completes_values_and_operands(work):
    assert complete_in_bash(work, "run", "--keep", "") == ["all"]
    assert complete_in_bash(work, "run", "--keep", "=") == ["all"]
    assert complete_in_bash(work, "run", "--keep", "=", "a") == ["all"]
    assert complete_in_bash(work, "run", "--refresh", "") == []
    assert complete_in_bash(work, "run", "-o", "") is None
    assert complete_in_bash(work, "report", "--frame", "3", "") is None
    assert "sleep" in complete_in_bash(work, "run", "-o", "out", "--", "slee")
    assert complete_in_bash(work, "run", "sleep", "--") is None
    assert str(os.getpid()) in complete_in_bash(work, "attach", "")
