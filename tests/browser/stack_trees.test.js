// The lazy trees and layouts, against slow twins that work on plain lists of stacks.
import assert from "node:assert/strict";
import { test } from "node:test";
import { buildSync } from "esbuild";
import { ROOT } from "./harness.js";
import { seededPicker } from "./offline_sources.js";

const MODULES = [
  "trees/stacks",
  "trees/open_tree",
  "trees/path_names",
  "trees/find_nodes",
  "views/flame/ordered_layout",
  "views/graph/through",
];
const contents = MODULES.map((name) => `export * from "./viewer/src/${name}.ts";`).join("\n");
const [{ text: script }] = buildSync({
  stdin: { contents, resolveDir: ROOT },
  bundle: true,
  write: false,
  globalName: "trees",
}).outputFiles;
const trees = new Function(`${script}; return trees;`)();

const FUNCTIONS = [0, 1, 2, 3];
const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8];

/** By thread. So few functions make recursion of every kind. */
function randomSamples(seed) {
  const pick = seededPicker(seed);
  return Array.from({ length: 200 }, (_, at) => ({
    stack: Array.from({ length: pick([1, 2, 3, 5, 8]) }, () => pick(FUNCTIONS)),
    value: pick([1, 2, 7]),
    thread: at < 120 ? 0 : 1,
  }));
}

const prefixes = (stack) => stack.map((_, at) => stack.slice(0, at + 1).join(""));
const sum = (samples) => samples.reduce((total, { value }) => total + value, 0);

function addUp(samples, keysOf) {
  const sums = new Map();
  for (const { stack, value } of samples) {
    for (const key of new Set(keysOf(stack))) sums.set(key, (sums.get(key) ?? 0) + value);
  }
  return sums;
}

/** Paths are digits, so their order as text is preorder. */
function treeOf(samples) {
  const totals = addUp(samples, (stack) => ["", ...prefixes(stack)]);
  const selfs = addUp(samples, (stack) => [stack.join("")]);
  const paths = [...totals.keys()].sort();
  return {
    paths,
    function: Uint32Array.from(paths, (path) => Number(path.slice(-1))),
    parent: Uint32Array.from(paths, (path) => paths.indexOf(path.slice(0, -1))),
    self: Float64Array.from(paths, (path) => selfs.get(path) ?? 0),
    total: Float64Array.from(paths, (path) => totals.get(path)),
  };
}

const pathOf = (node) =>
  trees
    .pathTo(node)
    .map((step) => step.function)
    .join("");

function allNodes(open) {
  const nodes = [open.root];
  for (const node of nodes) nodes.push(...open.children(node));
  return nodes;
}

/** What is left of a stack under the root, or null if it has no part in the tree. */
function underRoot(stack, towards, around) {
  const ordered = towards === "callees" ? stack : [...stack].reverse();
  if (around === null) return ordered;
  return ordered.includes(around) ? ordered.slice(ordered.indexOf(around) + 1) : null;
}

function checkOpenTree(samples, stacks, towards, around) {
  const open = new trees.OpenTree(stacks, { towards, around });
  const nodes = allNodes(open);
  const expected = addUp(samples, (stack) => {
    const rest = underRoot(stack, towards, around);
    return rest ? ["", ...prefixes(rest)] : [];
  });
  assert.deepEqual(new Map(nodes.map((node) => [pathOf(node), node.total])), expected);
  assert.ok(nodes.every((node) => node.depth <= open.deepest));
  for (const node of nodes) {
    assert.equal(trees.findPath(open, trees.pathName(open, node, String), String), node);
  }
  const matching = samples.filter(({ stack }) =>
    underRoot(stack, towards, around)?.some((f) => f === 0 || f === 3),
  );
  assert.equal(trees.matchedIn(open, Uint8Array.of(1, 0, 0, 1)), sum(matching));
  const firstMatches = [...expected.keys()].filter((path) => /^[^2]*2$/.test(path));
  assert.deepEqual(
    trees
      .findNodes(open, (f) => f === 2)
      .map(pathOf)
      .sort(),
    firstMatches.sort(),
  );
}

test("a tree has the costs of its stacks, whichever way and from wherever it is opened", () => {
  for (const seed of SEEDS) {
    const samples = randomSamples(seed);
    const folded = samples.map((each) => ({
      ...each,
      stack: each.stack.filter((f, at) => f !== each.stack[at - 1]),
    }));
    const tree = treeOf(samples);
    for (const towards of ["callees", "callers"]) {
      for (const around of [null, 1]) {
        checkOpenTree(samples, tree, towards, around);
        checkOpenTree(folded, trees.foldSelfCalls(tree), towards, around);
      }
    }
  }
});

test("a graph through a function counts each of its stacks once", () => {
  for (const seed of SEEDS) {
    const samples = randomSamples(seed);
    const through = samples.filter(({ stack }) => stack.includes(1));
    const { nodes, arcs } = trees.graphThrough(treeOf(samples), FUNCTIONS.length, 1);
    assert.deepEqual(
      new Map(nodes.total.entries()),
      addUp(through, (stack) => stack),
    );
    assert.deepEqual(
      new Map([...arcs.value].map((value, at) => [`${arcs.caller[at]}${arcs.callee[at]}`, value])),
      addUp(through, (stack) => stack.slice(1).map((callee, at) => `${stack[at]}${callee}`)),
    );
  }
});

function slowStretches(samples, depth) {
  const stretches = [];
  let [start, last] = [0, null];
  for (const { stack, value, thread } of samples) {
    const key = stack.length < depth ? null : `${thread} ${stack.slice(0, depth)}`;
    if (key !== null && key !== last) stretches.push([start, 0]);
    if (key !== null) stretches.at(-1)[1] += value;
    [start, last] = [start + value, key];
  }
  return stretches;
}

test("frames in order of time are the stretches for which a path stays", () => {
  for (const seed of SEEDS) {
    const samples = randomSamples(seed);
    const tree = treeOf(samples);
    const layout = new trees.OrderedLayout({
      tree,
      node: Uint32Array.from(samples, ({ stack }) => tree.paths.indexOf(stack.join(""))),
      thread: Uint32Array.from(samples, ({ thread }) => thread),
      time: Float64Array.from(samples.keys()),
      value: Float64Array.from(samples, ({ value }) => value),
    });
    for (const depth of [0, 1, 2, 5]) {
      const drawn = (least) => {
        const frames = [];
        const region = {
          left: 0,
          right: layout.total,
          firstRow: Math.max(0, depth - 1),
          lastRow: depth + 1,
          least,
        };
        layout.visit(region, { frame: (frame) => frame.depth === depth && frames.push(frame) });
        return frames;
      };
      assert.deepEqual(
        drawn(0.5).map(({ start, total }) => [start, total]),
        slowStretches(samples, depth),
      );
      for (const frame of drawn(0.5)) assert.deepEqual(layout.find(layout.nameOf(frame)), frame);
      // A coarse picture never joins two stretches, and overshoots by no more than its grain.
      for (const grain of [20, 250]) {
        for (const { start, total } of drawn(grain)) {
          const exact = layout.frameAt(start, depth);
          assert.ok(start + total <= exact.start + exact.total + grain);
        }
      }
    }
  }
});
