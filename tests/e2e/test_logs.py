"""Frame logs of every format, clean and as people save them again."""

import json
import re

import pytest

pytestmark = pytest.mark.sanitized

INTERVALS = [50.001 if index == 90 else 16.667 for index in range(200)]


def ends(intervals=INTERVALS):
    return [sum(intervals[: index + 1]) for index in range(len(intervals))]


def table(header, rows):
    return "".join(f"{line}\n" for line in [header, *rows])


def frame_log():
    rows = [f"{1000 + end / 1000:.6f},1.5,9.25,1,1," for end in [0, *ends()]]
    return table("time_s,blit_ms,wait_ms,hold,moving,ops", rows)


def presentmon(before="", columns="", cells=""):
    header = f"{before}Application,ProcessID,SwapChainAddress,TimeInSeconds,MsBetweenPresents,Dropped{columns}"
    rows = [f"gäme.exe,7,0x10,{end / 1000:.6f},{ms},0" for ms, end in zip(INTERVALS, ends(), strict=True)]
    return table(header, [rows[0] + cells, *rows[1:]])


def presentmon_2():
    header = "Application,ProcessID,SwapChainAddress,PresentRuntime,FrameTime,DisplayedTime"
    return table(header, [f"game.exe,7,0x10,DXGI,{ms},NA" for ms in INTERVALS])


def mangohud(per_ms=1, before="", every_ms=None):
    times = [every_ms * index for index in range(len(INTERVALS))] if every_ms else ends()
    rows = [f"{1000 / ms:.4f},{ms * per_ms:g},12,{end * 1e6:.0f}" for ms, end in zip(INTERVALS, times, strict=True)]
    return table(f"{before}os,cpu,gpu\nLinux,Some CPU,\nfps,frametime,cpu_load,elapsed", rows)


def fraps():
    return table("Frame, Time (ms)", [f"{number:5}, {ms:9.3f}" for number, ms in enumerate([0, *ends()], 1)])


def capframex_json():
    runs = [{"CaptureData": {"MsBetweenPresents": part}} for part in (INTERVALS[:50], INTERVALS[50:])]
    return json.dumps({"Info": {"ProcessName": "game.exe"}, "Runs": runs})


FORMATS = [
    ("judder", frame_log()),
    ("PresentMon 1", presentmon()),
    ("PresentMon 2", presentmon_2()),
    ("PresentMon 2", table("Application,CPUBusy,CPUWait", [f"game.exe,{ms - 2:.3f},2" for ms in INTERVALS])),
    ("OCAT", presentmon(columns=",Motherboard,OS", cells=',"Maker, Inc.",Windows')),
    ("FrameView", presentmon(columns=",GPU,CPU,Resolution")),
    ("CapFrameX CSV", presentmon(before="//GameName=game\n//Comment=a, b\n")),
    ("CapFrameX JSON", "\ufeff" + capframex_json()),
    ("FRAPS", fraps()),
    ("MangoHud", mangohud()),
    ("MangoHud", mangohud(per_ms=1000)),
    ("MangoHud", mangohud(before="v1\n0.8.1\n-----SYSTEM INFO-----\n")),
]


def decimal_commas(text):
    return re.sub(r"(\d)\.(\d)", r"\1,\2", text)


def quoted(text):
    return "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines())


RESAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf16": lambda text: text.encode("utf-16"),
    "utf16_big_endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf32": lambda text: text.encode("utf-32"),
    "utf32_big_endian": lambda text: ("\ufeff" + text).encode("utf-32-be"),
    "utf16_cut_in_a_character": lambda text: text.encode("utf-16") + b"1",
    "tabs": lambda text: text.replace(",", "\t"),
    "padded": lambda text: text.replace(",", " , "),
    "decimal_commas": lambda text: decimal_commas(text.replace(",", ";")),
    "quoted_decimal_commas": lambda text: decimal_commas(quoted(text)),
    "title_and_empty_rows": lambda text: "Run 3, frametime after the fix\n\n" + text.replace("\n", "\n,,\n\n", 40),
    "no_last_line_end": lambda text: text.rstrip("\n"),
    "note_of_two_lines": lambda text: text[:-1] + ',"see\nthis"\n',
    "zeros_after_a_crash": lambda text: text + "\0" * 100,
}


