// Which nodes of a tree are open, and so which are rows.
import { ALL, type OpenNode, type OpenTree, pathTo } from "../../trees/open_tree.ts";
import type { KeyOf } from "../../trees/path_names.ts";

// The hot path goes on to a child that has at least this much of its parent's cost.
const HOT_SHARE = 0.3;
// Opening all under a node stops at this many rows.
const MOST_OPENED = 20_000;

export class Rows {
  readonly tree: OpenTree;
  readonly keyOf: KeyOf;
  private readonly opened = new Set<OpenNode>();
  /** Those that are open only to show a match, until the next one. */
  private lent: OpenNode[] = [];
  private listed: OpenNode[] | null = null;

  constructor(tree: OpenTree, keyOf: KeyOf) {
    this.tree = tree;
    this.keyOf = keyOf;
    this.opened.add(tree.root);
  }

  /** In preorder. The total has no row. */
  get list(): OpenNode[] {
    if (this.listed) return this.listed;
    this.listed = [];
    const pending = [this.tree.root];
    for (let node = pending.pop(); node; node = pending.pop()) {
      if (node.function !== ALL) this.listed.push(node);
      if (!this.opened.has(node)) continue;
      const children = this.tree.children(node);
      for (let i = children.length - 1; i >= 0; i--) pending.push(children[i]);
    }
    return this.listed;
  }

  isOpen(node: OpenNode): boolean {
    return this.opened.has(node);
  }

  setOpen(node: OpenNode, isOpen: boolean): void {
    if (isOpen === this.opened.has(node) || !node.hasChildren) return;
    if (isOpen) this.opened.add(node);
    else this.opened.delete(node);
    this.listed = null;
  }

  /** Opens all above a node, and returns those that were closed. */
  reveal(node: OpenNode): OpenNode[] {
    const above = node.parent ? [this.tree.root, ...pathTo(node.parent)] : [];
    const closed = above.filter((each) => !this.opened.has(each));
    for (const each of closed) this.setOpen(each, true);
    return closed;
  }

  /** As `reveal`, but closes what the last call opened, unless `keep` came between. */
  lend(node: OpenNode): void {
    for (const each of this.lent) this.setOpen(each, false);
    this.lent = this.reveal(node);
  }

  keep(): void {
    this.lent = [];
  }

  /** Follows the costliest child until the cost ends or divides, and returns where that is. */
  openHotPath(from: OpenNode): OpenNode {
    let node = from;
    for (;;) {
      this.setOpen(node, true);
      const [child] = this.tree.children(node);
      if (!child) return node;
      const isHot = child.total >= node.total * HOT_SHARE;
      const outweighsSelf = this.tree.towards === "callers" || child.total > node.self;
      if (node !== from && !(isHot && outweighsSelf)) return node;
      node = child;
    }
  }

  /** False if there was too much, so that the deepest stay closed. */
  openAll(from: OpenNode): boolean {
    const queue = [from];
    for (let i = 0; i < queue.length; i++) {
      if (queue.length > MOST_OPENED) return false;
      this.setOpen(queue[i], true);
      for (const child of this.tree.children(queue[i])) queue.push(child);
    }
    return true;
  }

  closeAll(): void {
    this.opened.clear();
    this.opened.add(this.tree.root);
    this.listed = null;
  }

  /** Opens the paths that are open in another tree. False if it has none of them. */
  imitate(other: Rows): boolean {
    const pending = [[other.tree.root, this.tree.root]];
    for (let pair = pending.pop(); pair; pair = pending.pop()) {
      this.setOpen(pair[1], true);
      const open = other.tree.children(pair[0]).filter((child) => other.isOpen(child));
      if (open.length === 0) continue;
      const byKey = new Map(open.map((child) => [other.keyOf(child.function), child]));
      for (const child of this.tree.children(pair[1])) {
        const twin = byKey.get(this.keyOf(child.function));
        if (twin) pending.push([twin, child]);
      }
    }
    return this.opened.size > 1 || (other.opened.size === 1 && other.list.length > 0);
  }
}
