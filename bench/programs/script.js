// A fixed piece of work: deep calls, and allocation.
function fibonacci(number) {
    return number < 2 ? number : fibonacci(number - 1) + fibonacci(number - 2);
}

function buildWords(count) {
    return Array.from({ length: count }, (_, number) => ({ word: `word ${number}` })).filter((item) => item.word).length;
}

const startMs = performance.now();
for (let turn = 0; turn < 12; turn++) {
    fibonacci(34);
    buildWords(300000);
}
console.log("seconds", (performance.now() - startMs) / 1000);
