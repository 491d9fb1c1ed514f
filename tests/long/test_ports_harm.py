"""A 32-bit x86 program observes the same with judder as without."""

import pytest
from ports import HARM_SCENES, PORTS, PortWorkspace
from scenes import WHOLE


@pytest.mark.parametrize("port", ["i386", "i386-time64"])
@pytest.mark.parametrize("source", HARM_SCENES)
def test_observes_the_same(work, port, source):
    work = PortWorkspace(PORTS[port], work.prefix, work.folder)
    program = work.build_scenes(source)
    for scene in HARM_SCENES[source]:
        bare, recorded = work.run(program, scene), work.record(program, scene, flags=["--quiet"])
        assert (scene, recorded.stdout, recorded.stderr) == (scene, bare.stdout, bare.stderr)
        assert max(work.frame_counts()) >= WHOLE, scene
