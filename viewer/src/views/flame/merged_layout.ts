import { matchedIn } from "../../trees/find_nodes.ts";
import { ALL, type OpenNode, type OpenTree } from "../../trees/open_tree.ts";
import { findPath, pathName } from "../../trees/path_names.ts";
import { firstRowOf } from "./first_row.ts";
import { type Layout, lastAtMost, type Region, type Visitor } from "./layout.ts";

function visit(tree: OpenTree, region: Region, visitor: Visitor<OpenNode>) {
  let row = [tree.root];
  for (let depth = 0; row.length > 0; depth++) {
    if (depth >= region.firstRow) for (const node of row) visitor.frame(node);
    if (depth >= region.lastRow) return;
    const next: OpenNode[] = [];
    for (const node of row) {
      const children = tree.children(node);
      const first = lastAtMost(children.length, (i) => children[i].start, region.left);
      for (let i = Math.max(first, 0); i < children.length; i++) {
        const child = children[i];
        if (child.start >= region.right) break;
        if (child.total >= region.least) {
          if (child.start + child.total > region.left) next.push(child);
          continue;
        }
        // The costliest come first, so the rest are narrow too.
        const last = children[children.length - 1];
        const width = last.start + last.total - child.start;
        if (depth + 1 >= region.firstRow) visitor.crowd?.(depth + 1, child.start, width);
        break;
      }
    }
    row = next;
  }
}

function frameAt(tree: OpenTree, position: number, depth: number): OpenNode | null {
  let node: OpenNode | undefined = tree.root;
  while (node && position >= node.start && position < node.start + node.total) {
    if (node.depth === depth) return node;
    const children = tree.children(node);
    node = children[lastAtMost(children.length, (i) => children[i].start, position)];
  }
  return null;
}

/** Equal paths merged, with the costliest on the left. No cost may be negative. */
export function mergedLayout(tree: OpenTree): Layout<OpenNode> {
  const isTopDown = tree.towards === "callees" && tree.root.function === ALL;
  return {
    total: tree.root.total,
    rows: tree.deepest + 1,
    visit: (region, visitor) => visit(tree, region, visitor),
    frameAt: (position, depth) => frameAt(tree, position, depth),
    nameOf: (frame, keyOf) => pathName(tree, frame, keyOf),
    find(name, keyOf) {
      let node = findPath(tree, name, keyOf);
      while (node.parent && node.total === 0) node = node.parent;
      return node.parent ? node : null;
    },
    matchedCost: (matches) => matchedIn(tree, matches),
    firstRow: (visibleRows) => (isTopDown ? firstRowOf(tree.stacks, visibleRows) : 0),
  };
}
