// Joins standard input and output to the RPC port of Perfetto's trace processor, in its WebAssembly build:
//
//     node trace_processor.cjs FOLDER_OF_THE_UI < requests > replies
"use strict";
const fs = require("node:fs");
const vm = require("node:vm");

process.chdir(process.argv[2]);
console.log = console.error;

// The engine takes itself for a web worker, and asks its server for the code.
globalThis.self = globalThis;
globalThis.location = { href: "" };
globalThis.importScripts = () => {};
globalThis.crypto ??= require("node:crypto").webcrypto;
globalThis.XMLHttpRequest = function () {
    return { open() {}, send() {}, response: fs.readFileSync("trace_processor.wasm") };
};
vm.runInThisContext(`(function (process) {${fs.readFileSync("engine_bundle.js", "utf8")}\n})`)(undefined);

const port = { postMessage: (bytes) => process.stdout.write(bytes) };
globalThis.onmessage({ data: port });
// It has started once nothing is left to run.
process.once("beforeExit", () => port.onmessage({ data: new Uint8Array(fs.readFileSync(0)) }));
