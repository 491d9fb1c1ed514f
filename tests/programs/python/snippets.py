"""What the manual's fragments of Python take for granted. Each is run after this."""

import itertools
import sys
import types

import judder  # noqa: F401

canvas, number, host, packet, count = None, 3, "attic", b"\x01\xff", 1
header = types.SimpleNamespace(kind=1, length=2)


def compose(canvas):
    return canvas


class matrix:
    swaps = itertools.count()

    @classmethod
    def SwapOnVSync(cls, canvas):
        if next(cls.swaps) == 20:
            sys.exit()
        return canvas


class Level:
    def parse(self):
        pass


def load_level():
    Level().parse()
