import type { Functions } from "../../data/answers.ts";
import { ALL } from "../../trees/open_tree.ts";
import type { LegendEntry } from "../../trees/parts.tsx";
import type { Stacks } from "../../trees/stacks.ts";
import { fileName } from "../../ui/format.ts";
import { originNames } from "../../ui/function_name.tsx";
import { series, type Theme } from "../../ui/theme.ts";
import type { Frame } from "./layout.ts";

export interface Palette<F = Frame> {
  colourOf(frame: F): string;
  legend: LegendEntry[];
}

export const paletteChoices = [
  ["origin", "Whose code"],
  ["module", "Module"],
  ["cost", "Self cost"],
] as const;
export type PaletteName = (typeof paletteChoices)[number][0];

/** From one "#rrggbb" towards another. */
export function mix(from: string, to: string, amount: number): string {
  const channel = (at: number) => {
    const [a, b] = [from, to].map((colour) => Number.parseInt(colour.slice(at, at + 2), 16));
    return Math.round(a + (b - a) * amount)
      .toString(16)
      .padStart(2, "0");
  };
  return `#${channel(1)}${channel(3)}${channel(5)}`;
}

/** Evenly from one colour to another. */
export function ramp(from: string, to: string, steps: number): string[] {
  return Array.from({ length: steps }, (_, step) => mix(from, to, step / (steps - 1)));
}

/** A few close shades, so that the eye can follow one function among its like. */
function shades(colour: string, theme: Theme): string[] {
  return ramp(colour, mix(colour, theme.get("--surface"), 0.24), 4);
}

function shadeOf(choices: string[], name: string): string {
  return choices[(name.length + (name.charCodeAt(name.length >> 1) || 0)) % choices.length];
}

/** By the key that `keyOf` gives each node's function. */
function sumBy(
  stacks: Stacks,
  values: Float64Array,
  keyOf: (f: number) => number,
): Map<number, number> {
  const byFunction: number[] = [];
  for (let i = 1; i < values.length; i++) {
    byFunction[stacks.function[i]] = (byFunction[stacks.function[i]] ?? 0) + values[i];
  }
  const sums = new Map<number, number>();
  byFunction.forEach((value, f) => void sums.set(keyOf(f), (sums.get(keyOf(f)) ?? 0) + value));
  return sums;
}

type Colouring = { colourOf(functionIndex: number): string; legend: LegendEntry[] };

const originLabels = ["Libraries", "Your code", "Kernel", "Start-up"];

export function originLegend(functions: Functions): LegendEntry[] {
  const labels = functions.origin.includes(1)
    ? originLabels
    : originLabels.with(0, "Program and libraries");
  return [1, 0, 2, 3]
    .filter((origin) => functions.origin.includes(origin))
    .map((origin) => ({
      label: labels[origin],
      colour: `var(--code-${originNames[origin]})`,
    }));
}

function byOrigin(functions: Functions, theme: Theme): Colouring {
  const colours = originNames.map((name) => shades(theme.get(`--code-${name}`), theme));
  return {
    colourOf: (f) => shadeOf(colours[functions.origin[f]], functions.shortName[f]),
    legend: originLegend(functions),
  };
}

const COLOURED_MODULES = 7;

function byModule(functions: Functions, theme: Theme, stacks: Stacks): Colouring {
  const areas = [...sumBy(stacks, stacks.total, (f) => functions.module[f])];
  const widest = areas.sort((a, b) => b[1] - a[1]).slice(0, COLOURED_MODULES);
  const pale = (rank: number) => mix(theme.get(series(rank)), theme.get("--surface"), 0.5);
  const colours = new Map(widest.map(([module], rank) => [module, shades(pale(rank), theme)]));
  const rest = shades(theme.get("--code-startup"), theme);
  const legend = widest.map(([module], rank) => ({
    label: fileName(functions.modules[module]) || "No module",
    colour: pale(rank),
  }));
  if (areas.length > widest.length) legend.push({ label: "Others", colour: rest[0] });
  return {
    colourOf: (f) => shadeOf(colours.get(functions.module[f]) ?? rest, functions.shortName[f]),
    legend,
  };
}

function byCost(theme: Theme, stacks: Stacks): Colouring {
  const selfs = sumBy(stacks, stacks.self, (f) => f);
  let most = Number.MIN_VALUE;
  for (const self of selfs.values()) most = Math.max(most, self);
  const colours = ramp(
    mix(theme.get("--code-own"), theme.get("--surface"), 0.6),
    theme.get("--more"),
    12,
  );
  return {
    // The root spreads the many cheap functions over more of the scale.
    colourOf: (f) =>
      colours[Math.round(Math.sqrt((selfs.get(f) ?? 0) / most) * (colours.length - 1))],
    legend: [
      { label: "No cost of its own", colour: colours[0] },
      { label: "Some", colour: colours[colours.length >> 1] },
      { label: "The most, over all its calls", colour: colours[colours.length - 1] },
    ],
  };
}

/** The one that tells the most about this profile. */
export function usualPalette(functions: Functions): PaletteName {
  if (functions.origin.includes(1) && functions.origin.includes(0)) return "origin";
  return functions.modules.filter((module) => module !== "").length > 1 ? "module" : "cost";
}

export function makePalette(
  name: PaletteName,
  functions: Functions,
  theme: Theme,
  stacks: Stacks,
): Palette {
  const makers = { origin: byOrigin, module: byModule, cost: () => byCost(theme, stacks) };
  const { colourOf, legend } = makers[name](functions, theme, stacks);
  const known = new Array<string>(functions.name.length);
  const neutral = theme.get("--neutral");
  return {
    colourOf({ function: f }) {
      if (f === ALL) return neutral;
      known[f] ??= colourOf(f);
      return known[f];
    },
    legend,
  };
}
