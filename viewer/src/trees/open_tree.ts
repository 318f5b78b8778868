// A call tree that is worked out one node at a time, as someone opens it. All the callers of every
// function would be far too many to compute beforehand.
import { type Outline, outermost, outlineOf, type Stacks } from "./stacks.ts";

export type Towards = "callees" | "callers";

/** A tree of callers can be as large as the square of a stack's depth, so it stops here. */
export const MOST_CALLERS = 1000;

/** The function of a root that stands for the total. */
export const ALL = -1;

export interface OpenNode {
  readonly function: number;
  readonly parent: OpenNode | null;
  readonly depth: number;
  readonly total: number;
  /** Towards callers, only the innermost function has any. */
  readonly self: number;
  /** The sums of `OpenOptions.extras`. */
  readonly extras: readonly { self: number; total: number }[];
  readonly isRecursive: boolean;
  readonly hasChildren: boolean;
  /** The cost to its left, when children are laid side by side under their parents. */
  start: number;
}

export interface OpenOptions {
  towards: Towards;
  /** The root is then all the calls of this function, and not the total. */
  around?: number | null;
  /** Further costs of the same nodes, to be added up alongside. */
  extras?: Pick<Stacks, "self" | "total">[];
}

/** The nodes of the whole tree that make up one node of this one. */
export interface Parts {
  places: number[];
  /** Towards callers: for each place, the node at which its stack ends. */
  ends: number[];
}

interface GrowingNode extends OpenNode {
  parts: Parts | null;
  children: OpenNode[] | null;
}

const NO_EXTRAS: OpenNode["extras"] = [];

/**
 * A stack counts once in each node. So a recursive function's callees are those of its outermost
 * call, and its callers those of its innermost.
 */
export class OpenTree {
  readonly root: OpenNode;
  readonly towards: Towards;
  /** No node is deeper. */
  readonly deepest: number;
  readonly stacks: Stacks & { isRecursive?: Uint8Array };
  readonly rootParts: Parts;
  private readonly outline: Outline;
  private readonly extras: Pick<Stacks, "self" | "total">[];

  constructor(stacks: OpenTree["stacks"], { towards, around = null, extras = [] }: OpenOptions) {
    this.stacks = stacks;
    this.towards = towards;
    this.extras = extras;
    this.outline = outlineOf(stacks);
    const parts = towards === "callees" ? this.outerCalls(around) : this.innerCalls(around);
    this.root = this.makeNode(null, around ?? ALL, parts);
    this.rootParts = parts;
    this.deepest = this.depthBelow(parts);
  }

  /** The costliest first. */
  children(node: OpenNode): readonly OpenNode[] {
    const growing = node as GrowingNode;
    if (growing.children) return growing.children;
    const children: OpenNode[] = [];
    if (growing.parts && node.hasChildren) {
      for (const [functionIndex, parts] of this.nextParts(node, growing.parts)) {
        children.push(this.makeNode(node, functionIndex, parts));
      }
    }
    children.sort((a, b) => b.total - a.total || a.function - b.function);
    let start = node.start;
    for (const child of children) {
      child.start = start;
      start += child.total;
    }
    growing.parts = null;
    growing.children = children;
    return children;
  }

  private outerCalls(around: number | null): Parts {
    if (around !== null) return { places: outermost(this.stacks, (f) => f === around), ends: [] };
    return { places: this.stacks.parent.length > 0 ? [0] : [], ends: [] };
  }

  private innerCalls(around: number | null): Parts {
    const { parent, self } = this.stacks;
    const parts: Parts = { places: [], ends: [] };
    const innermost = new Uint32Array(around === null ? 0 : parent.length);
    const hasExtras = this.extras.length > 0;
    for (let i = 0; i < parent.length; i++) {
      if (around !== null) {
        if (i > 0) innermost[i] = this.stacks.function[i] === around ? i : innermost[parent[i]];
        if (innermost[i] === 0) continue;
      }
      if (self[i] === 0 && !(hasExtras && this.hasExtraCost(i))) continue;
      parts.places.push(around === null ? i : innermost[i]);
      parts.ends.push(i);
    }
    return parts;
  }

  private hasExtraCost(place: number): boolean {
    return this.extras.some((extra) => extra.self[place] !== 0);
  }

  private depthBelow({ places }: Parts): number {
    const { depth, end } = this.outline;
    let deepest = 0;
    for (const place of places) {
      if (this.towards === "callers") deepest = Math.max(deepest, depth[place]);
      else if (place === 0) return this.outline.deepest;
      else
        for (let i = place; i < end[place]; i++)
          deepest = Math.max(deepest, depth[i] - depth[place]);
    }
    return this.towards === "callers" ? Math.min(deepest, MOST_CALLERS) : deepest;
  }

  private nextParts(node: OpenNode, { places, ends }: Parts): Map<number, Parts> {
    const { function: functions, parent } = this.stacks;
    const { end } = this.outline;
    const byFunction = new Map<number, Parts>();
    const partsOf = (place: number) => {
      let parts = byFunction.get(functions[place]);
      if (!parts) {
        parts = { places: [], ends: [] };
        byFunction.set(functions[place], parts);
      }
      parts.places.push(place);
      return parts;
    };
    for (let i = 0; i < places.length; i++) {
      const place = places[i];
      if (this.towards === "callees") {
        for (let child = place + 1; child < end[place]; child = end[child]) partsOf(child);
      } else {
        const next = node.function === ALL ? place : parent[place];
        if (next !== 0) partsOf(next).ends.push(ends[i]);
      }
    }
    return byFunction;
  }

  private makeNode(parent: OpenNode | null, functionIndex: number, parts: Parts): GrowingNode {
    const { end, depth: depths } = this.outline;
    const depth = parent ? parent.depth + 1 : 0;
    const lastDepth = functionIndex === ALL ? 0 : 1;
    let isRecursive = false;
    let hasChildren = false;
    for (const place of parts.places) {
      isRecursive ||= this.stacks.isRecursive?.[place] === 1;
      hasChildren ||=
        this.towards === "callees" ? end[place] > place + 1 : depths[place] > lastDepth;
    }
    const { self, total } = this.sum(this.stacks, parts);
    return {
      function: functionIndex,
      parent,
      depth,
      total,
      self: functionIndex === ALL && this.towards === "callers" ? 0 : self,
      extras: this.extras.length ? this.extras.map((extra) => this.sum(extra, parts)) : NO_EXTRAS,
      isRecursive: isRecursive && functionIndex !== ALL,
      hasChildren: hasChildren && (this.towards === "callees" || depth < MOST_CALLERS),
      start: 0,
      parts,
      children: null,
    };
  }

  private sum(costs: Pick<Stacks, "self" | "total">, { places, ends }: Parts) {
    let self = 0;
    let total = 0;
    for (let i = 0; i < places.length; i++) {
      const place = places[i];
      total += this.towards === "callees" ? costs.total[place] : costs.self[ends[i]];
      if (this.towards === "callees" || place === ends[i]) self += costs.self[place];
    }
    return { self, total };
  }
}

/** From the root's child down to the node. */
export function pathTo(node: OpenNode): OpenNode[] {
  const path: OpenNode[] = [];
  for (let at = node; at.parent; at = at.parent) path.push(at);
  return path.reverse();
}
