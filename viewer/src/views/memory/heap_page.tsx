import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { useKeys } from "../../app/keys.ts";
import { Answered, useAnswer } from "../../app/use_answer.tsx";
import type { ViewProps } from "../../app/view_props.ts";
import type { HeapChart, Tree } from "../../data/answers.ts";
import { toWord } from "../../timeline/moments.ts";
import { FormChoice } from "../../trees/around.tsx";
import { Empty, Segmented } from "../../ui/controls.tsx";
import { rowClass } from "../../ui/cost_lines.tsx";
import { formatPlaceBeside, formatTime, formatValue } from "../../ui/format.ts";
import { PlaceLink } from "../../ui/function_name.tsx";
import { Icon } from "../../ui/icon.tsx";
import { series, seriesCount } from "../../ui/theme.ts";
import { hideTooltip, showTooltip } from "../../ui/tooltip.tsx";
import { FlameGraph } from "../flame/flame_graph.tsx";
import { TreeTable } from "../tree/tree_table.tsx";
import { HeapPlot } from "./heap_plot.tsx";
import { chosenMoment, detailedMoments, toOwn } from "./heap_series.ts";
import { endAtOwnCode } from "./own_frames.ts";

interface Props {
  view: ViewProps;
  chart: HeapChart;
  /** An index into the chart's moments. */
  at: number;
}

/** Each band's bytes at a moment. The last has no place: it is all the other lines. */
function bandsAt({ chart, at }: Props) {
  const sites = chart.sites.slice(0, seriesCount).map(({ place, bytes }, site) => ({
    place,
    bytes: bytes[at],
    colour: `var(${series(site)})`,
  }));
  const rest = sites.reduce((left, site) => left - site.bytes, chart.total[at]);
  return [...sites, { place: null, bytes: rest, colour: "var(--series-rest)" }];
}

function describe({ view, chart, at }: Props): string {
  const when = formatTime(chart.time[at], view.about.clock);
  return `${formatValue(chart.total[at], chart.measure)} at ${when}${at === chart.peak ? ", the peak" : ""}`;
}

function MomentTip(props: Props) {
  const { functions } = props.view;
  return (
    <>
      <div class="tooltip-name">{describe(props)}</div>
      {bandsAt(props)
        .filter(({ bytes }) => bytes > 0)
        .map(({ place, bytes, colour }) => (
          <div class="actions">
            <span class="swatch" style={{ background: colour }} />
            <span class="clip spacer memory-tip-name">
              {place ? functions.shortName[place.function] : "Other lines"}{" "}
              <span class="muted">{place && formatPlaceBeside(functions, place)}</span>
            </span>
            <span class="number">{formatValue(bytes, props.chart.measure)}</span>
          </div>
        ))}
    </>
  );
}

function Legend(props: Props) {
  const { view, chart } = props;
  return (
    <ol class="memory-legend" aria-label="Top sites">
      {bandsAt(props).map(({ place, bytes, colour }) => (
        <li class={place ? rowClass(view, place) : "row"}>
          <span class="swatch" style={{ background: colour }} />
          {place ? (
            <PlaceLink view={view} place={place} metric={chart.measure.name} />
          ) : (
            <span class="muted">Other lines</span>
          )}
          <span class={`number ${bytes > 0 ? "" : "muted"}`}>
            {formatValue(bytes, chart.measure)}
          </span>
        </li>
      ))}
    </ol>
  );
}

const forms = [
  ["", "Bottom-up"],
  ["top-down", "Top-down"],
  ["flame", "Flame graph"],
] as const;

function FromOwnCode(props: { view: ViewProps; tree: Tree; controls: ComponentChildren }) {
  const { view, tree, controls } = props;
  const trimmed = useMemo(() => endAtOwnCode(tree, view.functions), [tree, view.functions]);
  return <TreeTable view={view} tree={trimmed} inverted controls={controls} />;
}

