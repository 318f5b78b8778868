// The heap over time, by the rules of src/analysis/timeline.cpp and site_history.cpp.
import type { HeapChart } from "../data/answers.ts";
import { NONE } from "../trees/sums.ts";
import { POOLS } from "./costs.ts";
import type { HeapSelection } from "./heap_selection.ts";
import { ranked } from "./origins.ts";
import type { Costs, Selection } from "./selection.ts";
import type { Stacks } from "./stacks.ts";

const STRETCHES = 200;
const MOST_SITES = 8;

interface Point {
  time: number;
  bytes: number;
  /** How many steps lead up to it. */
  steps: number;
}

/** The selected process with the highest peak or, if none allocated, the last with a heap. */
async function chooseProcess(selection: Selection, wanted: string) {
  const { about, run } = selection.data;
  if (about.lacks.heap) throw new Error(about.lacks.heap);
  const name = wanted === "mapped" ? wanted : "peak";
  const metric = await selection.metric(name);
  const selected = await selection.heap();
  let { process } = selected.highestPeak(POOLS[name]);
  if (process === NONE) {
    process = run.processes.findLastIndex((row, i) => row.hasHeap && selection.filter.processes[i]);
  }
  if (process === NONE) throw new Error("the heap of that process was not seen");
  return { metric, selected, process, pool: POOLS[name] };
}

function findPoints(selected: HeapSelection, process: number, pool: number): Point[] {
  const { heap, filter, about, run } = selected;
  const { steps, sites, cells } = heap;
  const growth = new Float64Array(steps.time.length);
  for (let site = 0; site < sites.stack.length; site++) {
    if (!selected.keeps(site, pool)) continue;
    for (let cell = sites.firstCell[site]; cell < sites.firstCell[site + 1]; cell++) {
      growth[cells.step[cell]] += cells.growth[cell];
    }
  }
  let now = { time: Math.max(about.processes[process].start, filter.from), bytes: 0, steps: 0 };
  const points = [now];
  for (const [step, time] of steps.time.entries()) {
    if (steps.process[step] !== process || steps.pool[step] !== pool || time > filter.to) continue;
    now = { time: Math.max(now.time, time), bytes: now.bytes + growth[step], steps: step + 1 };
    points[selected.isInside(step) ? points.length : 0] = now;
  }
  const end = Math.min(about.processes[process].end, filter.to);
  if (!run.hasOnlySnapshots && end > now.time) points.push({ ...now, time: end });
  if (run.hasOnlySnapshots && points.length > 1 && points[0].steps === 0) points.shift();
  return points;
}

function findPeak({ heap, run }: HeapSelection, points: Point[], steps: number): number {
  const peak = Math.max(
    0,
    points.findIndex((point) => point.steps === steps),
  );
  if (!run.hasOnlySnapshots || points[peak].bytes !== 0) return peak;
  const totals = points.map((point) => point.bytes + (heap.steps.stackBytes[point.steps - 1] ?? 0));
  return totals.indexOf(totals.reduce((a, b) => Math.max(a, b)));
}

/** The highest and the last point of each stretch, so that no spike is lost, nor its fall. */
function thin(points: Point[], peak: number): Point[] {
  if (points.length <= 2 * STRETCHES) return points;
  const start = points[0].time;
  const length = Math.max(points[points.length - 1].time - start, 1);
  const highest = new Map<number, Point>();
  const last = new Map<number, Point>();
  for (const point of points) {
    const at = Math.min(Math.floor(((point.time - start) / length) * STRETCHES), STRETCHES - 1);
    if (point.bytes > (highest.get(at)?.bytes ?? -Infinity)) highest.set(at, point);
    last.set(at, point);
  }
  const chosen = new Set([points[0], points[peak], ...highest.values(), ...last.values()]);
  return points.filter((point) => chosen.has(point));
}

function histories(
  stacks: Stacks,
  selected: HeapSelection,
  process: number,
  pool: number,
  points: Point[],
) {
  const { steps, sites, cells } = selected.heap;
  // The first point that each step counts in.
  const firstPoint = new Int32Array(steps.time.length).fill(points.length);
  for (let step = 0, at = 0; step < firstPoint.length; step++) {
    while (at < points.length && points[at].steps <= step) at++;
    if (steps.process[step] === process) firstPoint[step] = at;
  }
  const bytes = new Map<number, Float64Array>();
  for (let site = 0; site < sites.stack.length; site++) {
    const origin = stacks.origin[sites.stack[site]];
    if (origin === NONE || !selected.keeps(site, pool)) continue;
    const changes = bytes.get(origin) ?? new Float64Array(points.length + 1);
    bytes.set(origin, changes);
    for (let cell = sites.firstCell[site]; cell < sites.firstCell[site + 1]; cell++) {
      changes[firstPoint[cells.step[cell]]] += cells.growth[cell];
    }
  }
  const highest = new Float64Array(stacks.places.line.length);
  for (const [origin, live] of bytes) {
    for (let i = 0; i < points.length; i++) {
      if (i > 0) live[i] += live[i - 1];
      highest[origin] = Math.max(highest[origin], live[i]);
    }
  }
  return ranked(highest)
    .slice(0, MOST_SITES)
    .map((origin) => ({
      place: stacks.place(origin),
      bytes: bytes.get(origin)?.slice(0, -1) ?? new Float64Array(),
    }));
}

export async function heapChart(selection: Selection, name: string): Promise<HeapChart> {
  const { metric, selected, process, pool } = await chooseProcess(selection, name);
  const all = findPoints(selected, process, pool);
  const peak = findPeak(selected, all, selected.peaks(pool)[process].steps);
  const points = selected.run.hasOnlySnapshots ? all : thin(all, peak);
  const { isDetailed } = selected.heap.steps;
  return {
    measure: await selection.measure(metric),
    process,
    time: Float64Array.from(points, (point) => point.time),
    total: Float64Array.from(points, (point) => point.bytes),
    moment: Uint32Array.from(points, (point) => point.steps),
    isDetailed: Uint8Array.from(points, (point) => isDetailed[point.steps - 1] ?? 1),
    peak: points.indexOf(all[peak]),
    sites: histories(selection.data.stacks, selected, process, pool, points),
  };
}

export async function liveAt(selection: Selection, name: string, moment: number): Promise<Costs> {
  const { metric, selected, process, pool } = await chooseProcess(selection, name);
  const last = selected.heap.steps.time.length;
  if (!(moment >= 0 && moment <= last)) {
    throw new Error(`'moment' must be one of the heap chart's, from 0 to ${last}`);
  }
  return selection.costsOfSites(metric, selected.heap, selected.liveAfter(moment, process, pool));
}
