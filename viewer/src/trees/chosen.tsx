// What the views of one function share: which function it is, and their heading.
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { Answered, useAnswer } from "../app/use_answer.tsx";
import type { ViewProps } from "../app/view_props.ts";
import type { Functions, Graph } from "../data/answers.ts";
import { Empty } from "../ui/controls.tsx";
import { Calls } from "./calls.ts";
import { NoCost } from "./parts.tsx";

// The user's code is passed over if none of it has this much of the cost.
const LEAST_OWN_SHARE = 0.005;

/** The user's function that costs the most with the library code that it calls, or else any. */
function hottest({ nodes, arcs, measure }: Graph, { origin }: Functions): number | null {
  const inLibraries = new Map<number, number>();
  for (const [i, caller] of arcs.caller.entries()) {
    if (origin[caller] !== 1 || origin[arcs.callee[i]] === 1) continue;
    inLibraries.set(caller, (inLibraries.get(caller) ?? 0) + arcs.value[i]);
  }
  let own = { function: -1, cost: Math.abs(measure.total) * LEAST_OWN_SHARE };
  let any = { function: -1, cost: -Infinity };
  for (const [i, f] of nodes.function.entries()) {
    const cost = Math.min(nodes.total[i], nodes.self[i] + (inLibraries.get(f) ?? 0));
    if (origin[f] === 1 && cost > own.cost) own = { function: f, cost };
    if (nodes.self[i] > any.cost) any = { function: f, cost: nodes.self[i] };
  }
  return [own, any].find((best) => best.function >= 0)?.function ?? null;
}

export interface Subject {
  view: ViewProps;
  calls: Calls;
  /** The chosen function, or the hottest if none is. */
  index: number;
}

type Shows = (subject: Subject) => ComponentChildren;

function WithGraph({ view, graph, shows }: { view: ViewProps; graph: Graph; shows: Shows }) {
  const calls = useMemo(() => new Calls(graph), [graph]);
  const usual = useMemo(() => hottest(graph, view.functions), [graph]);
  const index = view.chosen ?? usual;
  if (index === null || usual === null) return <NoCost measure={graph.measure} />;
  if (calls.has(index)) return <>{shows({ view, calls, index })}</>;
  return (
    <Empty
      title={`${view.functions.shortName[index]} has no cost here`}
      text={`No stack of \`${graph.measure.name}\` holds it, under these filters.`}
    >
      <button type="button" onClick={() => view.go({ chosen: usual, own: { line: "", file: "" } })}>
        Show the hottest function
      </button>
    </Empty>
  );
}

export function WithSubject({ view, children }: { view: ViewProps; children: Shows }) {
  const reply = useAnswer(view, (source, query) => source.graph(query));
  return (
    <Answered reply={reply}>
      {(graph, view) => <WithGraph view={view} graph={graph} shows={children} />}
    </Answered>
  );
}
