"""Windows programs under Debian's Wine: their frames, names and waits."""

GL = ("-lopengl32", "-lgdi32")


def test_frames_are_counted(wine, work):
    wine.record(wine.build("steady.c", *GL), 30)
    assert work.frame_counts() == [29]
