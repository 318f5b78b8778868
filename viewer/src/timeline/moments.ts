// Between times and the words that `--from` and `--to` take.

import type { About, Query } from "../data/answers.ts";
import { parseMoment } from "../data/words.ts";
import { formatTime } from "../ui/format.ts";

export type End = "from" | "to";
export type Range = Record<End, number>;

/** Of several marks of one name, `from` takes the first and `to` the last. */
function findMark(about: About, word: string, end: End): About["marks"][0] | undefined {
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
    const time = findMark(about, word, end)?.time ?? named ?? parseMoment(about.clock, word);
    return Number.isNaN(time) ? otherwise : Math.max(about.begin, Math.min(about.end, time));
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
  const time = parseMoment(about.clock, word);
  return word.length <= 9 || Number.isNaN(time) ? word : formatTime(time, about.clock);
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
