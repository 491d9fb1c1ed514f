// A game loop with two planted hitches, a slow function and a full collection, and then a worker.
// Frames are marked by an addon, since Node has no window. Run with --expose-gc.
const { Worker, isMainThread } = require("worker_threads");

function busyUntil(ms) {
    const end = performance.now() + ms;
    let sum = 0;
    while (performance.now() < end) for (let i = 0; i < 1e4; i++) sum = (sum * 31 + i) | 0;
    return sum;
}

function rebuildNavigation(rounds) {
    let sum = 0;
    for (let i = 0; i < rounds; i++) sum = (sum * 31 + i) % 1000003;
    return sum;
}

function loadLevel() {
    return rebuildNavigation(3e7) + 1;
}

function tidyUp() {
    globalThis.gc();
}

function mixAudio() {
    let sum = 0;
    for (let i = 0; i < 3e7; i++) sum = (sum * 33 + i) % 1000003;
    return sum;
}

function play() {
    const addon = { exports: {} };
    process.dlopen(addon, process.argv[2]);
    const world = Array.from({ length: 2e6 }, (_, id) => ({ id, near: [id] }));
    const sleeper = new Int32Array(new SharedArrayBuffer(4));
    const say = (name) => console.log(name, String(process.hrtime.bigint()));
    for (let frame = 0; frame < 90; frame++) {
        busyUntil(1);
        if (frame === 30) say("method"), loadLevel();
        if (frame === 60) say("collection"), tidyUp();
        Atomics.wait(sleeper, 0, 0, 9);
        addon.exports.frame();
    }
    new Worker(__filename).on("exit", () => console.log("objects", world.length));
}

if (isMainThread) play();
else mixAudio();
