"""All of judder, cross-built, on Debian's own ARM kernels under qemu-system.

Unlike qemu-user, this has the processor's real /proc, signals, timers, exec and perf. The emulated clock counts
instructions, so the load on this machine cannot make a frame late."""

import base64
import json
import re
import shutil

import pytest
from e2e.test_causes import ALONE, THROUGH_A_WORKER
from e2e.test_presents import named_hitches
from ports import AARCH64, ARM, HARM_SCENES, PortWorkspace, install_everything, quietly, sysroot
from scenes import WHOLE

WIDE = ("arm64", "linux-image-cloud-arm64", "qemu-system-aarch64", "cortex-a72")
NARROW = ("armhf", "linux-image-armmp", "qemu-system-arm", "cortex-a15")
SYSTEMS = {"aarch64": (AARCH64, *WIDE), "arm": (ARM, *NARROW), "arm-on-aarch64": (ARM, *WIDE)}
HITCHES = ["cpu", *ALONE, *THROUGH_A_WORKER]
SCENES = [f"{source[:-2]}.{scene}" for source, scenes in HARM_SCENES.items() for scene in scenes]

INIT = f"""#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
mkdir /dev/shm; mount -t tmpfs shm /dev/shm
ip link set lo up
export PATH=/bin:/judder/bin LD_LIBRARY_PATH=/lib:/work
cd /work
for perf in 0 1; do
    JUDDER_PERF=$perf judder run -q --refresh 50 -o $perf.judder --stats-file $perf.stats -- \\
        sh -c './hitches {" ".join(HITCHES)}' >$perf.printed
    judder report --json $perf.judder >$perf.report
done
for scene in {" ".join(SCENES)}; do
    ./${{scene%.*}} ${{scene#*.}} >$scene.bare 2>&1; echo "status $?" >>$scene.bare
    JUDDER_PERF=0 judder run -q -o $scene.judder -- ./${{scene%.*}} ${{scene#*.}} >$scene.recorded 2>&1
    echo "status $?" >>$scene.recorded
done
echo "[[[$(tar cz [01].* *.bare *.recorded *.*.judder | base64)]]]"
poweroff -f
"""


def copy_libraries(program, root, into):
    """Those that it needs, and that they need."""
    for name in re.findall(r"NEEDED.*\[(.*)\]", quietly("readelf", "--dynamic", program)):
        if not (into / name).exists():
            copy_libraries(shutil.copy(next(root.glob(f"**/lib/*-linux-*/{name}")), into / name), root, into)


def boot(work, port, kernel_architecture, kernel_package, emulator, processor):
    """Leaves the files that INIT makes in the workspace."""
    image = work.folder / "image"
    for folder in ("bin", "lib", "proc", "sys", "dev", "work"):
        (image / folder).mkdir(parents=True)
    install_everything(port, image / "judder")
    copy_libraries(image / "judder/bin/judder", sysroot(port.debian), image / "lib")
    shutil.copy(sysroot(port.debian, "busybox-static") / "bin/busybox", image / "bin")
    guest = PortWorkspace(port, image / "judder", image / "work")
    guest.build("hitches.c", packages=["sdl2"])
    for source in HARM_SCENES:
        guest.build_scenes(source)
    (image / "init").write_text(INIT)
    (image / "init").chmod(0o755)
    work.run("sh", "-c", "cd image && find . | cpio --quiet -o -H newc >../image.cpio")

    kernel = next(sysroot(kernel_architecture, kernel_package).glob("boot/vmlinuz-*"))
    machine = ["-machine", "virt", "-cpu", processor, "-m", "768", "-nic", "none", "-nographic", "-no-reboot"]
    booting = ["-kernel", kernel, "-initrd", "image.cpio", "-append", "console=ttyAMA0 loglevel=1 panic=-1"]
    console = work.run(emulator, *machine, "-icount", "shift=0,sleep=off", *booting, timeout=1200).stdout
    archive = re.search(r"\[\[\[(.*)\]\]\]", console, re.DOTALL)
    assert archive, console
    print(console[: archive.start()])
    (work.folder / "results.tar.gz").write_bytes(base64.b64decode(archive[1]))
    work.run("tar", "xf", "results.tar.gz")


@pytest.mark.parametrize("system", SYSTEMS)
def test_no_harm_is_done_and_every_hitch_is_explained(work, system):
    boot(work, *SYSTEMS[system])
    for scene in SCENES:
        bare, recorded = ((work.folder / f"{scene}.{way}").read_text() for way in ("bare", "recorded"))
        assert (scene, recorded) == (scene, bare)
        assert bare.endswith("status 0\n"), (scene, bare)
        assert max(work.frame_counts(f"{scene}.judder")) >= WHOLE, scene

    for perf in "01":
        report = json.loads((work.folder / f"{perf}.report").read_text())
        assert report["streams"] == work.report(path=f"{perf}.judder")["streams"]
        assert ("wakeups" in report["evidence"]) == (perf == "1")
        (stream,) = report["streams"]
        assert stream["frames"] == 40 + 6 * len(HITCHES) - 1
        assert stream["totals"].items() <= json.loads((work.folder / f"{perf}.stats").read_text())["totals"].items()

        hitches = named_hitches(stream, (work.folder / f"{perf}.printed").read_text())
        causes = {name: hitch["cause"] for name, hitch in hitches.items()}
        print(
            perf, report["notes"], *((name, c["kind"], c["thread"], c["stack"]) for name, c in causes.items()), sep="\n"
        )
        assert {name: (cause["kind"], cause["thread"]) for name, cause in causes.items()} == {
            "cpu": ("cpu", "hitches"),
            **{name: (kind, "hitches") for name, (kind, _) in ALONE.items()},
            **dict.fromkeys(THROUGH_A_WORKER, ("sleep", "worker")),
        }
        # The C library of 32-bit ARM has no call-frame information, so a stack that is taken inside it ends there.
        for name in set(HITCHES) - (set() if system == "aarch64" else {"cpu", "scans"}):
            assert ("slow_job" if name in THROUGH_A_WORKER else name) in causes[name]["stack"], (name, causes[name])
