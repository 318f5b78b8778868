import type { About } from "../data/answers.ts";

export interface Tick {
  time: number;
  label: string;
}

const units: Record<About["clock"], [size: number, name: string][]> = {
  ns: [
    [1, "ns"],
    [1e3, "µs"],
    [1e6, "ms"],
    [1e9, "s"],
  ],
  bytes: ["B", "kB", "MB", "GB", "TB"].map((name, at) => [1000 ** at, name]),
  instructions: ["i", "ki", "Mi", "Gi", "Ti"].map((name, at) => [1000 ** at, name]),
  none: [[1, ""]],
};

/** Round times between `begin` and `end`, about `most` of them or fewer, all in one unit. */
export function timeTicks(clock: About["clock"], begin: number, end: number, most: number): Tick[] {
  if (!(end > begin && most > 0)) return [];
  const least = Math.max(1, (end - begin) / most);
  let [size, name] = units[clock].findLast(([each]) => each <= end) ?? units[clock][0];
  if (clock === "ns" && least > 30e9) [size, name] = least > 1800e9 ? [3600e9, "h"] : [60e9, "min"];
  const power = size * 10 ** Math.floor(Math.log10(least / size));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const ticks: Tick[] = [];
  for (let count = Math.ceil(begin / step); count * step <= end; count++) {
    const time = count * step;
    ticks.push({
      time,
      label: time === 0 ? "0" : `${Number((time / size).toPrecision(12))} ${name}`,
    });
  }
  return ticks;
}
