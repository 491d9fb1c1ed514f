// For the given seconds, three threads allocate, compile new functions and check their results. Workers come and go.
const assert = require("assert");
const { Worker, isMainThread, workerData } = require("worker_threads");

function buildTree(depth) {
    return depth ? [buildTree(depth - 1), buildTree(depth - 1)] : [];
}

function countNodes(tree) {
    return tree.length ? 1 + countNodes(tree[0]) + countNodes(tree[1]) : 1;
}

function runFreshCode(round) {
    const fresh = new Function("n", `let sum = 0; for (let i = 0; i < n; i++) sum += ${round}; return sum;`);
    assert.equal(fresh(20000), 20000 * round);
    assert(new RegExp(`^a+${round}$`).test(`aaa${round}`));
}

function churnUntil(end) {
    const kept = [];
    for (let round = 1; Date.now() < end; round++) {
        kept[round % 64] = buildTree(12);
        assert.equal(countNodes(kept[round % 64]), 2 ** 13 - 1);
        runFreshCode(round);
    }
}

if (isMainThread) {
    const end = Date.now() + 1000 * Number(process.argv[2]);
    const hire = () => {
        if (Date.now() < end) new Worker(__filename, { workerData: Math.min(end, Date.now() + 3000) }).on("exit", hire);
    };
    const step = () => {
        churnUntil(Math.min(end, Date.now() + 100));
        if (Date.now() < end) setImmediate(step);
    };
    hire(), hire(), step();
} else {
    churnUntil(workerData);
}
