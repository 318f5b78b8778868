// A `Graph` answer, looked up by function.
import type { Graph } from "../data/answers.ts";

export interface FunctionCost {
  function: number;
  self: number;
  total: number;
  /** Null where the source counts none. */
  calls: number | null;
}

export interface Arc {
  caller: number;
  callee: number;
  value: number;
  calls: number | null;
}

export class Calls {
  readonly graph: Graph;
  private readonly rows = new Map<number, number>();

  constructor(graph: Graph) {
    this.graph = graph;
    for (const [row, functionIndex] of graph.nodes.function.entries()) {
      this.rows.set(functionIndex, row);
    }
  }

  has(functionIndex: number): boolean {
    return this.rows.has(functionIndex);
  }

  costOf(functionIndex: number): FunctionCost {
    const { self, total, calls } = this.graph.nodes;
    const row = this.rows.get(functionIndex);
    if (row === undefined) return { function: functionIndex, self: 0, total: 0, calls: null };
    return {
      function: functionIndex,
      self: self[row],
      total: total[row],
      calls: calls[row] ?? null,
    };
  }

  /** The arcs whose `end` is one of these functions, the costliest first. */
  arcsWith(end: "caller" | "callee", functions: { has(functionIndex: number): boolean }): Arc[] {
    const { caller, callee, value, calls } = this.graph.arcs;
    const ends = this.graph.arcs[end];
    const arcs: Arc[] = [];
    for (let i = 0; i < ends.length; i++) {
      if (!functions.has(ends[i])) continue;
      arcs.push({ caller: caller[i], callee: callee[i], value: value[i], calls: calls[i] ?? null });
    }
    return arcs.sort((a, b) => b.value - a.value);
  }
}
