/** In place of an index: no key, place or function. */
export const NONE = -1;

/** Adds up a tree's nodes by their keys. A key that comes again within itself counts once. */
export function sumByKey(
  tree: { parent: ArrayLike<number>; total: Float64Array },
  keys: ArrayLike<number>,
  keyCount: number,
): Float64Array {
  const sums = new Float64Array(keyCount);
  const open = new Int32Array(keyCount);
  for (let node = 1; node < keys.length; node++) {
    for (let left = node - 1; left !== tree.parent[node]; left = tree.parent[left]) {
      if (keys[left] !== NONE) open[keys[left]]--;
    }
    if (keys[node] !== NONE && open[keys[node]]++ === 0) sums[keys[node]] += tree.total[node];
  }
  return sums;
}
