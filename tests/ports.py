"""Runs the ordinary tests on programs for other processors: 32-bit x86 as it is, and ARM under qemu-user."""

import dataclasses
import fcntl
import os
import pathlib
import shutil
import subprocess

from harness import PROGRAMS, ROOT, Workspace

AGENT = "libjudder-agent.so"
JOBS = os.environ.get("JOBS", str(os.cpu_count()))


@dataclasses.dataclass(frozen=True)
class Port:
    triple: str
    emulator: str | None = None
    debian: str | None = None
    flags: tuple[str, ...] = ()  # for the programs
    page_bytes: int | None = None


TIME64 = ("-D_TIME_BITS=64", "-D_FILE_OFFSET_BITS=64")
I386 = Port("i686-linux-gnu")
AARCH64 = Port("aarch64-linux-gnu", "qemu-aarch64", "arm64")
ARM = Port("arm-linux-gnueabihf", "qemu-arm", "armhf")
PORTS = {
    "i386": I386,
    "i386-time64": dataclasses.replace(I386, flags=TIME64),
    "aarch64": AARCH64,
    "aarch64-16k": dataclasses.replace(AARCH64, page_bytes=16384),
    "aarch64-64k": dataclasses.replace(AARCH64, page_bytes=65536),
    "arm": ARM,
    "arm-time64": dataclasses.replace(ARM, flags=(*TIME64, "-marm")),
}

# Those of tests/programs/harm that need nothing but a C compiler.
HARM_SCENES = {
    "signals.c": [
        "initial_state",
        "all_blocked",
        "all_handled",
        "reset_by_system_call",
        "own_profiler",
        "never_interrupted",
        "still_interrupted",
        "change_user",
    ],
    "state.c": ["no_company", "error_number"],
    "loading.c": ["same_addresses", "load_and_unload", "absent_functions"],
    "stacks.c": ["smallest_thread", "coroutine", "coroutine_inside_own_stack", "alternate_stacks"],
    "processes.c": ["by_fork", "by_clone", "by_fork_in_thread", "by_vfork", "by_spawn", "by_each_exec"],
}


def quietly(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def cross_install(triple, name, into, *options):
    """Builds inside the tests' own build folder, so that the next test has little to do. Returns where."""
    folder = ROOT / os.environ.get("JUDDER_BUILD", "build") / f"{name}-{triple}"
    toolchain = [f"-DCMAKE_TOOLCHAIN_FILE={ROOT}/cmake/cross.cmake", f"-DJUDDER_CROSS={triple}"]
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # tests may run side by side
        quietly("cmake", "-S", ROOT, "-B", folder, *toolchain, "-DJUDDER_WERROR=ON", *options)
        quietly("cmake", "--build", folder, "-j", JOBS)
        quietly("cmake", "--install", folder, "--prefix", into)
    return folder


def sysroot(architecture, *packages):
    return pathlib.Path(quietly(ROOT / "scripts" / "sysroot", architecture, *packages).strip())


def install_everything(port, into):
    return cross_install(port.triple, "whole", into, f"-DJUDDER_CROSS_ROOT={sysroot(port.debian)}", "-DJUDDER_TESTS=ON")


def spare_the_emulator(prefix):
    """qemu is a program of this machine, and would load this machine's agent. It gets an empty library."""
    empty = prefix / "lib" / "judder" / "lib" / "x86_64-linux-gnu" / AGENT
    empty.parent.mkdir(exist_ok=True)
    empty.unlink(missing_ok=True)
    quietly("gcc", "-shared", "-nostdlib", "-x", "c", "/dev/null", "-o", empty)


def with_own_recorder(port, prefix, into):
    """Installs the port's agent and library, under this machine's recorder."""
    if not port.emulator:
        shutil.copytree(prefix, into, symlinks=True, dirs_exist_ok=True)
        assert (into / "lib/judder/i386").exists(), "judder was built before a 32-bit compiler was installed"
        return
    cross_install(port.triple, "agent", into, "-DJUDDER_TOOL=OFF", "-DJUDDER_AGENT=ON")
    shutil.copytree(prefix / "bin", into / "bin")
    spare_the_emulator(into)


class PortWorkspace(Workspace):
    """Compiles for the port, and starts whatever is for it under its emulator."""

    def __init__(self, port, prefix, folder, root=None):
        super().__init__(prefix, folder)
        self.port = port
        self.compiler = f"{port.triple}-gcc"
        self.library_folder = prefix / ("lib" if port.emulator else "lib32")
        self.root = root or f"/usr/{port.triple}"

    def build(self, source, *flags, packages=(), name=None):
        if "sdl2" in packages:
            self.build("ports/sdl.c", "-shared", "-fPIC", name="libSDL2.so")
            flags = [*flags, f"-I{PROGRAMS}/ports", f"-L{self.folder}", "-lSDL2", f"-Wl,-rpath,{self.folder}"]
        others = [package for package in packages if package != "sdl2"]
        return super().build(source, *flags, *self.port.flags, packages=others, name=name)

    def build_scenes(self, source):
        for library in ("display", "plugin"):
            self.build(f"harm/{library}.c", "-shared", "-fPIC", "-fexceptions", name=f"lib{library}.so")
        linking = [f"-L{self.folder}", "-ldisplay", "-Wl,-z,now,--enable-new-dtags,-rpath,$ORIGIN"]
        return self.build(f"harm/{source}", *linking)

    def is_emulated(self, word):
        if not str(word).startswith("/") or str(word).endswith(".so") or not os.path.isfile(word):
            return False
        with open(word, "rb") as file:
            header = file.read(20)
        return header.startswith(b"\x7fELF") and header[18] in (40, 183)  # EM_ARM, EM_AARCH64

    def emulated(self, program):
        """Reaches qemu through a link with the program's name, since that is what the kernel calls the process."""
        link = self.folder / ".emulators" / pathlib.Path(program).name
        link.parent.mkdir(exist_ok=True)
        if not link.is_symlink():
            link.symlink_to(shutil.which(self.port.emulator))
        return [link, "-L", self.root, *(["-p", self.port.page_bytes] if self.port.page_bytes else []), program]

    def start(self, *command, env=None, **options):
        words = [part for word in command for part in (self.emulated(word) if self.is_emulated(word) else [word])]
        # An emulated cycle counter is not the recorder's.
        clock = {"JUDDER_CLOCK": "monotonic"} if self.port.emulator else {}
        return super().start(*words, env={**(env or {}), **clock}, **options)
