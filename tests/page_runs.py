"""The simulated runs that the page's tests open."""

from simulation import GPU_WORK, MAIN, MUTEX, SLEEP, START_MS, Entry, Game, bits_of, ns

MARKUP = "</script><img src=//x onerror=alert(1)><!--\"'&amp;"
READ_LEVEL = "<img src=x onerror=alert(3)>"
OWN, JACK = 8, 10  # sources, as in docs/format.md
LONG_NAME = "AsyncAssetDecompressionWorkerForTheOpenWorld"


def hostile(path, is_calm=False):
    """Two freezes, in frames 41 and 61, or only the first. Each name that it can give is markup or an escape."""
    game = Game("hostile", f"./hostile '{MARKUP}'")
    game.add(Entry.FACT, START_MS, f"fact{MARKUP}", "__proto__")
    game.add(Entry.STATISTIC, START_MS, 1, 1, 1, "tiles", MARKUP)
    for frame in range(1, 111):
        game.work(MAIN, 2, "update", "main")
        if frame == 41:
            game.wait(MAIN, 400, SLEEP, "take_a_nap", "main")
        if frame != 61 or is_calm:
            game.end_frame(rises=[1, 1])
            continue
        loader = game.start_thread("</script><b>\x1b[m")
        game.zone(loader, 900, f"zone{MARKUP}")
        game.trace(loader, "loading:trace%s", f"{MARKUP}\x1b[1;31m\u202e".encode() + b"\xff")
        game.wait(loader, 900, SLEEP, (READ_LEVEL, "<svg onload=alert(2)>.c", "/opt/game"), "load_level")
        game.wait_for(MAIN, loader, MUTEX, "enter_level", "main")
        game.end_frame(ops=[(f"op{MARKUP}\n", 2048)], rises=[1, 4322])
    return game.write(path)


def nested_zones(path):
    """Frame 11 sleeps for 400 ms in a zone that is entered twice more from inside itself."""
    game = Game()
    for frame in range(1, 21):
        if frame == 11:
            for depth in (2, 1, 0):
                game.zone(MAIN, 400, "walk", depth)
            game.wait(MAIN, 400, SLEEP, "walk", "main")
        game.end_frame()
    return game.write(path)


def adventure(path, frames=600, marks=(), **causes):
    """Each cause is a function's name, with its ms and the frames that it runs in.

    `unpack` runs on a thread with a long name, and `draw_text` deep inside a library. `marks` has pairs of
    a frame and the note of a mark that follows it."""
    game = Game()
    worker = game.start_thread(LONG_NAME)
    library = [(f"FT_Outline_Step_{depth}", "", "/usr/lib/libfreetype.so.6") for depth in range(30)]
    for frame in range(1, frames + 1):
        game.work(MAIN, 4, "update", "main")
        for function in (name for name, (_, numbers) in causes.items() if frame in numbers):
            ms = causes[function][0]
            if function == "unpack":
                game.now[worker] = game.now[MAIN]
                game.work(worker, ms, function, "run_jobs")
                game.wait_for(MAIN, worker, MUTEX, "take_asset", "main")
            else:
                game.work(MAIN, ms, *(library if function == "draw_text" else []), function, "main")
        game.end_frame()
        if frame in dict(marks):
            game.add(Entry.MARK, game.now[MAIN] + 1, dict(marks)[frame])
    return game.write(path)


def on_screen(path):
    """Each frame has 6 ms on the GPU and is shown 10 ms after its present. Frame 100 works 50 ms longer, and its GPU
    for 30 ms. The pictures of frames 200 to 204 are discarded."""
    game = Game()
    game.add(Entry.DISPLAY, START_MS, 1, 1, bits_of(50), False, "weston")
    for frame in range(1, 301):
        start, busy_ms = game.now[MAIN], 30 if frame == 100 else 6
        game.work(MAIN, 4, "update", "main")
        game.add(Entry.EVENT, game.now[MAIN] + busy_ms, GPU_WORK, 1, MAIN, ns(busy_ms), 0, frame, ns(game.now[MAIN]))
        if frame == 100:
            game.work(MAIN, 50, "bake_light", "main")
        game.end_frame()
        game.add(Entry.GPU_FRAME, game.now[MAIN], 1, ns(busy_ms))
        game.add(Entry.PICTURE, game.now[MAIN] + 10, 1, ns(10), ns(game.now[MAIN] - start), 200 <= frame <= 204)
    return game.write(path)


def video(path):
    """From frame 100 on it is 600 ms behind, and 3 frames were dropped before frame 150."""
    game = Game("player")
    for frame in range(1, 201):
        game.work(MAIN, 4, "decode", "main")
        game.end_frame(past_due_ms=600 * (frame >= 100), dropped=3 * (frame == 150))
    return game.write(path)


def with_cycles(path, source, late=(100, 250)):
    """A smooth picture, and 400 cycles of 10 ms on another thread. Those that are late work for 12 ms instead of 2."""
    game = Game()
    thread = game.start_thread("mixer")
    game.add(Entry.STREAM, START_MS, 2, 1, source, "mixer")
    for cycle in range(401):
        due = START_MS + 10 * (cycle + 1)
        if game.now[thread] < due:
            game.wait(thread, due + 0.25 - game.now[thread], SLEEP, "run_mixer")
        wake_ms = game.now[thread] - due
        game.work(thread, 2, "mix", "run_mixer")
        if cycle in late:
            game.work(thread, 10, "load_sample", "run_mixer")
        game.cycle(2, thread, due, 10, wake_ms)
        if cycle in late and source == JACK:
            game.add(Entry.XRUN, game.now[thread], 2)
        if cycle % 2:
            game.end_frame()
    return game.write(path)
