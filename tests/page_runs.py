"""The simulated runs that the page's tests open."""

from simulation import FACT, MAIN, MUTEX, SLEEP, START_MS, STATISTIC, Game

MARKUP = "</script><img src=//x onerror=alert(1)><!--\"'&amp;"
READ_LEVEL = "<img src=x onerror=alert(3)>"
LONG_NAME = "AsyncAssetDecompressionWorkerForTheOpenWorld"


def hostile(path, is_calm=False):
    """Two freezes, in frames 41 and 61, or only the first. Each name that it can give is markup or an escape."""
    game = Game("hostile", f"./hostile '{MARKUP}'")
    game.add(FACT, START_MS, f"fact{MARKUP}", "__proto__")
    game.add(STATISTIC, START_MS, 1, 1, 1, "tiles", MARKUP)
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


def adventure(path, frames=600, **causes):
    """Each cause is a function's name, with its ms and the frames that it runs in.

    `unpack` runs on a thread with a long name, and `draw_text` deep inside a library."""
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
    return game.write(path)
