// Samples in order of time, one thread after another. A million samples make far more frames than
// could be kept, so frames are found as they are drawn, from one sample for each pixel.
import type { Order } from "../../data/answers.ts";
import { ALL } from "../../trees/open_tree.ts";
import { matchedCost, type Outline, outlineOf } from "../../trees/stacks.ts";
import { Extremes } from "./extremes.ts";
import { firstRowOf } from "./first_row.ts";
import { type Frame, type Layout, lastAtMost, type Region, type Visitor } from "./layout.ts";

/** A time for which a function stayed on a thread's stack. Row 0 has the threads. */
export interface Stretch extends Frame {
  readonly thread: number;
  /** That of its first sample. */
  readonly time: number;
}

export class OrderedLayout implements Layout<Stretch> {
  readonly total: number;
  readonly rows: number;
  private readonly order: Order;
  private readonly outline: Outline;
  /** The cost before each sample, and then the total. */
  private readonly starts: Float64Array;
  /** The tree's nodes by depth and then index, and where each depth begins among them. */
  private readonly levels: Uint32Array;
  private readonly levelStarts: Uint32Array;
  private readonly extremes: Extremes;

  constructor(order: Order) {
    this.order = order;
    this.outline = outlineOf(order.tree);
    this.extremes = new Extremes(order.node);
    this.rows = this.outline.deepest + 1;
    this.starts = new Float64Array(order.value.length + 1);
    for (let i = 0; i < order.value.length; i++) {
      this.starts[i + 1] = this.starts[i] + Math.max(0, order.value[i]);
    }
    this.total = this.starts[order.value.length];

    const { depth } = this.outline;
    this.levelStarts = new Uint32Array(this.rows + 1);
    for (let i = 0; i < depth.length; i++) this.levelStarts[depth[i] + 1]++;
    for (let row = 0; row < this.rows; row++) this.levelStarts[row + 1] += this.levelStarts[row];
    const next = this.levelStarts.slice();
    this.levels = new Uint32Array(depth.length);
    for (let i = 0; i < depth.length; i++) this.levels[next[depth[i]]++] = i;
  }

  visit(region: Region, visitor: Visitor<Stretch>) {
    const { node: nodes, thread: threads, tree } = this.order;
    const { depth, end } = this.outline;
    // By row, from the region's first: the frames that have begun and not ended.
    const open: { node: number; sample: number }[] = [];
    const closeLast = (sample: number) => {
      const last = open.pop();
      if (last) visitor.frame(this.stretch(last.node, last.sample, sample));
    };

    let previous = -1;
    let sample = Math.max(0, this.sampleAt(region.left));
    while (sample < nodes.length && this.starts[sample] < region.right) {
      // A frame goes on if it holds all the samples that were passed over, too.
      const { lowest, highest } = this.extremes.between(
        previous < 0 ? sample : previous + 1,
        sample + 1,
      );
      const holdsAll = (node: number) => node <= lowest && highest < end[node];
      const isNewThread = threads[sample] !== threads[previous];
      while (open.length > 0 && (isNewThread || !holdsAll(open[open.length - 1].node))) {
        closeLast(sample);
      }

      const lastRow = Math.min(depth[nodes[sample]], region.lastRow);
      const firstNewRow = region.firstRow + open.length;
      let node = this.ancestor(nodes[sample], lastRow);
      for (let row = lastRow; row >= firstNewRow; row--, node = tree.parent[node]) {
        open[row - region.firstRow] = { node, sample };
      }

      // Steps are counted from the graph's start, so that panning picks the same samples.
      const step = Math.floor(this.starts[sample] / region.least) + 1;
      previous = sample;
      sample = Math.max(sample + 1, this.sampleAt(step * region.least));
    }
    while (open.length > 0) closeLast(Math.min(sample, nodes.length));
  }

  frameAt(position: number, row: number): Stretch | null {
    const { node: nodes, thread: threads } = this.order;
    const sample = this.sampleAt(position);
    if (sample < 0 || sample >= nodes.length) return null;
    if (row < 0 || row > this.outline.depth[nodes[sample]]) return null;
    const node = this.ancestor(nodes[sample], row);
    const end = this.outline.end[node];
    const isInside = (i: number) =>
      threads[i] === threads[sample] && nodes[i] >= node && nodes[i] < end;
    let first = sample;
    let past = sample + 1;
    while (first > 0 && isInside(first - 1)) first--;
    while (past < nodes.length && isInside(past)) past++;
    return this.stretch(node, first, past);
  }

  nameOf({ thread, time, depth }: Stretch): string {
    return `${thread}_${time}_${depth}`;
  }

  find(name: string): Stretch | null {
    const [thread, time, row] = name.split("_").map(Number);
    const { thread: threads, time: times } = this.order;
    const sample = times.findIndex((at, i) => threads[i] === thread && at >= time);
    return sample < 0 || !Number.isInteger(row) ? null : this.frameAt(this.starts[sample], row);
  }

  matchedCost(matches: Uint8Array): number {
    return matchedCost(this.order.tree, matches);
  }

  firstRow(visibleRows: number): number {
    const { tree, thread } = this.order;
    const row = firstRowOf(tree, visibleRows);
    // The threads' names are worth some of the screen.
    return thread[0] !== thread.at(-1) && row < visibleRows / 2 ? 0 : row;
  }

  private sampleAt(position: number): number {
    return lastAtMost(this.starts.length, (i) => this.starts[i], position);
  }

  /** In preorder, it is the last node of that depth that is not after this one. */
  private ancestor(node: number, depth: number): number {
    if (this.outline.depth[node] === depth) return node;
    const first = this.levelStarts[depth];
    const count = this.levelStarts[depth + 1] - first;
    return this.levels[first + lastAtMost(count, (i) => this.levels[first + i], node)];
  }

  private stretch(node: number, first: number, past: number): Stretch {
    return {
      function: node === 0 ? ALL : this.order.tree.function[node],
      depth: this.outline.depth[node],
      start: this.starts[first],
      total: this.starts[past] - this.starts[first],
      thread: this.order.thread[first],
      time: this.order.time[first],
    };
  }
}
