import type { Functions, Tree } from "../../data/answers.ts";

/**
 * Ends each stack at the user's innermost function, where it has one. From the bottom up, a heap
 * would otherwise start with the same few allocators.
 */
export function endAtOwnCode(tree: Tree, functions: Functions): Tree {
  const count = tree.parent.length;
  const isOwn = (node: number) => node !== 0 && functions.origin[tree.function[node]] === 1;
  const leadsToOwn = new Uint8Array(count);
  for (let node = count - 1; node > 0; node--) {
    if (leadsToOwn[node] || isOwn(node)) leadsToOwn[node] = leadsToOwn[tree.parent[node]] = 1;
  }
  const isUnderOwn = new Uint8Array(count);
  // Each node's index in the result or, if it is left out, that of the node that takes its cost.
  const heir = new Uint32Array(count);
  const kept = [0];
  const self = [tree.self[0]];
  for (let node = 1; node < count; node++) {
    const parent = tree.parent[node];
    isUnderOwn[node] = Number(isUnderOwn[parent] === 1 || isOwn(parent));
    if (isUnderOwn[node] && !leadsToOwn[node]) {
      heir[node] = heir[parent];
      self[heir[node]] += tree.self[node];
    } else {
      heir[node] = kept.push(node) - 1;
      self.push(tree.self[node]);
    }
  }
  return {
    measure: tree.measure,
    function: Uint32Array.from(kept, (node) => tree.function[node]),
    parent: Uint32Array.from(kept, (node) => heir[tree.parent[node]]),
    self: Float64Array.from(self),
    total: Float64Array.from(kept, (node) => tree.total[node]),
  };
}
