"""Prints all by which a script might tell that it is being recorded, and does what a hook could break."""

import sys

print(sorted(sys.modules), sys.path, sys.flags, sys.getprofile(), sys.gettrace(), len(sys.meta_path))
print(sorted(kind.__name__ for kind in object.__subclasses__()))

import gc  # noqa: E402
import os  # noqa: E402
import threading  # noqa: E402

print(gc.callbacks, sorted(name for name in os.environ if "PYTHON" in name), len(threading.enumerate()))
print([thing for thing in gc.get_objects() if "judder" in str(getattr(type(thing), "__name__", ""))])
print([thing for thing in gc.get_objects() if type(thing) is type(len) and "judder" in thing.__name__])


def failing(phase, info):
    raise ValueError(phase)


gc.disable()
sys.unraisablehook = lambda unraisable: print(unraisable.exc_value, unraisable.object is failing)
gc.callbacks += [failing, lambda phase, info: print(phase, info["generation"], sorted(info))]
gc.collect(1)
gc.callbacks.clear()
del sys.modules["gc"]
print(__import__("gc").callbacks is gc.callbacks)


def descend(depth):
    try:
        return descend(depth + 1), [[], [], []]
    except RecursionError:
        return depth, [[], [], [], [], []]


gc.enable()
gc.set_threshold(1)
descend(0)
gc.set_threshold(700)
sys.stdout.flush()
if not os.fork():
    gc.collect()
    sys.exit(3)
print(os.wait()[1])


def show_name():
    with open("/proc/thread-self/comm") as name:
        print(name.read())


thread = threading.Thread(target=show_name, name="another name")
thread.start()
thread.join()
gc.collect(2)
