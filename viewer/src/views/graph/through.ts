import type { Graph, Tree } from "../../data/answers.ts";
import { Pairs } from "../../trees/pairs.ts";
import { outermost, outlineOf, withSelfCosts } from "../../trees/stacks.ts";
import { NONE, sumByKey } from "../../trees/sums.ts";

/** The graph of the stacks that hold one function, as `--focus` gives. Its total stays the whole. */
export function graphThrough(tree: Tree, functionCount: number, chosen: number): Graph {
  const { end } = outlineOf(tree);
  const kept = new Float64Array(end.length);
  for (const node of outermost(tree, (f) => f === chosen))
    kept.set(tree.self.subarray(node, end[node]), node);
  const stacks = withSelfCosts(tree, kept);

  const self = new Float64Array(functionCount);
  const pairs = new Pairs(end.length);
  const arcOf = new Int32Array(end.length).fill(NONE);
  for (let node = 1; node < end.length; node++) {
    const parent = tree.parent[node];
    self[tree.function[node]] += kept[node];
    if (parent === 0 || stacks.total[node] === 0) continue;
    arcOf[node] = pairs.number(tree.function[parent], tree.function[node]);
  }
  const none = new Float64Array();
  return {
    measure: tree.measure,
    sharesByCalls: false,
    nodes: {
      function: Uint32Array.from(self.keys()),
      self,
      total: sumByKey(stacks, tree.function, functionCount),
      calls: none,
    },
    arcs: {
      caller: new Uint32Array(pairs.first.buffer, 0, pairs.count),
      callee: new Uint32Array(pairs.second.buffer, 0, pairs.count),
      value: sumByKey(stacks, arcOf, pairs.count),
      calls: none,
    },
  };
}
