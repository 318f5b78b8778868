// The heap under a filter, by the rules of src/analysis/heap.cpp, scans.cpp and selection.cpp.
import type { About } from "../data/answers.ts";
import { type Heap, LEAK_KINDS, POOLS, type Run } from "./costs.ts";
import { type Filter, hasTime } from "./filter.ts";

interface Peak {
  bytes: number;
  extra: number;
  isDetailed: number;
  /** How many steps lead up to it. */
  steps: number;
}

const NO_PEAK: Peak = { bytes: 0, extra: 0, isDetailed: 1, steps: 0 };

/** All its figures are by site. */
export class HeapSelection {
  /** Each process's latest scan. */
  readonly scans: Heap["scans"];

  constructor(
    readonly heap: Heap,
    readonly filter: Filter,
    readonly about: About,
    readonly run: Run,
  ) {
    const latest = new Map(
      heap.scans.filter(({ time }) => time <= filter.to).map((scan) => [scan.process, scan]),
    );
    this.scans = [...latest.values()].filter(
      ({ process }) => filter.processes[process] && !this.isReplaced(process),
    );
  }

  isReplaced(process: number): boolean {
    return (
      this.run.processes[process].wasReplaced && this.about.processes[process].end <= this.filter.to
    );
  }

  isInside(step: number): boolean {
    return hasTime(this.filter, this.heap.steps.time[step]);
  }

  /** Whether what a step allocated can be live at the window's end. */
  lasts(step: number): boolean {
    const { time, process } = this.heap.steps;
    return time[step] <= this.filter.to && !this.isReplaced(process[step]);
  }

  keeps(site: number, pool: number): boolean {
    const { sites } = this.heap;
    return sites.pool[site] === pool && this.filter.threads[sites.thread[site]];
  }

  /** A column of the cells, over the steps that `counts` picks. */
  sum(column: Float64Array, counts: (step: number) => boolean, pool = POOLS.peak): Float64Array {
    const { steps, sites, cells } = this.heap;
    const isCounted = Uint8Array.from(steps.time, (_, step) => Number(counts(step)));
    const sums = new Float64Array(sites.stack.length);
    for (let site = 0; site < sums.length; site++) {
      if (!this.keeps(site, pool)) continue;
      for (let cell = sites.firstCell[site]; cell < sites.firstCell[site + 1]; cell++) {
        if (isCounted[cells.step[cell]]) sums[site] += column[cell];
      }
    }
    return sums;
  }

  liveAfter(steps: number, process: number, pool: number): Float64Array {
    const owners = this.heap.steps.process;
    return this.sum(this.heap.cells.growth, (i) => i < steps && owners[i] === process, pool);
  }

  /** Each process's first highest moment. The heap as the window opens is the first candidate. */
  peaks(pool: number): Peak[] {
    const { steps } = this.heap;
    const current = this.about.processes.map(() => NO_PEAK);
    const peaks = current.slice();
    for (const [step, process] of steps.process.entries()) {
      if (steps.pool[step] !== pool || steps.time[step] > this.filter.to) continue;
      const now = {
        bytes: current[process].bytes + steps.growth[step],
        extra: current[process].extra + steps.extra[step],
        isDetailed: steps.isDetailed[step],
        steps: step + 1,
      };
      current[process] = now;
      const peak = peaks[process];
      const saysMore =
        this.run.hasOnlySnapshots && (now.isDetailed - peak.isDetailed || now.extra - peak.extra);
      if (!this.isInside(step) || (now.bytes - peak.bytes || Number(saysMore)) > 0)
        peaks[process] = now;
    }
    return peaks.map((peak, i) =>
      this.about.processes[i].end < this.filter.from ? NO_PEAK : peak,
    );
  }

  /** The highest of the selected processes' peaks. Its process is -1 if none allocated. */
  highestPeak(pool: number): Peak & { process: number } {
    let highest = { ...NO_PEAK, process: -1 };
    for (const [process, peak] of this.peaks(pool).entries()) {
      if (this.filter.processes[process] && peak.bytes > highest.bytes)
        highest = { ...peak, process };
    }
    return highest;
  }

  /** A column of the scans' rows, over those that `counts` picks. */
  sumScans(column: "blocks" | "bytes", counts: (kind: number, isSuppressed: boolean) => boolean) {
    const sums = new Float64Array(this.heap.sites.stack.length);
    for (const scan of this.scans) {
      for (let row = 0; row < scan.site.length; row++) {
        const site = scan.site[row];
        if (!this.keeps(site, POOLS.peak)) continue;
        if (counts(scan.kind[row], scan.isSuppressed[row] === 1)) sums[site] += scan[column][row];
      }
    }
    return sums;
  }

  leaked(column: "blocks" | "bytes", metric: string): Float64Array {
    const wanted = LEAK_KINDS.indexOf(metric);
    return this.sumScans(column, (kind, isSuppressed) => kind === wanted && !isSuppressed);
  }

  private unfreed(): Float64Array {
    if (this.about.isChecked) return this.sumScans("bytes", (_, isSuppressed) => !isSuppressed);
    const { sites, cells } = this.heap;
    const suppressed = this.sumScans("bytes", (_, isSuppressed) => isSuppressed);
    return this.sum(cells.growth, (step) => this.lasts(step)).map((live, site) => {
      if (sites.isSuppressed[site]) return 0;
      return live > 0 ? Math.max(0, live - suppressed[site]) : live;
    });
  }

  values(metric: string): Float64Array {
    if (LEAK_KINDS.includes(metric)) return this.leaked("bytes", metric);
    if (metric === "unfreed") return this.unfreed();
    if (metric === "peak" || metric === "mapped") {
      const { steps, process } = this.highestPeak(POOLS[metric]);
      return this.liveAfter(steps, process, POOLS[metric]);
    }
    const { cells, steps } = this.heap;
    const column =
      cells[metric === "temporary" ? "temporaries" : (metric as "allocations" | "allocated")];
    return this.sum(column, (step) => this.isInside(step) && !steps.isOpening[step]);
  }
}
