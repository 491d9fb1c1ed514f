"""A 60 Hz game that knows nothing of judder. Each argument is a hitch.

It prints each one's name, when it was, and how long the threads waited for a CPU in its frame.
"""

import gc
import pathlib
import queue
import re
import sys
import threading
import time

import pygame

BACKTRACKING = re.compile("(a+)+b")
patterns, orders, levels = queue.Queue(), queue.Queue(), queue.Queue()


def letters_for(seconds):
    for count in range(10, 40):
        start = time.thread_time()
        BACKTRACKING.match("a" * count)
        if time.thread_time() - start > seconds:
            return count


def check_name(count):
    BACKTRACKING.match("a" * count)


def validate_names():
    while True:
        check_name(patterns.get())


def build_level():
    end = time.thread_time() + 0.1
    while time.thread_time() < end:
        sum(range(2000))


def load_levels():
    while orders.get():
        levels.put(build_level())


def free_level():
    gc.collect()


def rename_player():
    patterns.put(LETTERS)
    while not patterns.empty():  # so that the hitch falls in this frame
        time.sleep(0.001)


def save_game():
    time.sleep(0.15)


def next_level():
    orders.put(True)
    levels.get()


def run_delay_ns():
    return sum(int(path.read_text().split()[1]) for path in pathlib.Path("/proc/self/task").glob("*/schedstat"))


def main():
    pygame.display.init()
    screen = pygame.display.set_mode((64, 64))
    threading.Thread(target=validate_names, name="validator", daemon=True).start()
    threading.Thread(target=load_levels, name="loader", daemon=True).start()
    clock = pygame.time.Clock()
    for hitch in [None, *sys.argv[1:], None]:
        for frame in range(20):
            if hitch and frame == 9:
                delay_before_ns = run_delay_ns()
            if hitch and frame == 10:
                start_ns = time.monotonic_ns()
                globals()[hitch]()
            screen.fill((frame, 0, 0))
            clock.tick(60)
            pygame.display.flip()
            if hitch and frame == 10:
                print(hitch, start_ns, run_delay_ns() - delay_before_ns)


LETTERS = letters_for(0.08)
gc.disable()
world = [[[]] for _ in range(1_200_000)]
main()
