// The samples in order, and the graph, as src/server/calls.cpp answers them.
import type { Graph, Order } from "../data/answers.ts";
import { Pairs } from "../trees/pairs.ts";
import { NONE, sumByKey } from "../trees/sums.ts";
import { type Merged, type Paths, sumByFunction } from "./paths.ts";
import type { Selection } from "./selection.ts";

export async function order(selection: Selection, paths: Paths, name: string): Promise<Order> {
  const metric = await selection.metric(name);
  if (metric.stored.length === 0) {
    throw new Error(`'${metric.measure.name}' is not made of samples, so it has no order in time`);
  }
  if (selection.data.about.lacks.order) {
    throw new Error("this file does not say when each sample was taken");
  }
  const [costs, samples] = await Promise.all([selection.costs(name), selection.data.samples()]);
  const { nodeOf } = paths.merge(costs);
  const most = samples.time.length;
  const [node, thread] = [new Uint32Array(most), new Uint32Array(most)];
  const [time, value] = [new Float64Array(most), new Float64Array(most)];
  let last = -1;
  selection.forEachSample(samples, metric, (i, cost) => {
    if (cost <= 0) return;
    const at = nodeOf[paths.ofStack[samples.stack[i]]];
    if (last < 0 || node[last] !== at || thread[last] !== samples.thread[i]) {
      last++;
      node[last] = at;
      thread[last] = samples.thread[i];
      time[last] = samples.time[i];
    }
    value[last] += cost;
  });
  return {
    tree: paths.tree(costs),
    node: node.slice(0, last + 1),
    thread: thread.slice(0, last + 1),
    time: time.slice(0, last + 1),
    value: value.subarray(0, last + 1).map(costs.inUnit),
  };
}

/** The arc that leads to each node. */
function findArcs(tree: Merged, arcs: Pairs): Int32Array {
  const found = new Int32Array(tree.parent.length).fill(NONE);
  for (let node = 1; node < found.length; node++) {
    const parent = tree.parent[node];
    if (parent !== 0) found[node] = arcs.number(tree.function[parent], tree.function[node]);
  }
  return found;
}

export async function graph(
  selection: Selection,
  paths: Paths,
  functionCount: number,
  name: string,
): Promise<Graph> {
  const { about } = selection.data;
  const costs = await selection.costs(name);
  const tree = paths.merge(costs);
  const hasCalls = about.hasStacks && about.measures.some((measure) => measure.name === "calls");
  const counted = hasCalls ? paths.merge(await selection.costs("calls")) : null;

  const arcs = new Pairs(tree.parent.length + (counted?.parent.length ?? 0));
  const arcOf = findArcs(tree, arcs);
  const countedArcOf = counted ? findArcs(counted, arcs) : [];
  const values = sumByKey(tree, arcOf, arcs.count);
  const arcCalls = new Float64Array(arcs.count);
  for (let node = 1; counted && node < countedArcOf.length; node++) {
    if (countedArcOf[node] !== NONE) arcCalls[countedArcOf[node]] += counted.self[node];
  }

  const { self, total } = sumByFunction(tree, functionCount);
  const calls = counted && sumByFunction(counted, functionCount).self;
  const isSeen = new Uint8Array(functionCount);
  for (const { function: ids } of counted ? [tree, counted] : [tree]) {
    for (let node = 1; node < ids.length; node++) isSeen[ids[node]] = 1;
  }
  const nodes = Uint32Array.from(isSeen.keys())
    .filter((id) => isSeen[id])
    .sort((a, b) => total[b] - total[a] || a - b);
  const ranked = Uint32Array.from(values.keys()).sort(
    (a, b) =>
      values[b] - values[a] ||
      arcCalls[b] - arcCalls[a] ||
      arcs.first[a] - arcs.first[b] ||
      arcs.second[a] - arcs.second[b],
  );
  const pick = (column: Float64Array | null, rows: Uint32Array) =>
    column ? Float64Array.from(rows, (row) => column[row]) : new Float64Array();
  return {
    measure: costs.measure,
    sharesByCalls: selection.data.run.sharesByCalls,
    nodes: {
      function: nodes,
      self: pick(self, nodes).map(costs.inUnit),
      total: pick(total, nodes).map(costs.inUnit),
      calls: pick(calls, nodes),
    },
    arcs: {
      caller: ranked.map((arc) => arcs.first[arc]),
      callee: ranked.map((arc) => arcs.second[arc]),
      value: pick(values, ranked).map(costs.inUnit),
      calls: pick(counted && arcCalls, ranked),
    },
  };
}
