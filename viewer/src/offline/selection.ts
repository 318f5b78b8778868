// A filter's costs by stack, by the rules of src/analysis/selection.cpp.
import type { About, Measure, Query } from "../data/answers.ts";
import { type Heap, LEAK_KINDS, type Metric, type Run, type Samples } from "./costs.ts";
import { type Filter, findFilter, keepsAll } from "./filter.ts";
import { HeapSelection } from "./heap_selection.ts";
import type { Stacks } from "./stacks.ts";

/** Each part is read when it is first asked for. */
export interface Data {
  about: About;
  run: Run;
  stacks: Stacks;
  samples(): Promise<Samples>;
  heap(): Promise<Heap>;
}

/** Values are whole numbers, so that their sums are exact, until `inUnit` applies the decimals. */
export interface Costs {
  measure: Measure;
  total: number;
  own: Float64Array;
  inUnit(value: number): number;
}

export function sumOf(values: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += values[i];
  return sum;
}

/** In a sorted range of a column, or else the range's end. */
function firstAbove(column: ArrayLike<number>, limit: number, first: number, end: number): number {
  let [low, high] = [first, end];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (column[middle] > limit) high = middle;
    else low = middle + 1;
  }
  return low;
}

function costsOf(metric: Metric, own: Float64Array, unattributed = 0): Costs {
  const total = sumOf(own) + unattributed;
  const divisor = 10 ** metric.decimals;
  const inUnit = (value: number) => value / divisor;
  return { measure: { ...metric.measure, total: inUnit(total) }, total, own, inUnit };
}

export class Selection {
  readonly filter: Filter;
  private readonly known = new Map<Metric, Costs>();

  constructor(
    readonly data: Data,
    private readonly query: Query,
  ) {
    this.filter = findFilter(data.about, data.run.markThreads, query);
  }

  async heap(): Promise<HeapSelection> {
    return new HeapSelection(await this.data.heap(), this.filter, this.data.about, this.data.run);
  }

  /** The scans' metrics exist only where the filter keeps a scan. */
  private async has({ measure, stored }: Metric): Promise<boolean> {
    const needsScan =
      stored.length === 0 && (LEAK_KINDS.includes(measure.name) || this.data.about.isChecked);
    return !needsScan || (await this.heap()).scans.length > 0;
  }

  async metrics(): Promise<Metric[]> {
    const { metrics } = this.data.run;
    const isThere = await Promise.all(metrics.map((metric) => this.has(metric)));
    return metrics.filter((_, i) => isThere[i]);
  }

  /** Empty text means the default. */
  async metric(name: string): Promise<Metric> {
    const candidates =
      name || !this.data.about.isChecked ? this.data.run.metrics : await this.metrics();
    const found = candidates.find(({ measure }) => !name || measure.name === name);
    if (found && (await this.has(found))) return found;
    const names = (await this.metrics()).map(({ measure }) => measure.name).join(", ");
    const noun = this.data.about.format === "sonde" ? "recording" : "file";
    const cause = found ? " There was no leak scan in this part of the run." : "";
    throw new Error(`the ${noun} has no metric '${name}'. It has: ${names}.${cause}`);
  }

  /** Calls `visit` for each selected sample of a metric, by thread and then time. */
  forEachSample(samples: Samples, metric: Metric, visit: (index: number, value: number) => void) {
    const { threads, from, to } = this.filter;
    const isPart = new Uint8Array(this.data.run.metrics.length);
    for (const id of metric.stored) isPart[id] = 1;
    const values = metric.countsSamples ? samples.count : samples.value;
    const { time, thread, metric: metrics } = samples;
    for (let first = 0, end = 0; first < time.length; first = end) {
      end = firstAbove(thread, thread[first], first, time.length);
      if (!threads[thread[first]]) continue;
      const last = firstAbove(time, to, first, end);
      for (let i = firstAbove(time, from, first, end); i < last; i++) {
        if (isPart[metrics[i]]) visit(i, values[i]);
      }
    }
  }

  /** From values by the heap's sites. */
  costsOfSites(metric: Metric, { sites }: Heap, values: Float64Array): Costs {
    const own = new Float64Array(this.data.stacks.count);
    for (let site = 0; site < values.length; site++) own[sites.stack[site]] += values[site];
    return costsOf(metric, own);
  }

  async costs(name: string): Promise<Costs> {
    const metric = await this.metric(name);
    const costs = this.known.get(metric) ?? (await this.addUp(metric));
    this.known.set(metric, costs);
    return costs;
  }

  /** The heap's totals are far quicker to add up by site than by stack. */
  async measure(metric: Metric): Promise<Measure> {
    const { name } = metric.measure;
    if (metric.stored.length > 0) return (await this.costs(name)).measure;
    return { ...metric.measure, total: sumOf((await this.heap()).values(name)) };
  }

  private async addUp(metric: Metric): Promise<Costs> {
    if (metric.stored.length === 0) {
      const selected = await this.heap();
      return this.costsOfSites(metric, selected.heap, selected.values(metric.measure.name));
    }
    const samples = await this.data.samples();
    const own = new Float64Array(this.data.stacks.count);
    this.forEachSample(samples, metric, (i, value) => {
      own[samples.stack[i]] += value;
    });
    return costsOf(metric, own, keepsAll(this.query) ? metric.unattributed : 0);
  }
}
