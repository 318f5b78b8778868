// Reads what src/server/offline_costs.h writes: the costs by stack, thread and time.
import type { Measure, Warning } from "../data/answers.ts";
import { type Packed, unpack, unpackIdSums, unpackIds, unpackStarts, unpackSums } from "./parts.ts";

export interface Metric {
  measure: Measure;
  decimals: number;
  /** The stored metrics whose samples add up to it. None, for one that comes from the heap. */
  stored: number[];
  countsSamples: boolean;
  unattributed: number;
}

/** What adding up needs beside `About`. */
export interface Run {
  hasOnlySnapshots: boolean;
  sharesByCalls: boolean;
  metrics: Metric[];
  processes: { wasReplaced: boolean; hasHeap: boolean }[];
  markThreads: number[];
  /** By the whole run's `Overview.faults`. */
  faults: { thread: number; time: number }[];
  warnings: Warning[];
}

type Columns = Record<string, Packed>;

/** By thread and then time. */
export type Samples = ReturnType<typeof readSamples>;

export function readSamples(part: Columns) {
  return {
    thread: unpackIdSums(part.thread),
    time: unpackSums(part.time),
    stack: unpackIdSums(part.stack),
    metric: unpackIds(part.metric),
    count: unpack(part.count),
    value: unpack(part.value),
  };
}

export const POOLS = { peak: 0, mapped: 1 };
export const LEAK_KINDS = ["definite", "indirect", "possible", "reachable"];

export interface HeapPart {
  steps: Columns;
  sites: Columns;
  cells: Columns;
  scans: ({ time: number; process: number } & Columns)[];
}

/** A cell is what happened at one site in one step. A site's cells are together, in order. */
export type Heap = ReturnType<typeof readHeap>;

export function readHeap({ steps, sites, cells, scans }: HeapPart) {
  const firstCell = unpackStarts(sites.cells);
  const units = unpack(sites.unit);
  const sizeClass = unpackIds(sites.sizeClass);
  const allocations = unpack(cells.allocations);
  const kept = unpack(cells.kept);
  const allocated = unpack(cells.allocated);
  const growth = unpack(cells.growth);
  for (let site = 0; site < units.length; site++) {
    const unit = units[site];
    let least = 3;
    for (let most = 8; most < unit; most *= 2) least++;
    sizeClass[site] += least;
    for (let cell = firstCell[site]; cell < firstCell[site + 1]; cell++) {
      allocated[cell] = (allocated[cell] + allocations[cell]) * unit;
      growth[cell] = (growth[cell] + kept[cell]) * unit;
    }
  }
  return {
    steps: {
      time: unpackSums(steps.time),
      process: unpackIds(steps.process),
      pool: unpackIds(steps.pool),
      isOpening: unpackIds(steps.isOpening),
      isDetailed: unpackIds(steps.isDetailed),
      growth: unpack(steps.growth),
      extra: unpack(steps.extra),
      stackBytes: unpack(steps.stackBytes),
    },
    sites: {
      stack: unpackIdSums(sites.stack),
      thread: unpackIds(sites.thread),
      pool: unpackIds(sites.pool),
      isSuppressed: unpackIds(sites.isSuppressed),
      sizeClass,
      firstCell,
    },
    cells: {
      step: unpackIdSums(cells.step),
      temporaries: unpack(cells.temporaries),
      allocations,
      /** Allocations less frees. */
      kept,
      allocated,
      growth,
    },
    scans: scans.map((scan) => ({
      time: scan.time,
      process: scan.process,
      site: unpackIdSums(scan.site),
      kind: unpackIds(scan.kind),
      blocks: unpack(scan.blocks),
      bytes: unpack(scan.bytes),
      isSuppressed: unpackIds(scan.isSuppressed),
    })),
  };
}

/** For each class of lifetime, the blocks that each cell freed. */
export type LifetimeClasses = { label: string; freed: Float64Array }[];

export function readLifetimes(
  part: { classes: { label: string; freed: Packed }[] },
  { cells }: Heap,
): LifetimeClasses {
  const classes = part.classes.map(({ label, freed }) => ({ label, freed: unpack(freed) }));
  const [first, ...others] = classes.map(({ freed }) => freed);
  for (let i = 0; i < first.length; i++) first[i] += cells.allocations[i] - cells.kept[i];
  for (const other of others) {
    for (let i = 0; i < first.length; i++) first[i] -= other[i];
  }
  return classes;
}
