// Lays out a treemap from the outside in, so that only nodes with room are ever opened.
import { hierarchy, treemap } from "d3-hierarchy";
import type { OpenNode, OpenTree } from "../../trees/open_tree.ts";

export const TITLE_HEIGHT = 19;
const MARGIN = 3;
const GAP = 2;
const LEAST_SIDE = 5;
const LEAST_AREA = 60;
const MOST_TILES = 1200;
// A function that gives a single callee this much of its cost only hands it on.
const HANDED_ON = 0.98;

export interface Tile {
  node: OpenNode;
  /** The end of a chain of library functions that share the tile, or else `node`. */
  last: OpenNode;
  level: number;
  x: number;
  y: number;
  width: number;
  height: number;
}

interface Piece {
  node?: OpenNode;
  value?: number;
  children?: Piece[];
}

function endOfChain(tree: OpenTree, node: OpenNode, isOwn: (f: number) => boolean): OpenNode {
  let last = node;
  while (!isOwn(last.function)) {
    const next = tree.children(last)[0];
    if (!next || next.total < node.total * HANDED_ON || isOwn(next.function)) break;
    last = next;
  }
  return last;
}

/** Each tile comes after the one around it. What a tile's callees leave bare is its own cost. */
export function layTiles(
  tree: OpenTree,
  size: { width: number; height: number },
  isOwn: (functionIndex: number) => boolean,
): Tile[] {
  const tiles: Tile[] = [{ node: tree.root, last: tree.root, level: 0, x: 0, y: 0, ...size }];
  for (let i = 0; i < tiles.length && tiles.length < MOST_TILES; i++) {
    const outer = tiles[i];
    const width = outer.width - 2 * MARGIN;
    const height = outer.height - TITLE_HEIGHT - MARGIN;
    if (width < 4 * LEAST_SIDE || height < 2 * LEAST_SIDE) continue;

    const least = (outer.node.total * LEAST_AREA) / (width * height);
    const callees = tree
      .children(outer.last)
      .filter((node) => node.total >= least && node.total > 0);
    const rest = callees.reduce((sum, node) => sum - node.total, outer.node.total);
    const children: Piece[] = callees.map((node) => ({ node, value: node.total }));
    if (rest > 0) children.push({ value: rest });
    // Tiles come out squarest in order of size.
    children.sort((a, b) => (b.value ?? 0) - (a.value ?? 0));
    const pieces = hierarchy<Piece>({ children }).sum((piece) => piece.value ?? 0);
    const laid = treemap<Piece>().size([width, height]).paddingInner(GAP).round(true)(pieces);

    for (const { data, x0, y0, x1, y1 } of laid.children ?? []) {
      if (!data.node || x1 - x0 < LEAST_SIDE || y1 - y0 < LEAST_SIDE) continue;
      tiles.push({
        node: data.node,
        last: endOfChain(tree, data.node, isOwn),
        level: outer.level + 1,
        x: outer.x + MARGIN + x0,
        y: outer.y + TITLE_HEIGHT + y0,
        width: x1 - x0,
        height: y1 - y0,
      });
    }
  }
  return tiles;
}
