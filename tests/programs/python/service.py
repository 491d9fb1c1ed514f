"""A display service that uses the frame API, and prints its own numbers."""

import asyncio
import gc
import time

import judder

PERIOD_NS = 10_000_000


@judder.zone
def compose(count):
    return count and compose(count - 1)


@judder.zone("fetch")
async def fetch():
    await asyncio.sleep(0.2)
    return "fetched"


@judder.zone("lines")
def lines():
    try:
        yield (yield 1)
    except KeyError:
        yield "caught"


judder.set_refresh(100, "panel")
judder.set_fact("panel", "128x64")
start_ns = time.monotonic_ns()
for number in [*range(20), *range(21, 40)]:
    with judder.zone("draw"):
        compose(2)
    if number == 21:
        judder.op("extend", 640)
        judder.op("cancelled")
        judder.op_withdraw("cancelled")
        with judder.pause("reload", 5):
            gc.collect()
    time_ns = start_ns + number * PERIOD_NS
    time.sleep(max(0, time_ns - time.monotonic_ns()) / 1e9)
    judder.frame("panel", time_ns=time_ns, blit_ns=1_000_000, wait_ns=2_000_000)
totals = judder.totals("panel")
print(totals and (totals.frames, totals.late_frames, totals.worst_interval_ns, totals.refresh_hz))
judder.mark("played")

assert asyncio.run(fetch()) == "fetched" and asyncio.iscoroutinefunction(fetch) and compose.__name__ == "compose"
generator = lines()
assert [next(generator), generator.send(2), generator.throw(KeyError())] == [1, 2, "caught"]
