// The top lines of the metrics that are not chosen, as the terminal's summary lists them.

import { useAnswer } from "../../app/use_answer.tsx";
import type { Move, ViewProps } from "../../app/view_props.ts";
import type { Measure, Overview } from "../../data/answers.ts";
import { Card } from "../../ui/card.tsx";
import { CostLines } from "../../ui/cost_lines.tsx";
import { formatValue } from "../../ui/format.ts";
import { Link } from "../../ui/link.tsx";
import { leakMetrics, lostMetrics } from "../memory/leak_kinds.ts";
import { leading, type PartProps } from "./part.ts";

/** These tell the same story as another metric. */
const twins = ["samples", "wall", "preempted", "allocated", ...leakMetrics];
/** Of a counted recording's many, these have the most to say. */
const countedLeads = ["instructions", "elapsed", "D1mr", "DLmr", "D1mw", "Bcm", "calls"];
/** A file from Cachegrind has thirteen. */
const mostMetrics = 6;
const mostLines = 5;
/** Every program ends with a little that its runtime keeps. */
const leastReachableShare = 0.01;

/** Where a metric is shown best. */
export function toMetricDetail(view: ViewProps, metric: string): [label: string, move: Move] {
  const { lacks } = view.about;
  const memory = (page: string, own = {}): Move => ({
    view: "memory",
    own: { page, ...own },
    query: leakMetrics.includes(metric) ? {} : { metric },
  });
  if (leakMetrics.includes(metric) && !lacks.leaks)
    return ["Leaks", memory("leaks", { kind: metric })];
  if (["peak", "mapped"].includes(metric) && !lacks.heap)
    return ["Over time", memory("", { at: "" })];
  if (metric === "allocations" && !lacks.sizes) return ["Sizes", memory("sizes")];
  if (metric === "temporary" && !lacks.lifetimes) return ["Lifetimes", memory("lifetimes")];
  return ["Flame graph", { view: "flame", query: { metric } }];
}

function LinesCard(props: Parameters<typeof CostLines>[0]) {
  const { view, measure } = props;
  const lines = leading(props.lines, mostLines, (line) => line.value);
  if (lines.length === 0) return null;
  const [label, move] = toMetricDetail(view, measure.name);
  return (
    <Card
      title={measure.label}
      detail={formatValue(measure.total, measure)}
      link={
        <Link view={view} move={move}>
          {label}
        </Link>
      }
    >
      <CostLines view={view} measure={measure} lines={lines} />
    </Card>
  );
}

function MetricLines({ view, metric }: { view: ViewProps; metric: string }) {
  const reply = useAnswer(view, (source, query) => source.overview({ ...query, metric }));
  if (reply.error) return <p class="note">{reply.error.message}</p>;
  if (!reply.value) return null;
  return <LinesCard view={reply.view} measure={reply.value.measure} lines={reply.value.ownLines} />;
}

function totalOf(overview: Overview, metric: string): number {
  return overview.measures.find(({ name }) => name === metric)?.total ?? 0;
}

function LeakLines({ view, overview, lost }: PartProps & { lost: boolean }) {
  const reply = useAnswer(view, (source, query) => source.leaks({ ...query, metric: "" }));
  if (reply.error) return <p class="note">{reply.error.message}</p>;
  const kinds = reply.value?.kinds ?? [];
  const isScanned = kinds.some(({ measure }) => measure.name === "definite");
  const matters = ({ name, total }: Measure) => {
    if (name === "reachable") return total >= leastReachableShare * totalOf(overview, "peak");
    return name === "unfreed" ? !isScanned : name !== "indirect";
  };
  return kinds
    .filter(({ measure }) => lostMetrics.includes(measure.name) === lost && matters(measure))
    .filter(({ measure }) => measure.name !== overview.measure.name)
    .map(({ measure, sites }) => (
      <LinesCard
        key={measure.name}
        view={reply.view}
        measure={measure}
        lines={sites.map(({ place, notes }) => ({
          ...place,
          note: notes[0],
        }))}
      />
    ));
}

export function OtherMetrics({ view, overview }: PartProps) {
  const leads = countedLeads.flatMap((lead) =>
    overview.measures.filter(({ name }) => name === lead),
  );
  const others = (view.about.isCounted ? leads : overview.measures)
    .filter(
      ({ name, total }) => total > 0 && name !== overview.measure.name && !twins.includes(name),
    )
    .slice(0, mostMetrics);
  const hasLeaks = !view.about.lacks.leaks;
  return (
    <div class="overview-others">
      {hasLeaks && <LeakLines view={view} overview={overview} lost />}
      {others.map(({ name }) => (
        <MetricLines key={name} view={view} metric={name} />
      ))}
      {hasLeaks && <LeakLines view={view} overview={overview} lost={false} />}
    </div>
  );
}
