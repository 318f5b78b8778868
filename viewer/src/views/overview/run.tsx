// The overview's side: the totals, the facts of the run, and its processes.

import { useMemo } from "preact/hooks";
import { isSame, plainQuery } from "../../app/state.ts";
import { useLatest } from "../../app/use_latest.ts";
import type { ViewProps } from "../../app/view_props.ts";
import { withoutMarks } from "../../timeline/moments.ts";
import { listProcesses } from "../../timeline/tasks.ts";
import { Card } from "../../ui/card.tsx";
import { Prose } from "../../ui/controls.tsx";
import { fileName, formatBytes, formatCommand, formatCount, formatValue } from "../../ui/format.ts";
import { Link } from "../../ui/link.tsx";
import { tip } from "../../ui/tooltip.tsx";
import { lostMetrics } from "../memory/leak_kinds.ts";
import { toMetricDetail } from "./other_metrics.tsx";
import type { PartProps } from "./part.ts";

export function Totals({ view, overview }: PartProps) {
  if (overview.measures.length === 0) return null;
  return (
    <Card title="Totals">
      {overview.measures.map((measure) => {
        const { name, label, total } = measure;
        const isLost = lostMetrics.includes(name) && total > 0;
        return (
          <Link
            key={name}
            view={view}
            move={isLost ? toMetricDetail(view, name)[1] : { query: { metric: name } }}
            class="row overview-total"
            aria-current={name === overview.measure.name}
            {...tip(
              () =>
                `${formatCount(total)} ${measure.unit === "count" ? "" : measure.unit} (--metric ${name})`,
            )}
          >
            <span class="clip">{label}</span>
            <b class={isLost ? "lost" : ""}>{formatValue(total, measure)}</b>
          </Link>
        );
      })}
    </Card>
  );
}

/** These say nothing of how the program did, so they come last. */
const backgroundFacts = [
  "Started",
  "Written",
  "Host",
  "Processor",
  "Directory",
  "Sampler",
  "Opened",
  "Baseline",
];

export function Run({ view }: { view: ViewProps }) {
  const { about, query } = view;
  const isFiltered = !isSame({ ...query, metric: "" }, plainQuery);
  const facts = [
    { label: "Command", text: formatCommand(about.command) },
    ...about.facts,
    { label: "Opened", text: about.files.join(", ") },
    { label: "Baseline", text: about.baseline.join(", ") },
  ].filter(({ text }) => text !== "");
  const list = (isBackground: boolean) => (
    <dl class={`overview-facts ${isBackground ? "background" : ""}`}>
      {facts
        .filter(({ label }) => backgroundFacts.includes(label) === isBackground)
        .map(({ label, text }) => (
          <>
            <dt>{label}</dt>
            <dd>{label === "Command" ? <code>{text}</code> : <Prose text={text} />}</dd>
          </>
        ))}
    </dl>
  );
  return (
    <Card title="The run" detail={isFiltered && "whatever the filters"}>
      {list(false)}
      {list(true)}
    </Card>
  );
}

const mostProcesses = 6;

export function Processes({ view }: { view: ViewProps }) {
  const { source, query } = view;
  const { value } = useLatest(
    async () => ({ about: view.about, activity: await source.activity() }),
    [source],
  );
  const processes = useMemo(
    () => (value ? listProcesses(value.about, value.activity) : []),
    [value],
  );
  if (!value || processes.length < 2) return null;
  const { about, activity } = value;
  const costliest = processes.toSorted((a, b) => b.total - a.total || b.peak - a.peak);
  return (
    <Card title="Processes" detail={`${formatCount(processes.length)} in the whole run`}>
      <div class="columns overview-processes">
        <div class="row heading">
          <span>Command</span>
          <span class="number">
            {activity.measure?.name === "cpu" ? "CPU" : activity.measure?.name}
          </span>
          <span class="number">{processes.some(({ peak }) => peak > 0) && "Heap"}</span>
        </div>
        {costliest.slice(0, mostProcesses).map(({ id, name, images, total, peak }) => {
          const [program = name, ...words] = about.processes[images[images.length - 1]].command;
          const command = formatCommand([fileName(program), ...words]);
          return (
            <Link
              key={id}
              class="row overview-total"
              view={view}
              move={{ query: withoutMarks(about, { ...query, process: String(id), thread: "" }) }}
              {...tip(() => `${id}: ${command}`)}
            >
              <span class="clip">{command}</span>
              <span class="number">{activity.measure && formatValue(total, activity.measure)}</span>
              <span class="number">{peak > 0 && formatBytes(peak)}</span>
            </Link>
          );
        })}
      </div>
    </Card>
  );
}
