// Costs by the lines that they come from, by the rules of src/analysis/origins.cpp.
import type { PlaceCost } from "../data/answers.ts";
import { NONE } from "../trees/sums.ts";
import type { Costs } from "./selection.ts";
import type { Stacks } from "./stacks.ts";

/** Sums by key, for when few of the keys have any. */
export class Tally extends Map<number, number> {
  add(key: number, value: number) {
    this.set(key, (this.get(key) ?? 0) + value);
  }

  /** Of equal sums, the one whose key `compare` puts first. */
  heaviest(compare = (a: number, b: number) => a - b): [key: number, value: number] | null {
    let best: [number, number] | null = null;
    for (const entry of this) {
      if (!best || (best[1] - entry[1] || compare(entry[0], best[0])) < 0) best = entry;
    }
    return best;
  }
}

export function comparePlaces({ places }: Stacks) {
  return (a: number, b: number) =>
    places.function[a] - places.function[b] ||
    places.file[a] - places.file[b] ||
    places.line[a] - places.line[b];
}

/** The indices of the positive values, or of all but the zeros, the largest first. */
export function ranked(values: Float64Array, hasNegative = false): number[] {
  const indices: number[] = [];
  for (let i = 0; i < values.length; i++) {
    if (hasNegative ? values[i] !== 0 : values[i] > 0) indices.push(i);
  }
  return indices.sort((a, b) => values[b] - values[a]);
}

/** Adds up values by the origins of their stacks. Without `stackOf`, the values are by stack. */
export function byOrigin(stacks: Stacks, values: Float64Array, stackOf?: Int32Array): Float64Array {
  const sums = new Float64Array(stacks.places.line.length);
  for (let i = 0; i < values.length; i++) {
    const origin = stacks.origin[stackOf ? stackOf[i] : i];
    if (origin !== NONE) sums[origin] += values[i];
  }
  return sums;
}

export interface Origins {
  places: number[];
  costs: PlaceCost[];
  others: { count: number; value: number };
}

export function topOrigins(stacks: Stacks, { own, inUnit }: Costs, limit: number): Origins {
  const sums = byOrigin(stacks, own);
  const places = ranked(sums, true);
  const rest = places.splice(limit);
  const callees: (Tally | undefined)[] = new Array(sums.length);
  for (const place of places) callees[place] = new Tally([[NONE, 0]]);
  for (let stack = 1; stack < stacks.count; stack++) {
    if (own[stack] !== 0) callees[stacks.origin[stack]]?.add(stacks.via[stack], own[stack]);
  }
  return {
    places,
    costs: places.map((place) => {
      // What arose in place comes first, and so wins a tie.
      const [via, viaValue] = callees[place]?.heaviest() ?? [NONE, 0];
      const callee =
        via === NONE ? { via: null, viaValue: 0 } : { via, viaValue: inUnit(viaValue) };
      return { ...stacks.place(place), value: inUnit(sums[place]), ...callee };
    }),
    others: { count: rest.length, value: inUnit(rest.reduce((sum, each) => sum + sums[each], 0)) },
  };
}
