// Stacks merged by function, and their sums, by the rules of src/analysis/call_tree.cpp.
import type { Tree } from "../data/answers.ts";
import { Pairs } from "../trees/pairs.ts";
import { NONE, sumByKey } from "../trees/sums.ts";
import type { Costs } from "./selection.ts";
import type { Stacks } from "./stacks.ts";

/** A tree whose costs are still whole numbers. */
export interface Merged extends Omit<Tree, "measure"> {
  /** By path: its node, or 0 if it has no cost. */
  nodeOf: Uint32Array;
}

/** Path 0 is empty, and a path's number is greater than its caller's. */
export class Paths {
  readonly ofStack: Int32Array;
  readonly caller: Int32Array;
  readonly function: Int32Array;
  readonly count: number;
  private readonly merged = new WeakMap<Costs, Merged>();

  constructor(
    stacks: Stacks,
    private readonly names: string[],
  ) {
    const { frame, firstLine, lines, places } = stacks;
    let most = 1;
    for (let stack = 1; stack < stacks.count; stack++) {
      most += firstLine[frame[stack] + 1] - firstLine[frame[stack]];
    }
    const pairs = new Pairs(most);
    pairs.number(NONE, 0);
    this.ofStack = new Int32Array(stacks.count);
    for (let stack = 1; stack < stacks.count; stack++) {
      let path = this.ofStack[stacks.caller[stack]];
      for (let i = firstLine[frame[stack] + 1]; i-- > firstLine[frame[stack]]; ) {
        path = pairs.number(path, places.function[lines[i]]);
      }
      this.ofStack[stack] = path;
    }
    this.caller = pairs.first;
    this.function = pairs.second;
    this.count = pairs.count;
  }

  merge(costs: Costs): Merged {
    const merged = this.merged.get(costs) ?? this.addUp(costs);
    this.merged.set(costs, merged);
    return merged;
  }

  tree(costs: Costs): Tree {
    const { nodeOf: _, self, total, ...shape } = this.merge(costs);
    const { measure, inUnit } = costs;
    return { ...shape, measure, self: self.map(inUnit), total: total.map(inUnit) };
  }

  private addUp(costs: Costs): Merged {
    const { count, caller } = this;
    const own = new Float64Array(count);
    const isUsed = new Uint8Array(count);
    for (let stack = 0; stack < costs.own.length; stack++) {
      if (costs.own[stack] === 0) continue;
      own[this.ofStack[stack]] += costs.own[stack];
      isUsed[this.ofStack[stack]] = 1;
    }
    const totals = own.slice();
    const firstCallee = new Int32Array(count);
    const nextCallee = new Int32Array(count);
    let size = 1;
    for (let path = count - 1; path > 0; path--) {
      if (!isUsed[path]) continue;
      size++;
      isUsed[caller[path]] = 1;
      totals[caller[path]] += totals[path];
      nextCallee[path] = firstCallee[caller[path]];
      firstCallee[caller[path]] = path;
    }
    own[0] += costs.total - totals[0];
    totals[0] = costs.total;

    const tree = {
      function: new Uint32Array(size),
      parent: new Uint32Array(size),
      self: new Float64Array(size),
      total: new Float64Array(size),
      nodeOf: new Uint32Array(count),
    };
    const lightestFirst = (a: number, b: number) =>
      totals[a] - totals[b] || this.compareNames(this.function[b], this.function[a]);
    const pending = [0];
    for (let node = 0; node < size; node++) {
      const path = pending.pop() ?? 0;
      tree.nodeOf[path] = node;
      tree.function[node] = this.function[path];
      tree.parent[node] = path === 0 ? 0 : tree.nodeOf[caller[path]];
      tree.self[node] = own[path];
      tree.total[node] = totals[path];
      const start = pending.length;
      for (let each = firstCallee[path]; each !== 0; each = nextCallee[each]) pending.push(each);
      if (pending.length - start < 2) continue;
      for (const each of pending.splice(start).sort(lightestFirst)) pending.push(each);
    }
    return tree;
  }

  private compareNames(a: number, b: number): number {
    const { names } = this;
    return names[a] === names[b] ? a - b : names[a] < names[b] ? -1 : 1;
  }
}

/** Each function's cost, by itself and with its callees. */
export function sumByFunction(tree: Merged, count: number) {
  const self = new Float64Array(count);
  for (let node = 1; node < tree.self.length; node++) self[tree.function[node]] += tree.self[node];
  return { self, total: sumByKey(tree, tree.function, count) };
}
