import "uplot/dist/uPlot.min.css";
import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import type { About, HeapChart } from "../../data/answers.ts";
import { formatBytes, formatValue } from "../../ui/format.ts";
import { series, seriesCount, type Theme, useTheme } from "../../ui/theme.ts";
import { timeTicks } from "../../ui/ticks.ts";
import { useSize } from "../../ui/use_size.ts";
import { momentAt, stackSites } from "./heap_series.ts";

interface Props {
  about: About;
  chart: HeapChart;
  /** An index into the chart's moments. */
  chosen: number;
  onChoose(at: number): void;
  /** With -1 when the pointer leaves. */
  onHover(at: number, event: MouseEvent): void;
  onRange(from: number, to: number): void;
}

const leastDrag = 5;

/** Marks, the moments that have trees where not all do, the peak, and the chosen moment. */
function annotate(plot: uPlot, { about, chart, chosen }: Props, theme: Theme): void {
  const { ctx: context, bbox: box } = plot;
  const scale = uPlot.pxRatio;
  const xOf = (time: number) => Math.round(plot.valToPos(time, "x", true));
  const dot = (at: number, radius: number, colour: string) => {
    context.beginPath();
    context.arc(
      xOf(chart.time[at]),
      plot.valToPos(chart.total[at], "y", true),
      radius * scale,
      0,
      2 * Math.PI,
    );
    context.fillStyle = theme.get(colour);
    context.fill();
  };
  const taken: [number, number][] = [];
  const label = (text: string, x: number, colour: string) => {
    const width = context.measureText(text).width;
    const left = Math.max(box.left, Math.min(x - width / 2, box.left + box.width - width));
    const gap = 8 * scale;
    if (taken.some(([start, end]) => left < end + gap && left + width + gap > start)) return;
    taken.push([left, left + width]);
    context.fillStyle = theme.get(colour);
    context.fillText(text, left, box.top - 9 * scale);
  };
  context.save();
  context.font = `${11 * scale}px ${theme.get("--sans")}`;
  context.textAlign = "left";
  context.textBaseline = "alphabetic";
  label(
    `Peak ${formatValue(chart.total[chart.peak], chart.measure)}`,
    xOf(chart.time[chart.peak]),
    "--text",
  );

  const marks = new Map(about.marks.map((mark) => [xOf(mark.time), mark]));
  // Lines for very many marks would hide the chart.
  const length = marks.size > 30 ? 6 * scale : box.height;
  for (const [x, mark] of marks) {
    if (x < box.left || x > box.left + box.width) continue;
    label(mark.name, x, "--mark");
    context.fillStyle = theme.get("--mark");
    for (let y = 0; y < length; y += 5 * scale) context.fillRect(x, box.top + y, scale, 2 * scale);
  }
  if (chart.isDetailed.includes(0)) {
    for (const at of chart.time.keys()) if (chart.isDetailed[at]) dot(at, 2.5, "--text");
  }
  dot(chart.peak, 3, "--text");
  context.fillStyle = theme.get("--accent");
  context.fillRect(xOf(chart.time[chosen]) - scale, box.top, 2 * scale, box.height);
  dot(chosen, 5.5, "--surface");
  dot(chosen, 4, "--accent");
  context.restore();
}

function toOptions(latest: { current: Props }, theme: Theme, bands: number): uPlot.Options {
  const axis = {
    font: `11px ${theme.get("--sans")}`,
    stroke: theme.get("--muted"),
    grid: { stroke: theme.get("--border"), width: 1 },
    ticks: { show: false },
    gap: 4,
  };
  const ticks = ({ scales: { x }, width }: uPlot) =>
    timeTicks(latest.current.about.clock, x.min ?? 0, x.max ?? 0, width / 100);
  // The heap keeps each size until its next change. Between snapshots nothing is known.
  const isStepped = !latest.current.chart.isDetailed.includes(0);
  const band = (colour: string): uPlot.Series => ({
    fill: theme.get(colour),
    width: 0,
    points: { show: false },
    paths: isStepped ? uPlot.paths.stepped?.({ align: 1 }) : uPlot.paths.linear?.(),
  });
  // From the highest edge down, so that each area covers the lower part of the one before.
  const colours = Array.from({ length: bands }, (_, site) => series(site)).reverse();
  return {
    width: 0,
    height: 0,
    padding: [24, 24, 0, 0],
    legend: { show: false },
    cursor: {
      y: false,
      points: { show: false },
      drag: { x: true, setScale: false, dist: leastDrag },
    },
    scales: {
      x: { time: false, range: (_, least, most) => [least, Math.max(most, least + 1)] },
      y: { range: (_, __, most) => [0, most || 1] },
    },
    axes: [
      {
        ...axis,
        size: 24,
        grid: { show: false },
        splits: (plot) => ticks(plot).map((tick) => tick.time),
        values: (plot) => ticks(plot).map((tick) => tick.label),
      },
      {
        ...axis,
        size: 68,
        space: 28,
        incrs: Array.from({ length: 48 }, (_, at) => [1, 2, 5][at % 3] * 10 ** Math.floor(at / 3)),
        values: (_, sizes) => sizes.map(formatBytes),
      },
    ],
    series: [{}, band("--series-rest"), ...colours.map(band)],
    hooks: {
      draw: [(plot) => annotate(plot, latest.current, theme)],
      setSelect: [
        (plot) => {
          const { left, width } = plot.select;
          if (width < leastDrag) return;
          plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
          latest.current.onRange(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
        },
      ],
    },
  };
}

function listen(plot: uPlot, latest: { current: Props }): void {
  const momentOf = (event: MouseEvent) => {
    const { chart } = latest.current;
    const x = event.clientX - plot.over.getBoundingClientRect().left;
    // The peak can be too brief to hit.
    const isAtPeak = Math.abs(plot.valToPos(chart.time[chart.peak], "x") - x) <= 3;
    return isAtPeak ? chart.peak : momentAt(chart, plot.posToVal(x, "x"));
  };
  plot.over.addEventListener("click", (event) => latest.current.onChoose(momentOf(event)));
  plot.over.addEventListener("mousemove", (event) =>
    latest.current.onHover(momentOf(event), event),
  );
  plot.over.addEventListener("mouseleave", (event) => latest.current.onHover(-1, event));
}

export function HeapPlot(props: Props) {
  const { chart, chosen } = props;
  const element = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | null>(null);
  const latest = useRef(props);
  latest.current = props;
  const size = useSize(element);
  const theme = useTheme();
  const bands = Math.min(chart.sites.length, seriesCount);

  useLayoutEffect(() => {
    if (size.width === 0) return;
    const data = [chart.time, chart.total, ...stackSites(chart, bands).reverse()];
    const options = { ...toOptions(latest, theme, bands), ...size };
    const made = new uPlot(options, data, element.current as HTMLElement);
    listen(made, latest);
    plot.current = made;
    return () => made.destroy();
  }, [chart, theme, size]);
  useLayoutEffect(() => plot.current?.redraw(false), [chosen]);
  return <div class="memory-plot" ref={element} />;
}
