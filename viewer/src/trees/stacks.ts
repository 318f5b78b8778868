// Passes over a whole tree in preorder. Each is one loop, so depth costs nothing.

/** The columns of a `Tree`. Siblings may share a function. */
export interface Stacks {
  function: Uint32Array;
  parent: Uint32Array;
  self: Float64Array;
  total: Float64Array;
}

export interface Outline {
  /** The index just past each node's descendants. */
  end: Uint32Array;
  depth: Uint32Array;
  deepest: number;
}

const outlines = new WeakMap<Uint32Array, Outline>();

export function outlineOf({ parent }: Stacks): Outline {
  const known = outlines.get(parent);
  if (known) return known;
  const end = new Uint32Array(parent.length);
  const depth = new Uint32Array(parent.length);
  let deepest = 0;
  for (let i = 1; i < parent.length; i++) {
    depth[i] = depth[parent[i]] + 1;
    if (depth[i] > deepest) deepest = depth[i];
  }
  for (let i = parent.length - 1; i >= 0; i--) {
    if (end[i] === 0) end[i] = i + 1;
    if (i > 0 && end[parent[i]] === 0) end[parent[i]] = end[i];
  }
  const outline = { end, depth, deepest };
  outlines.set(parent, outline);
  return outline;
}

export interface FoldedStacks extends Stacks {
  /** 1 where calls of the function by itself were folded into the node. */
  isRecursive: Uint8Array;
}

/** Makes one node of a function and its direct calls of itself. */
export function foldSelfCalls(stacks: Stacks): FoldedStacks {
  const count = stacks.parent.length;
  const functions = new Uint32Array(count);
  const parent = new Uint32Array(count);
  const self = new Float64Array(count);
  const total = new Float64Array(count);
  const isRecursive = new Uint8Array(count);
  const kept = new Uint32Array(count);
  let size = 0;
  for (let i = 0; i < count; i++) {
    const above = kept[stacks.parent[i]];
    if (above !== 0 && functions[above] === stacks.function[i]) {
      kept[i] = above;
      isRecursive[above] = 1;
    } else {
      kept[i] = size;
      functions[size] = stacks.function[i];
      parent[size] = above;
      total[size++] = stacks.total[i];
    }
    self[kept[i]] += stacks.self[i];
  }
  return {
    function: functions.subarray(0, size),
    parent: parent.subarray(0, size),
    self: self.subarray(0, size),
    total: total.subarray(0, size),
    isRecursive: isRecursive.subarray(0, size),
  };
}

/** The same tree with other costs, from those of the stacks that end at each node. */
export function withSelfCosts(stacks: Pick<Stacks, "function" | "parent">, self: Float64Array) {
  const total = self.slice();
  for (let i = total.length - 1; i > 0; i--) total[stacks.parent[i]] += total[i];
  return { function: stacks.function, parent: stacks.parent, self, total };
}

/** The wanted nodes that no wanted node leads to. Their totals count each stack once. */
export function outermost(stacks: Stacks, isWanted: (functionIndex: number) => boolean): number[] {
  const { end } = outlineOf(stacks);
  const found: number[] = [];
  for (let i = 1; i < end.length; ) {
    if (isWanted(stacks.function[i])) {
      found.push(i);
      i = end[i];
    } else {
      i++;
    }
  }
  return found;
}

/** The cost of the stacks that hold any function whose entry in `matches` is 1. */
export function matchedCost(stacks: Stacks, matches: Uint8Array): number {
  let cost = 0;
  for (const node of outermost(stacks, (f) => matches[f] === 1)) cost += stacks.total[node];
  return cost;
}

/** A picture has no negative widths, which a file of differences can ask for. */
export function withoutNegatives(stacks: Stacks): Stacks {
  const { self } = stacks;
  let i = 0;
  while (i < self.length && self[i] >= 0) i++;
  if (i === self.length) return stacks;
  return withSelfCosts(
    stacks,
    self.map((value) => Math.max(0, value)),
  );
}
