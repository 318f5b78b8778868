// A heap chart as stacked bands, and the moments that can be chosen in it.

import type { Own } from "../../app/state.ts";
import type { HeapChart } from "../../data/answers.ts";

/**
 * The upper edge of each site's band, from the lowest. At a moment whose sites are unknown, they
 * keep the shares of the nearest earlier one that knows them.
 */
export function stackSites(chart: HeapChart, count: number): Float64Array[] {
  const { total, isDetailed } = chart;
  const edges = chart.sites.slice(0, count).map(() => new Float64Array(total.length));
  let known = -1;
  for (let at = 0; at < total.length; at++) {
    if (isDetailed[at]) known = at;
    if (known < 0 || total[known] <= 0) continue;
    let sum = 0;
    for (const [site, edge] of edges.entries()) {
      sum += chart.sites[site].bytes[known];
      edge[at] = (sum * total[at]) / total[known];
    }
  }
  return edges;
}

/** The indexes of the moments that have a tree. */
export function detailedMoments(chart: HeapChart): number[] {
  return [...chart.time.keys()].filter((at) => chart.isDetailed[at]);
}

/** The moment whose heap is in force at a time, or for snapshots the nearest that has a tree. */
export function momentAt(chart: HeapChart, time: number): number {
  const moments = detailedMoments(chart);
  const before = moments.findLast((at) => chart.time[at] <= time) ?? moments[0] ?? chart.peak;
  const after = moments.find((at) => at > before);
  if (after === undefined || moments.length === chart.time.length) return before;
  return chart.time[after] - time < time - chart.time[before] ? after : before;
}

/** The address holds a time, which outlasts filters and growth, and the moment to settle ties. */
export function toOwn(chart: HeapChart, at: number): Own {
  return { at: at === chart.peak ? "" : `${chart.time[at]}_${chart.moment[at]}` };
}

export function chosenMoment(chart: HeapChart, own: Own): number {
  const [time, moment] = (own.at ?? "peak").split("_").map(Number);
  if (Number.isNaN(time)) return chart.peak;
  const exact = chart.moment.findIndex((each, at) => each === moment && chart.time[at] === time);
  return exact >= 0 && chart.isDetailed[exact] ? exact : momentAt(chart, time);
}
