// A query in the command line's words: the options' names, and what their values mean.
import type { About } from "./answers.ts";

export const wordOptions = ["metric", "process", "thread", "from", "to"] as const;
export const patternOptions = ["focus", "prune", "hide", "module"] as const;
export const switchOptions = [
  ["ownCode", "own-code"],
  ["foldRecursion", "fold-recursion"],
  ["byThread", "by-thread"],
] as const;

const TIME_UNITS = new Map(
  Object.entries({
    "": 1e9,
    ns: 1,
    us: 1e3,
    ms: 1e6,
    s: 1e9,
    m: 6e10,
    min: 6e10,
    h: 36e11,
    d: 864e11,
  }),
);

/** As src/analysis/clock.cpp reads it. NaN for a text that is no moment. */
export function parseMoment(clock: About["clock"], text: string): number {
  if (clock === "ns") {
    const [, number, unit] = /^(\d+\.?\d*|\.\d+) ?([a-z]*)$/i.exec(text) ?? [];
    return Math.round(Number(number) * (TIME_UNITS.get(unit?.toLowerCase()) ?? Number.NaN));
  }
  const bare = text.replace(clock === "bytes" ? /B$/ : /i$/, "");
  const [, number, prefix] = /^([\d.]+(?:e[-+]?\d+)?)([kMGT]?)$/.exec(bare) ?? [];
  return Math.round(Number(number) * 1000 ** (prefix ? "kMGT".indexOf(prefix) + 1 : 0));
}

/** As `fnmatch` reads it. Null for a pattern that is not valid. */
export function wildcards(pattern: string): RegExp | null {
  const source = pattern.replace(/\\.|\[[!^]?.[^\]]*\]|./gs, (part) => {
    if (part === "*") return ".*";
    if (part === "?") return ".";
    if (part.length > 2) return part.replace(/^\[!/, "[^");
    return part.slice(-1).replace(/\W/, "\\$&");
  });
  try {
    return new RegExp(`^${source}$`, "s");
  } catch {
    return null;
  }
}
