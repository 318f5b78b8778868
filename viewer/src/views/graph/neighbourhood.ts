// Chooses what a call graph around one function shows.
import type { Arc, Calls } from "../../trees/calls.ts";

// More than this cannot be read on one screen, and takes too long to lay out.
export const MOST_FUNCTIONS = 40;
const ARCS_PER_FUNCTION = 1.6;

export interface Reach {
  /** The most calls from the function, each way. */
  callers: number;
  callees: number;
  /** The least part of the function's total that is worth drawing. */
  threshold: number;
  /** The most functions. */
  most: number;
}

export interface Neighbourhood {
  /** The chosen one first. */
  functions: number[];
  /** None leads from a function to itself. */
  arcs: Arc[];
  recursive: Set<number>;
  /** Those with callers or callees above the threshold that are not shown. */
  moreCallers: Set<number>;
  moreCallees: Set<number>;
}

interface Candidate {
  arc: Arc;
  /** The end of the arc that is further from the chosen function. */
  far: "caller" | "callee";
  distance: number;
  /** How much of the chosen function's cost passes here, if callers share callees evenly. */
  flow: number;
}

function takeHeaviest(candidates: Candidate[]): Candidate {
  let best = 0;
  for (let i = 1; i < candidates.length; i++)
    if (candidates[i].flow > candidates[best].flow) best = i;
  return candidates.splice(best, 1)[0];
}

/** Grows from the function along the heaviest calls, so all that is shown is joined to it. */
export function neighbourhood(calls: Calls, chosen: number, reach: Reach): Neighbourhood {
  const total = Math.abs(calls.costOf(chosen).total);
  const least = total * reach.threshold;
  // gprof's calls within a cycle have only counts, though they may lead to most of the cost.
  const weightOf = (arc: Arc) =>
    Math.abs(
      arc.value === 0 && calls.graph.sharesByCalls ? calls.costOf(arc.callee).total : arc.value,
    );
  const shown = new Set([chosen]);
  const joining: Arc[] = [];
  const candidates: Candidate[] = [];
  const offer = (from: number, far: Candidate["far"], distance: number, flow: number) => {
    if (distance > (far === "caller" ? reach.callers : reach.callees)) return;
    const whole = Math.abs(calls.costOf(from).total) || Number.MIN_VALUE;
    for (const arc of calls.arcsWith(far === "caller" ? "callee" : "caller", new Set([from]))) {
      const part = weightOf(arc) * Math.min(1, flow / whole);
      if (part >= least) candidates.push({ arc, far, distance, flow: Math.min(part, flow) });
    }
  };

  offer(chosen, "caller", 1, total);
  offer(chosen, "callee", 1, total);
  while (candidates.length > 0 && shown.size < reach.most) {
    const { arc, far, distance, flow } = takeHeaviest(candidates);
    if (shown.has(arc[far])) continue;
    shown.add(arc[far]);
    joining.push(arc);
    offer(arc[far], far, distance + 1, flow);
  }

  const isWorthy = (arc: Arc) => weightOf(arc) >= least;
  const outward = calls.arcsWith("caller", shown).filter(isWorthy);
  const inward = calls.arcsWith("callee", shown).filter(isWorthy);
  const others = outward.filter(
    ({ caller, callee }) =>
      caller !== callee &&
      shown.has(callee) &&
      !joining.some((arc) => arc.caller === caller && arc.callee === callee),
  );
  const arcs = [...joining, ...others].slice(0, Math.ceil(ARCS_PER_FUNCTION * shown.size) + 2);
  const isLeftOut = ({ caller, callee }: Arc) =>
    caller !== callee && !arcs.some((arc) => arc.caller === caller && arc.callee === callee);
  return {
    functions: [...shown],
    arcs,
    recursive: new Set(outward.filter((arc) => arc.caller === arc.callee).map((arc) => arc.caller)),
    moreCallers: new Set(inward.filter(isLeftOut).map((arc) => arc.callee)),
    moreCallees: new Set(outward.filter(isLeftOut).map((arc) => arc.caller)),
  };
}
