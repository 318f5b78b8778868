// Between times and the words that `--from` and `--to` take.

import type { About, Query } from "../data/answers.ts";
import { formatTime } from "../ui/format.ts";

export type End = "from" | "to";
export type Range = Record<End, number>;

const durations = new Map(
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

function parseNumber(clock: About["clock"], word: string): number | null {
  if (clock === "ns") {
    const [, number, unit] = /^([\d.]+) ?([a-z]*)$/.exec(word.toLowerCase()) ?? [];
    const time = Number(number) * (durations.get(unit) ?? Number.NaN);
    return Number.isNaN(time) ? null : Math.round(time);
  }
  const [, number, prefix] = /^([\d.e+]+)([kMGT]?)[Bi]?$/.exec(word) ?? [];
  const time = Number(number) * 1000 ** (prefix ? "kMGT".indexOf(prefix) + 1 : 0);
  return Number.isNaN(time) ? null : time;
}

/** Of several marks of one name, `from` takes the first and `to` the last. */
export function findMark(about: About, word: string, end: End): About["marks"][0] | undefined {
  const named = (name: string) =>
    about.marks.filter((mark) => mark.name === name).sort((a, b) => a.time - b.time);
  const [, name, number] = /^(.*)#(\d+)$/.exec(word) ?? [];
  return named(word).at(end === "from" ? 0 : -1) ?? named(name)[Number(number) - 1];
}

/** A word that means nothing counts as none: the view says what is wrong with it. */
export function toRange(about: About, query: Query): Range {
  const timeOf = (end: End, otherwise: number) => {
    const word = query[end];
    if (word === "") return otherwise;
    const named = word === "start" ? about.begin : word === "end" ? about.end : null;
    const time = findMark(about, word, end)?.time ?? named ?? parseNumber(about.clock, word);
    return Math.max(about.begin, Math.min(about.end, time ?? otherwise));
  };
  return { from: timeOf("from", about.begin), to: timeOf("to", about.end) };
}

/** The shortest word for a time that is off by less than `precision`. */
export function toWord(clock: About["clock"], time: number, precision = 1): string {
  const step = 10 ** Math.max(0, Math.floor(Math.log10(precision)));
  const rounded = Math.round(time / step) * step;
  if (clock !== "ns") return rounded + (clock === "bytes" ? "B" : "i");
  return rounded >= 1e9 ? `${rounded / 1e9}s` : `${rounded / 1e6}ms`;
}

/** For people: a long number is rounded, and anything else stays as it was typed. */
export function describeMoment(about: About, word: string): string {
  const time = word.length > 9 ? parseNumber(about.clock, word) : null;
  return time === null ? word : formatTime(time, about.clock);
}

/**
 * A mark counts only in the processes that are chosen, so its word can come to mean another mark or
 * none. Where that can happen, its time is used.
 */
export function withoutMarks(about: About, query: Query): Query {
  if (about.processes.length < 2 || (query.process === "" && query.thread === "")) return query;
  const wordOf = (end: End) => {
    const mark = query[end] ? findMark(about, query[end], end) : undefined;
    return mark ? toWord(about.clock, mark.time) : query[end];
  };
  return { ...query, from: wordOf("from"), to: wordOf("to") };
}
