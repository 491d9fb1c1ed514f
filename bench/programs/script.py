"""A fixed piece of work: deep calls, and allocation."""

import time


def fibonacci(number: int) -> int:
    return number if number < 2 else fibonacci(number - 1) + fibonacci(number - 2)


def build_words(count: int) -> int:
    return len(sorted(str(number) for number in range(count)))


start_s = time.monotonic()
for _ in range(10):
    fibonacci(30)
    build_words(300_000)
print("seconds", time.monotonic() - start_s)