def write(work, content):
    (work.folder / "log.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return "log.csv"


def report(work, content):
    return work.report(path=write(work, content))


def text_report(work, content):
    return work.judder("report", write(work, content)).stdout


@pytest.mark.parametrize(("name", "content"), FORMATS, ids=[name for name, _ in FORMATS])
def test_formats(work, name, content):
    result = report(work, content)
    (stream,) = result["streams"]
    assert (result["log"]["format"], result["log"]["skipped_rows"]) == (name, 0)
    assert (stream["frames"], stream["totals"]["late_frames"], stream["totals"]["missed_refreshes"]) == (200, 1, 2)
    assert stream["totals"]["worst_interval_ms"] == pytest.approx(50.001)
    assert stream["hitches"][0]["cause"] is None


@pytest.mark.parametrize("change", RESAVED)
@pytest.mark.parametrize("log", [frame_log, presentmon, mangohud, fraps])
def test_saving_again_changes_nothing(work, log, change):
    assert report(work, RESAVED[change](log())) == report(work, log())


@pytest.mark.parametrize("log", [frame_log, presentmon, mangohud])
def test_a_cut_off_row_is_skipped_and_counted(work, log):
    cut = log() + log().splitlines()[-1][:9]
    result = report(work, cut)
    assert result["streams"] == report(work, log())["streams"]
    assert (result["log"]["skipped_rows"], result["log"]["first_skipped_line"]) == (1, len(cut.splitlines()))
    assert f"line {len(cut.splitlines())}, and is cut off" in text_report(work, cut)


def test_lines_and_characters_may_straddle_reads(work):
    text = table("time_s,stream", [f"{index / 60:.6f},\U0001f3ae" for index in range(30000)]) + "broken\n"
    for content in (text.replace("\n", "\r\n").encode(), text.replace("\n", "\r\n").encode("utf-16")):
        result = report(work, content)
        assert [(stream["name"], stream["frames"]) for stream in result["streams"]] == [("\U0001f3ae", 29999)]
        assert result["log"]["first_skipped_line"] == 30002


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16le", "utf-16be", "gb18030"])
def test_a_flag_names_the_encoding(work, encoding):
    clean = report(work, presentmon())
    assert work.report("--encoding", encoding, path=write(work, presentmon().encode(encoding))) == clean
    assert "gäme.exe" in work.judder("compare", "log.csv", "log.csv", "--encoding", encoding).stdout
    assert "gäme.exe" in work.judder("export", "log.csv", "--format", "csv", "-o", "-", "--encoding", encoding).stdout
    for marked in ("utf-8-sig", "utf-16"):
        assert work.report("--encoding", encoding, path=write(work, presentmon().encode(marked))) == clean


def test_names_that_are_not_utf8_get_one_line_and_the_same_figures(work):
    text = table("time_s,stream,ops", [f"{index / 60:.6f},gäme,caf{'éè'[index % 2]}" for index in range(200)])
    clean = work.judder("report", write(work, text), "--json")
    done = work.judder("report", write(work, text.encode("latin-1")), "--json", "--html", "out.html")
    (line,) = done.stderr.splitlines()
    assert "log.csv" in line and "--encoding" in line and not clean.stderr
    escaped = re.sub("[äéè]", lambda letter: rf"\\x{ord(letter[0]):x}", clean.stdout)
    assert json.loads(done.stdout) == json.loads(escaped)
    assert r"g\\xe4me" in (work.folder / "out.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", ["path", "profile", "stats"])
def test_every_command_that_points_to_the_flag_takes_it(work, command):
    log = write(work, presentmon().encode("utf-16le"))
    assert "--encoding UTF-16LE" in work.judder(command, log, status=2).stderr
    assert "is a frame log" in work.judder(command, log, "--encoding", "UTF-16LE", status=2).stderr


def test_flags_that_were_saved_with_a_decimal_point_are_the_same_flags(work):
    def stream(whole):
        header = "Application,MsBetweenPresents,MsUntilDisplayed,SyncInterval,Dropped"
        intervals = [3.5 + 0.1 * (index * 7 % 5 - 2) for index in range(2000)]
        rows = [f"game.exe,{ms:.3f},2,{whole(0)},{whole(index == 50)}" for index, ms in enumerate(intervals)]
        return work.report(path=write(work, table(header, rows)))["streams"][0]

    clean = stream(int)
    assert (clean["pacing"], clean["display"]["discarded"]) == ("free", 1)
    assert stream(float) == clean


def test_an_unknown_encoding_is_refused(work):
    assert (
        "Klingon is unknown"
        in work.judder("report", write(work, frame_log()), "--encoding", "Klingon", status=2).stderr
    )


def test_a_skipped_present_makes_no_late_frame(work):
    lines = frame_log().splitlines()
    lines[30] = "#VALUE!,1,1,1,1,"
    result = report(work, table(lines[0], lines[1:]))
    assert (result["log"]["first_skipped_line"], result["streams"][0]["totals"]["late_frames"]) == (31, 1)


def test_standard_input(work):
    with open(work.folder / write(work, presentmon())) as log:
        assert "gäme.exe presented 200 frames" in work.judder("report", "-", stdin=log).stdout


def test_swap_chains_are_streams(work):
    rows = [f"game.exe,{7 + index % 2},0x{index % 3},16.667" for index in range(60)]
    result = report(work, table("application,processid,swapchainaddress,msbetweenpresents", rows))
    assert [stream["frames"] for stream in result["streams"]] == [10] * 6


def test_the_text_puts_the_game_before_the_compositor(work):
    log = table("Application,MsBetweenPresents", ["DWM.exe,16.667"] * 200 + ["game.exe,33.333"] * 90)
    assert re.findall(r"^(\S+) presented", text_report(work, log), re.MULTILINE) == ["game.exe", "DWM.exe"]
    assert [stream["name"] for stream in report(work, log)["streams"]] == ["DWM.exe", "game.exe"]


def test_generated_frames_are_judged_as_displayed(work):
    rows = [f"game.exe,{(0.4, 16.266)[index % 2]},8.333" for index in range(400)]
    result = report(work, table("Application,MsBetweenPresents,MsBetweenDisplayChange", rows))
    assert result["streams"][0]["refresh_hz"] == pytest.approx(120, rel=0.002)
    assert (result["streams"][0]["totals"]["late_frames"], result["log"]["displayed_frames"]) == (0, 400)


@pytest.mark.parametrize("rows", [10, 200])
def test_cpu_start_time_may_be_in_seconds(work, rows):
    def log(per_ms):
        starts = [5000 + start for start in [0, *ends()]]
        game = [f"game.exe,{start * per_ms:.6f},{ms}" for start, ms in zip(starts, INTERVALS[-rows:], strict=False)]
        late = [f"late.exe,{(9000 + 20 * index) * per_ms:.6f},20" for index in range(5)]
        return table("Application,CPUStartTime,FrameTime", game + late)

    assert report(work, log(0.001)) == report(work, log(1))
    early = work.report("--to", "3.9", path=write(work, log(0.001)))["streams"]
    assert [stream["name"] for stream in early if stream["frames"]] == ["game.exe"]


def test_rows_missing_from_a_fraps_log_make_no_late_frame(work):
    lines = fraps().splitlines()
    result = report(work, table(lines[0], lines[1:30] + lines[33:]))
    assert result["streams"][0]["totals"]["late_frames"] == 1


@pytest.mark.parametrize(
    ("name", "content", "log"),
    [
        ("game_1_summary.csv", "0.1% Min FPS,1% Min FPS,Average FPS\n20,30,60\n", "beside it is game_1.csv"),
        ("renamed.csv", "0.1% Min FPS,1% Min FPS,Average FPS\n20,30,60\n", "no _summary in its name"),
        ("game minmaxavg.csv", "Frames, Time (ms), Min, Max, Avg\n600, 10000, 58, 61, 60\n", "game frametimes.csv"),
        ("game fps.csv", "FPS\n60\n59\n", "game frametimes.csv"),
    ],
)
def test_a_summary_points_to_its_log(work, name, content, log):
    (work.folder / name).write_text(content)
    assert log in work.judder("report", name, status=2).stderr


def test_json_over_the_limit_is_refused_before_it_is_parsed(work):
    said = work.judder("report", write(work, b'{"Runs": ?' + b" " * (64 << 20)), status=2).stderr
    (work.folder / "log.csv").unlink()
    assert "up to 64 MiB" in said


def test_a_steady_log_of_every_frame_is_not_sampled(work):
    rows = [f"50,20,{index * 20_000_000 + index * 7919 % 200 * 1000}" for index in range(200)]
    assert report(work, table("fps,frametime,elapsed", rows))["streams"][0]["pacing"] == "fixed"


@pytest.mark.parametrize("every_ms", [16.1, 17.06, 100])
def test_a_sampled_log_counts_no_late_frames(work, every_ms):
    (stream,) = report(work, mangohud(every_ms=every_ms))["streams"]
    assert (stream["pacing"], stream["totals"]["late_frames"], stream["hitches"]) == ("sampled", None, [])
    assert "not frames" in text_report(work, mangohud(every_ms=every_ms))


def test_the_text_lists_hitches_with_their_ops(work):
    lines = frame_log().splitlines()
    lines[92] += "extend:4096|gc"
    assert re.search(r"50 ms .* #91  late, with extend, gc", text_report(work, table(lines[0], lines[1:])))


@pytest.mark.parametrize("rows", [0, 1, 2])
def test_too_few_frames_is_said_in_words(work, rows):
    said = text_report(work, table("time_s", [index / 60 for index in range(rows)]))
    assert re.search("No frames|too few", said)
    assert not re.search(r"\b(nan|inf)\b", said, re.IGNORECASE)


REFUSED = {
    "is empty": "",
    "neither a recording nor a frame log": "name,score\nann,3\n",
    "line 1: frametime may be in": "frametime\n16.6\n",
    "only if it is in milliseconds and every frame has a row": "date,frametime\n1 May,16.6\n",
    "Afterburner log, whose rows are samples": "00, 1 May, Hardware monitoring log v1.6\n02, 1 May, Frametime\n",
    "line 4: Frame or Time (ms) does not go up": "Frame,Time (ms)\n1,16.6\n2,16.8\n3,16.5\n",
    "line 1: two columns are named time_s": "time_s,time_s\n1,2\n",
    'line 3: MsBetweenPresents is "1,234"': "Application;MsBetweenPresents\na;16.6\na;1,234\n",
    "line 4: time_s goes back": "time_s\n1.0\n2.0\n1.5\n",
    "line 2: the row has more cells": decimal_commas(presentmon()),
    "line 3: the time goes back": table(presentmon().splitlines()[0], presentmon().splitlines()[:0:-1]),
    "line 2: the line is longer": "time_s\n" + "1" * 2_000_000,
    "line 1: the JSON is cut off": capframex_json()[:400],
    "not a CapFrameX capture": '{"version": 1}',
    "--encoding UTF-16LE": presentmon().encode("utf-16-le"),
    "no byte-order mark": capframex_json().encode("utf-16-be"),
    "not valid UTF-16LE after 18 bytes": "time_s\n1\n".encode("utf-16") + b"\x00\xdc2\x00",
    "line 1: the JSON is not valid UTF-8; name its encoding": '{"Info": "gäme"}'.encode("latin-1"),
    "compressed": b"\x1f\x8b\x08\x00",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals_name_the_file_and_the_cause(work, cause):
    (line,) = work.judder("report", write(work, REFUSED[cause]), status=2).stderr.splitlines()
    assert "log.csv" in line
    assert cause in line
