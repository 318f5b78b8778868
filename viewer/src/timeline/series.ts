// The activity's slices as the values that tracks draw.

import type { About, Activity } from "../data/answers.ts";
import { highest } from "./tasks.ts";

/** A shorter stretch holds so few samples that its load would be mostly noise. */
const shortestStretch = 8e6;
const fewestStretches = 50;
const mostStretches = 400;

/** How many slices are drawn as one. */
function slicesPerStretch(about: About, { slices }: Activity): number {
  const calm = about.clock === "ns" ? (shortestStretch * slices) / (about.end - about.begin) : 1;
  return Math.ceil(Math.max(1, slices / mostStretches, Math.min(calm, slices / fewestStretches)));
}

/** For each slice, the threads' cost for each unit of time, averaged over its stretch. */
export function toLoad(about: About, activity: Activity, costs: Activity["threads"]): Float64Array {
  const load = new Float64Array(activity.slices);
  for (const { slices, values } of costs) {
    for (let at = 0; at < slices.length; at++) load[slices[at]] += values[at];
  }
  const width = slicesPerStretch(about, activity);
  const sliceTime = (about.end - about.begin) / activity.slices || 1;
  const count = Math.max(1, Math.floor(load.length / width));
  const edge = (at: number) => Math.round((at * load.length) / count);
  for (let at = 0; at < count; at++) {
    const stretch = load.subarray(edge(at), edge(at + 1));
    stretch.fill(stretch.reduce((sum, value) => sum + value, 0) / (stretch.length * sliceTime));
  }
  return load;
}

/** Infinite in the slices in which one of these images ran, so that it fills its track. */
export function toLifespan(about: About, { slices }: Activity, images: number[]): Float64Array {
  const alive = new Float64Array(slices);
  const sliceOf = (time: number) =>
    Math.max(0, (slices * (time - about.begin)) / (about.end - about.begin));
  for (const { start, end } of images.map((image) => about.processes[image])) {
    alive.fill(Infinity, Math.floor(sliceOf(start)), Math.floor(sliceOf(end)) + 1);
  }
  return alive;
}

export interface MemorySeries {
  bytes: Float64Array;
  /** Into `About.processes`. */
  process: Uint32Array;
  most: number;
}

/** In each slice, the largest of the processes, which is also how `peak` counts them. */
export function toLargest(
  activity: Activity,
  pool: "heap" | "resident",
  isWanted: (process: number) => boolean,
): MemorySeries {
  const bytes = new Float64Array(activity.slices);
  const process = new Uint32Array(activity.slices);
  for (const row of activity.memory) {
    if (!isWanted(row.process)) continue;
    const values = row[pool];
    for (let at = 0; at < values.length; at++) {
      if (values[at] <= bytes[at]) continue;
      bytes[at] = values[at];
      process[at] = row.process;
    }
  }
  return { bytes, process, most: highest(bytes) };
}
