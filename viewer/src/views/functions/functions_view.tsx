import { useMemo } from "preact/hooks";
import { Answered, useAnswer } from "../../app/use_answer.tsx";
import type { ViewProps } from "../../app/view_props.ts";
import type { Graph } from "../../data/answers.ts";
import { NoCost, useMatches, valueWidth } from "../../trees/parts.tsx";
import { Bar, Segmented } from "../../ui/controls.tsx";
import {
  formatCount,
  formatDuration,
  formatPerCall,
  formatPlural,
  formatShare,
  formatValue,
} from "../../ui/format.ts";
import { type Column, functionColumns, SortedTable } from "./sorted_table.tsx";

const scopes = [
  ["", "All"],
  ["own", "Your code"],
] as const;

function costColumn({ nodes, measure }: Graph, id: "self" | "total", title: string): Column {
  const values = nodes[id];
  const most = values.reduce((a, b) => Math.max(a, b), 0);
  return {
    id,
    title,
    widths: [id === "self" ? "48px" : "64px", "52px", valueWidth(measure.total, measure)],
    valueOf: (row) => values[row],
    cells(row) {
      const style = `number ${values[row] === 0 ? "muted" : ""}`;
      return (
        <>
          <Bar part={values[row]} whole={most} />
          <span class={style}>{formatShare(values[row], measure.total)}</span>
          <span class={style}>{formatValue(values[row], measure)}</span>
        </>
      );
    },
  };
}

function callsColumn({ nodes: { calls }, measure }: Graph): Column {
  const most = calls.reduce((a, b) => Math.max(a, b), 0);
  return {
    id: "calls",
    title: "Calls",
    widths: [valueWidth(most, { ...measure, unit: "count" })],
    valueOf: (row) => calls[row],
    cells: (row) => <span class="number">{formatCount(calls[row])}</span>,
  };
}

/** The cost of each call or, for elapsed time, how long the calls took. */
function perCallColumns({ nodes, measure }: Graph): Column[] {
  const { calls, callTimes } = nodes;
  if (callTimes) {
    const titles = { shortest: "Min", mean: "Mean", longest: "Max" };
    return (["shortest", "mean", "longest"] as const).map((id) => ({
      id,
      title: titles[id],
      widths: ["64px"],
      valueOf: (row) => callTimes[id][row],
      cells: (row) => (
        <span class="number">{callTimes[id][row] >= 0 && formatDuration(callTimes[id][row])}</span>
      ),
    }));
  }
  if (calls.length === 0 || measure.name === "calls") return [];
  return (["self", "total"] as const).map((id) => {
    const each = (row: number) => (calls[row] > 0 ? nodes[id][row] / calls[row] : 0);
    const most = calls.reduce((a, _, row) => Math.max(a, each(row)), 1e6);
    return {
      id: `${id}-per-call`,
      title: id === "self" ? "Self/call" : "Total/call",
      widths: [measure.unit === "ns" ? "84px" : valueWidth(Math.round(most), measure)],
      valueOf: each,
      cells: (row) => (
        <span class="number">{formatPerCall(nodes[id][row], calls[row], measure)}</span>
      ),
    };
  });
}

function FunctionTable({ view, graph }: { view: ViewProps; graph: Graph }) {
  const { nodes, measure } = graph;
  const { origin } = view.functions;
  const matches = useMatches(view);
  const hasOwn = origin.includes(1);
  const isOwnOnly = hasOwn && view.own.scope === "own";
  const rows = useMemo(
    () =>
      [...nodes.function.keys()]
        .filter(
          (row) =>
            matches?.[nodes.function[row]] !== 0 &&
            (!isOwnOnly || origin[nodes.function[row]] === 1),
        )
        .sort((a, b) => nodes.total[b] - nodes.total[a]),
    [graph, matches, isOwnOnly],
  );
  const costColumns = useMemo(
    () => [
      costColumn(graph, "self", "Self"),
      costColumn(graph, "total", graph.sharesByCalls ? "Total, estimated" : "Total"),
      ...(nodes.calls.length > 0 ? [callsColumn(graph)] : []),
      ...(view.about.isCounted && view.query.shape.group === "function"
        ? perCallColumns(graph)
        : []),
    ],
    [graph],
  );
  if (nodes.function.length === 0) return <NoCost measure={measure} />;

  // Counts are wide, and the names need the room more than the modules do.
  const nameColumns = functionColumns(view, nodes.function).slice(0, view.about.isCounted ? 2 : 3);
  const self = rows.reduce((sum, row) => sum + nodes.self[row], 0);
  const all = formatPlural(nodes.function.length, "function");
  return (
    <>
      <div class="toolbar">
        {hasOwn && (
          <Segmented
            label="Functions"
            choices={scopes}
            value={isOwnOnly ? "own" : ""}
            onChange={(scope) => view.go({ own: { scope } })}
          />
        )}
        <output class="muted clip">
          {rows.length === nodes.function.length
            ? all
            : `${formatCount(rows.length)} of ${all}, with a self cost of ${formatValue(self, measure)} (${formatShare(self, measure.total)})`}
        </output>
      </div>
      <SortedTable
        view={view}
        label="Functions"
        rows={rows}
        functionOf={nodes.function}
        columns={[...costColumns, ...nameColumns]}
        usualSort="self"
      />
    </>
  );
}

export function FunctionsView(view: ViewProps) {
  const reply = useAnswer(view, (source, query) => source.graph(query));
  return (
    <Answered reply={reply}>
      {(graph, view) => <FunctionTable view={view} graph={graph} />}
    </Answered>
  );
}