function MomentTree({ view, chart, at }: Props) {
  const moment = chart.moment[at];
  const reply = useAnswer(view, (source, query) => source.heapAt(query, moment), [moment]);
  const form = forms.find(([id]) => id === view.own.form)?.[0] ?? "";
  const controls = <FormChoice view={view} forms={forms} value={form} />;
  return (
    <Answered reply={reply}>
      {(tree, view) =>
        form === "flame" ? (
          <FlameGraph view={view} tree={tree} controls={controls} />
        ) : form === "" ? (
          <FromOwnCode view={view} tree={tree} controls={controls} />
        ) : (
          <TreeTable view={view} tree={tree} controls={controls} />
        )
      }
    </Answered>
  );
}

function Heap({ view, chart }: Omit<Props, "at">) {
  const { about } = view;
  const at = chosenMoment(chart, view.own);
  const props = { view, chart, at };
  const moments = detailedMoments(chart);
  const choose = (index: number) => view.go({ own: toOwn(chart, index), history: "merge" });
  const step = (by: number) =>
    choose(moments[Math.max(0, Math.min(moments.length - 1, moments.indexOf(at) + by))] ?? at);
  useKeys("Memory", [
    {
      keys: [",", "."],
      does: "The moment before or after",
      run: (key) => step(key === "," ? -1 : 1),
    },
    { keys: ["ArrowLeft", "ArrowRight"], does: "The same, on the chart; further with Shift" },
    { keys: ["^"], does: "The peak", run: () => choose(chart.peak) },
    { keys: ["Drag"], does: "Choose a range of time" },
  ]);
  const onKeyDown = (event: KeyboardEvent) => {
    const far = event.shiftKey ? 10 : 1;
    const by = { ArrowLeft: -far, ArrowRight: far, Home: -Infinity, End: Infinity }[event.key];
    if (by === undefined || event.altKey) return;
    event.preventDefault();
    step(by);
  };
  const onRange = (from: number, to: number) => {
    const word = (time: number) => toWord(about.clock, time, (to - from) / 500);
    if (about.clock !== "none") view.go({ query: { from: word(from), to: word(to) } });
  };
  const process = about.processes[chart.process];
  const hasPages = ["peak", "mapped"].every((name) =>
    about.measures.some((each) => each.name === name),
  );
  return (
    <>
      <div class="toolbar memory-options">
        {hasPages && (
          <Segmented
            label="Memory"
            choices={[
              ["peak", "Heap"],
              ["mapped", "Mapped pages"],
            ]}
            value={chart.measure.name}
            onChange={(metric) => view.go({ query: { metric } })}
          />
        )}
        <span class="spacer clip muted">
          {about.processes.length > 1 && `In ${process.name} (${process.pid}). `}
          {moments.length < chart.time.length && "Sites are known only at the dots."}
        </span>
        <b class="memory-moment">{describe(props)}</b>
        <span class="segmented">
          <button type="button" aria-label="The moment before" onClick={() => step(-1)}>
            <Icon name="left" />
          </button>
          <button type="button" onClick={() => choose(chart.peak)}>
            Peak
          </button>
          <button type="button" aria-label="The moment after" onClick={() => step(1)}>
            <Icon name="right" />
          </button>
        </span>
      </div>
      <div class="fill">
        <div class="memory-chart">
          <div
            class="fill"
            role="slider"
            tabIndex={0}
            aria-label="The heap over time"
            aria-valuemin={0}
            aria-valuemax={chart.time.length - 1}
            aria-valuenow={at}
            aria-valuetext={describe(props)}
            onKeyDown={onKeyDown}
          >
            <HeapPlot
              about={about}
              chart={chart}
              chosen={at}
              onChoose={choose}
              onRange={onRange}
              onHover={(index, event) =>
                index < 0 ? hideTooltip() : showTooltip(event, <MomentTip {...props} at={index} />)
              }
            />
          </div>
          <Legend {...props} />
        </div>
        <MomentTree {...props} />
      </div>
    </>
  );
}

export function HeapPage({ view }: { view: ViewProps }) {
  return (
    <Answered reply={useAnswer(view, (source, query) => source.heapChart(query))}>
      {(chart, view) =>
        chart.total.some((bytes) => bytes > 0) ? (
          <Heap view={view} chart={chart} />
        ) : (
          <Empty title="The heap is empty" text="Nothing was live in what is chosen." />
        )
      }
    </Answered>
  );
}
