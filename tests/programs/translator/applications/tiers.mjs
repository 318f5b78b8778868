// Code that is optimised, deoptimised and collected, WebAssembly that traps, a worker and a child.
import { execFileSync } from "node:child_process";
import { Worker } from "node:worker_threads";

function sum(items) {
  let total = 0;
  for (const item of items) total += item.value;
  return total;
}

for (const make of [(n) => ({ value: n }), (n) => ({ n, value: n / 4 }), (n) => ({ value: `${n}` })]) {
  let last;
  for (let turn = 0; turn < 300; turn++) last = sum(Array.from({ length: 500 }, (_, n) => make(n)));
  console.log(String(last).slice(0, 20));
}
console.log("a1b22c333".repeat(5000).replace(/\d+/g, (digits) => digits.length).length);

// (module (memory 1) (func (export "f") (param i32) (result i32) (i32.load (local.get 0))))
const bytes = "0061736d0100000001060160017f017f030201000503010001070501016600000a0901070020002802000b";
const load = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(bytes, "hex"))).exports.f;
const overflow = () => overflow() + 1;
for (const action of [() => load(8), () => load(1 << 20), overflow]) {
  try {
    console.log(action());
  } catch (error) {
    console.log(error.message);
  }
}

console.log(execFileSync("echo", ["child"], { encoding: "utf8" }));
const source = "require('worker_threads').parentPort.postMessage(6 * 7)";
new Worker(source, { eval: true }).on("message", console.log);
