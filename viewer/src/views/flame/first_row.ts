// Deep stacks begin with a trunk of frames that only hand their cost on. The first screen skips as
// much of it as is needed to show where the cost divides and ends.
import { outlineOf, type Stacks } from "../../trees/stacks.ts";

// The trunk ends where this much of the cost has ended or branched off.
const TRUNK_LOSS = 0.15;
// The screen should reach down to where this much of it has ended.
const WANTED_ENDS = 0.9;
const CONTEXT_ROWS = 3;

function depthReaching(costByDepth: Float64Array, wanted: number): number {
  let sum = 0;
  for (let depth = 0; depth < costByDepth.length; depth++) {
    sum += costByDepth[depth];
    if (sum >= wanted) return depth;
  }
  return costByDepth.length - 1;
}

export function firstRowOf(stacks: Stacks, visibleRows: number): number {
  const { depth, deepest } = outlineOf(stacks);
  if (deepest < visibleRows) return 0;
  const { parent, self, total } = stacks;
  const heaviestChild = new Float64Array(parent.length);
  const ended = new Float64Array(deepest + 1);
  const lost = new Float64Array(deepest + 1);
  for (let i = parent.length - 1; i > 0; i--) {
    if (total[i] > heaviestChild[parent[i]]) heaviestChild[parent[i]] = total[i];
    ended[depth[i]] += self[i];
    lost[depth[i]] += total[i] - heaviestChild[i];
  }
  const cost = total[0] - self[0];
  const trunkEnd = depthReaching(lost, cost * TRUNK_LOSS);
  const needed = depthReaching(ended, cost * WANTED_ENDS) + CONTEXT_ROWS - visibleRows;
  return Math.max(0, Math.min(trunkEnd - CONTEXT_ROWS, needed));
}
