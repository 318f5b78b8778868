// The first page under a filter, as src/server/overview.cpp answers it.
import type { Overview } from "../data/answers.ts";
import { NONE } from "../trees/sums.ts";
import { hasTime } from "./filter.ts";
import { comparePlaces, ranked, Tally, topOrigins } from "./origins.ts";
import { type Merged, type Paths, sumByFunction } from "./paths.ts";
import type { Costs, Selection } from "./selection.ts";
import type { Stacks } from "./stacks.ts";

const MOST_ROWS = 15;

function hottest(stacks: Stacks, tree: Merged, functionCount: number, { own, inUnit }: Costs) {
  const { self, total } = sumByFunction(tree, functionCount);
  const ids = ranked(self).sort((a, b) => self[b] - self[a] || total[b] - total[a]);
  const rows = new Map(
    ids
      .slice(0, MOST_ROWS)
      .map((id) => [id, { lines: new Tally(), ownLines: new Tally(), sources: new Tally() }]),
  );
  const { places } = stacks;
  for (let stack = 1; stack < stacks.count; stack++) {
    if (own[stack] === 0) continue;
    const leaf = stacks.leaf(stack);
    const row = rows.get(places.function[leaf]);
    row?.lines.add(leaf, own[stack]);
    if (places.isOwnLine[leaf]) row?.ownLines.add(leaf, own[stack]);
    if (!row || places.isOwn[leaf]) continue;
    // A library function can be its own origin, which says nothing new: try its caller's.
    const source = [stacks.origin[stack], stacks.origin[stacks.caller[stack]]].find(
      (place) => place !== NONE && places.function[place] !== places.function[leaf],
    );
    if (source !== undefined) row.sources.add(source, own[stack]);
  }
  return [...rows].map(([id, { lines, ownLines, sources }]) => {
    const line = ownLines.heaviest(comparePlaces(stacks)) ?? lines.heaviest(comparePlaces(stacks));
    const source = sources.heaviest(comparePlaces(stacks));
    return {
      self: inUnit(self[id]),
      total: inUnit(total[id]),
      line: stacks.place(line?.[0] ?? 0),
      origin: source && {
        ...stacks.place(source[0]),
        value: inUnit(source[1]),
        via: null,
        viaValue: 0,
      },
    };
  });
}

/** Always into the costliest callee, until a function costs more by itself than any callee does. */
function heaviestPath(tree: Merged): number[] {
  const { parent, total } = tree;
  const best = new Uint32Array(parent.length);
  for (let node = 1; node < parent.length; node++) {
    const rival = best[parent[node]];
    const lead = total[node] - total[rival] || tree.function[rival] - tree.function[node];
    if (rival === 0 || lead > 0) best[parent[node]] = node;
  }
  const nodes: number[] = [];
  for (let node = best[0], self = 0; node !== 0 && total[node] > self; node = best[node]) {
    nodes.push(node);
    self = Math.max(tree.self[node], 0);
  }
  return nodes;
}

/** Each function has its costliest line on the way to the next. */
function heaviestStack(stacks: Stacks, paths: Paths, costs: Costs): Overview["heaviestStack"] {
  const tree = paths.merge(costs);
  const nodes = heaviestPath(tree);
  const lines = nodes.map(() => new Tally());
  const totals = stacks.totals(costs.own);
  // How many of the path's functions a stack has matched, or NONE once it has left the path.
  const matched = new Int32Array(stacks.count).fill(NONE, 1);
  for (let stack = 1; stack < stacks.count; stack++) {
    const caller = stacks.caller[stack];
    let depth = matched[caller];
    if (depth === NONE || totals[stack] === 0) continue;
    const first = stacks.firstLine[stacks.frame[stack]];
    let site = caller === 0 ? NONE : stacks.leaf(caller);
    for (let i = stacks.firstLine[stacks.frame[stack] + 1]; depth !== NONE && i-- > first; ) {
      const place = stacks.lines[i];
      const isOnPath =
        depth < nodes.length && stacks.places.function[place] === tree.function[nodes[depth]];
      if (isOnPath && depth > 0) lines[depth - 1].add(site, totals[stack]);
      depth = isOnPath ? depth + 1 : NONE;
      site = place;
    }
    matched[stack] = depth;
    if (depth > 0 && depth === nodes.length) lines[depth - 1].add(site, costs.own[stack]);
  }
  return nodes.map((node, depth) => ({
    ...stacks.place(lines[depth].heaviest(comparePlaces(stacks))?.[0] ?? 0),
    total: costs.inUnit(tree.total[node]),
  }));
}

/** `whole` is the overview of the whole run. */
export async function overview(
  selection: Selection,
  paths: Paths,
  functionCount: number,
  whole: Overview,
  name: string,
): Promise<Overview> {
  const { about, run, stacks } = selection.data;
  const { filter } = selection;
  const costs = await selection.costs(name);
  const metrics = await selection.metrics();
  return {
    measure: costs.measure,
    measures: await Promise.all(metrics.map((metric) => selection.measure(metric))),
    warnings: run.warnings,
    advice: whole.advice,
    isAdviceUnfiltered: true,
    faults: whole.faults.filter((_, i) => {
      const { thread, time } = run.faults[i];
      return filter.threads[thread] && hasTime(filter, time);
    }),
    hottest: hottest(stacks, paths.merge(costs), functionCount, costs),
    ownLines: topOrigins(stacks, costs, MOST_ROWS).costs,
    linesHaveCalls: true,
    heaviestStack: about.hasStacks ? heaviestStack(stacks, paths, costs) : [],
  };
}
