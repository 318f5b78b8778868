// Sizes, lifetimes and leaks, by the rules of src/analysis/histograms.cpp and sources.cpp.
import type { LeakSite, Leaks, Lifetime, Lifetimes, SizeClass } from "../data/answers.ts";
import { LEAK_KINDS, type LifetimeClasses, POOLS } from "./costs.ts";
import { byOrigin, topOrigins } from "./origins.ts";
import { type Costs, type Selection, sumOf } from "./selection.ts";
import type { Stacks } from "./stacks.ts";

const SMALLEST_CLASS = 3;
const MOST_SITES_OF_SIZE = 5;
const MOST_SITES = 50;
const MOST_STACKS = 3;
const MOST_CALLERS = 60;

async function heapFor(selection: Selection, view: "sizes" | "lifetimes" | "leaks") {
  const lack = selection.data.about.lacks[view];
  if (lack) throw new Error(lack);
  return selection.heap();
}

export async function sizes(selection: Selection): Promise<SizeClass[]> {
  const selected = await heapFor(selection, "sizes");
  const metric = await selection.metric("allocations");
  const { sizeClass } = selected.heap.sites;
  const [allocations, allocated, atPeak] = ["allocations", "allocated", "peak"].map((name) =>
    selected.values(name),
  );
  const used = new Set(
    sizeClass.filter((_, site) => allocations[site] !== 0 || atPeak[site] !== 0),
  );
  const classes: SizeClass[] = [];
  for (let size = Math.min(...used); size <= Math.max(...used); size++) {
    const part = (values: Float64Array) => {
      const kept = new Float64Array(values.length);
      for (let i = 0; i < kept.length; i++) if (sizeClass[i] === size) kept[i] = values[i];
      return kept;
    };
    const costs = selection.costsOfSites(metric, selected.heap, part(allocations));
    classes.push({
      smallest: size <= SMALLEST_CLASS ? 0 : 2 ** (size - 1) + 1,
      largest: 2 ** size,
      allocations: costs.total,
      allocated: sumOf(part(allocated)),
      atPeak: sumOf(part(atPeak)),
      sites: topOrigins(selection.data.stacks, costs, MOST_SITES_OF_SIZE).costs,
    });
  }
  return classes;
}

export async function lifetimes(
  selection: Selection,
  read: () => Promise<LifetimeClasses>,
  metric: string,
): Promise<Lifetimes> {
  const selected = await heapFor(selection, "lifetimes");
  const classes = await read();
  const { stacks } = selection.data;
  const { cells, sites } = selected.heap;
  const inside = (column: Float64Array) => selected.sum(column, (step) => selected.isInside(step));
  const columns = [
    selected.values("allocations"),
    selected.values("allocated"),
    selected.sum(cells.kept, (step) => selected.lasts(step), POOLS.peak),
    ...classes.map(({ freed }) => inside(freed)),
  ];
  const lifetime = ([allocations, allocated, alive, ...freed]: number[]): Lifetime => ({
    allocations,
    allocated,
    alive,
    freed,
  });
  const sums = columns.map((column) => byOrigin(stacks, column, sites.stack));
  const ranking = await selection.costs(metric === "allocated" ? metric : "allocations");
  const top = topOrigins(stacks, ranking, MOST_SITES);
  return {
    classes: classes.map(({ label }) => label),
    all: lifetime(columns.map(sumOf)),
    sites: top.places.map((place, row) => ({
      ...lifetime(sums.map((column) => column[place])),
      place: top.costs[row],
    })),
  };
}

/** For each of some origins, its costliest stacks from there up to `main`. */
function backtraces(stacks: Stacks, { own }: Costs, origins: number[]): LeakSite["stacks"][] {
  const found = new Map(
    origins.map((place) => [place, new Map<string, { value: number; places: number[] }>()]),
  );
  for (let stack = 1; stack < stacks.count; stack++) {
    const known = own[stack] !== 0 && found.get(stacks.origin[stack]);
    if (!known) continue;
    const places = stacks.fromOrigin(stack, MOST_CALLERS + 2);
    const key = `${places.slice(0, MOST_CALLERS + 1)} ${places.length}`;
    known.set(key, { value: (known.get(key)?.value ?? 0) + own[stack], places });
  }
  return [...found.values()].map((known) =>
    [...known.values()]
      .filter(({ value }) => value > 0)
      .sort((a, b) => b.value - a.value)
      .slice(0, MOST_STACKS)
      .map(({ value, places }) => ({
        value,
        stack: places.slice(0, MOST_CALLERS + 1).map((place) => stacks.place(place)),
      })),
  );
}

export async function leaks(selection: Selection): Promise<Leaks> {
  const selected = await heapFor(selection, "leaks");
  const { stacks } = selection.data;
  const hasScan = selected.scans.length > 0;
  const kinds: Leaks["kinds"] = [];
  for (const name of [...(hasScan ? LEAK_KINDS : []), "unfreed"]) {
    const costs = await selection.costs(name);
    const top = topOrigins(stacks, costs, MOST_SITES);
    const traces = backtraces(stacks, costs, top.places);
    const blocks =
      name === "unfreed"
        ? null
        : byOrigin(stacks, selected.leaked("blocks", name), selected.heap.sites.stack);
    kinds.push({
      measure: costs.measure,
      sites: top.places.map((place, row) => ({
        place: top.costs[row],
        blocks: blocks ? blocks[place] : null,
        notes: [],
        stacks: traces[row],
      })),
      others: top.others,
    });
  }
  const notes = [
    "Under a filter, an exported page cannot say what holds these blocks, what was suppressed or " +
      "which processes were not scanned. Clear the filter, or use `sonde view`.",
  ];
  if (!hasScan) notes.unshift("No leak scan covers this part of the run.");
  return { notes, kinds };
}
