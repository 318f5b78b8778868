// Finds functions in an open tree by way of the whole one, so that only their paths are opened.
import { ALL, type OpenNode, type OpenTree } from "./open_tree.ts";
import { matchedCost, outlineOf } from "./stacks.ts";

export const MOST_FOUND = 200;
// The paths that are followed hold no more frames than this, apart from the first.
const MOST_STEPS = 200_000;

/** A stretch of one stack in the whole tree, from `inner` up to `outer`. */
interface Route {
  inner: number;
  outer: number;
  value: number;
}

type IsWanted = (functionIndex: number) => boolean;

function routesDown({ stacks, rootParts }: OpenTree, isWanted: IsWanted): Route[] {
  const { end } = outlineOf(stacks);
  const routes: Route[] = [];
  for (const outer of rootParts.places) {
    for (let inner = outer + 1; inner < end[outer]; ) {
      if (isWanted(stacks.function[inner])) {
        routes.push({ inner, outer, value: stacks.total[inner] });
        inner = end[inner];
      } else {
        inner++;
      }
    }
  }
  return routes;
}

function routesUp({ stacks, rootParts, root }: OpenTree, isWanted: IsWanted): Route[] {
  const nearest = new Uint32Array(stacks.parent.length);
  for (let i = 1; i < nearest.length; i++) {
    nearest[i] = isWanted(stacks.function[i]) ? i : nearest[stacks.parent[i]];
  }
  const routes: Route[] = [];
  for (const [i, inner] of rootParts.places.entries()) {
    const outer = nearest[root.function === ALL ? inner : stacks.parent[inner]];
    if (outer !== 0) routes.push({ inner, outer, value: stacks.self[rootParts.ends[i]] });
  }
  return routes;
}

/** The functions from the root's child to the route's wanted end. */
function functionsOn({ stacks, towards, root }: OpenTree, { inner, outer }: Route): number[] {
  const path: number[] = [];
  for (let at = inner; at !== outer; at = stacks.parent[at]) path.push(stacks.function[at]);
  if (towards === "callees") return path.reverse();
  path.push(stacks.function[outer]);
  return root.function === ALL ? path : path.slice(1);
}

/** The costliest nodes of wanted functions, leaving out those that lie under another. */
export function findNodes(tree: OpenTree, isWanted: IsWanted): OpenNode[] {
  const isDown = tree.towards === "callees";
  const routes = (isDown ? routesDown : routesUp)(tree, isWanted).sort((a, b) => b.value - a.value);
  const firstLevel = new Map(tree.children(tree.root).map((node) => [node.function, node]));
  const found = new Set([...firstLevel.values()].filter((node) => isWanted(node.function)));
  let steps = 0;
  for (const route of routes) {
    if (found.size >= MOST_FOUND || steps > MOST_STEPS) break;
    const path = functionsOn(tree, route);
    steps += path.length;
    let node = firstLevel.get(path[0]);
    for (let i = 1; node && i < path.length; i++) {
      node = tree.children(node).find((child) => child.function === path[i]);
    }
    if (node) found.add(node);
  }
  // A tree of callers is read by its first level.
  const rank = (node: OpenNode) => (isDown || node.depth === 1 ? 0 : 1);
  return [...found].sort((a, b) => rank(a) - rank(b) || b.total - a.total);
}

/** The cost of this tree's paths that hold a match, each counted once. */
export function matchedIn(tree: OpenTree, matches: Uint8Array): number {
  if (tree.root.function === ALL) return matchedCost(tree.stacks, matches);
  if (matches[tree.root.function] === 1) return tree.root.total;
  const routes = (tree.towards === "callees" ? routesDown : routesUp)(
    tree,
    (f) => matches[f] === 1,
  );
  return routes.reduce((sum, { value }) => sum + value, 0);
}
