// A query's words as threads and times, by the rules of src/analysis/filter.cpp and window.cpp.
import type { About, Query } from "../data/answers.ts";
import { parseMoment, wildcards } from "../data/words.ts";

export interface Filter {
  /** By `About.processes` and `About.threads`. */
  processes: boolean[];
  threads: boolean[];
  /** It keeps what happened after `from`, and no later than `to`. */
  from: number;
  to: number;
}

const MOST_LISTED = 12;

export function hasTime({ from, to }: Filter, time: number): boolean {
  return from < time && time <= to;
}

export function keepsAll(query: Query): boolean {
  return !(query.process || query.thread || query.from || query.to);
}

function list(items: string[]): string {
  const more = items.length - MOST_LISTED;
  return (items.slice(0, MOST_LISTED).join(", ") || "none") + (more > 0 ? ` and ${more} more` : "");
}

/** A task that is null is not to be had. */
function match(kind: string, words: string, tasks: ([id: number, name: string] | null)[]) {
  if (!words) return tasks.map(Boolean);
  const kept = tasks.map(() => false);
  const keep = (word: string) => {
    const pattern = /[*?[\\]/.test(word) ? wildcards(word) : null;
    let isFound = false;
    for (const [i, task] of tasks.entries()) {
      if (!task || !(word === `${task[0]}` || word === task[1] || pattern?.test(task[1]))) continue;
      kept[i] = isFound = true;
    }
    return isFound;
  };
  // A name can hold commas, so it is tried whole first.
  const unknown = keep(words) ? undefined : words.split(",").find((word) => !word || !keep(word));
  if (unknown === undefined) return kept;
  const known = tasks.flatMap((task) => (task ? [`${task[0]} (${task[1]})`] : []));
  throw new Error(`no ${kind} matches '${unknown || words}'. There are: ${list(known)}.`);
}

function findMoment(about: About, marks: About["marks"], option: string, text: string): number {
  if (about.clock === "none") {
    throw new Error(`${option} cannot be used: this ${about.format} file has no times`);
  }
  const timesOf = (name: string) => marks.flatMap((mark) => (mark.name === name ? mark.time : []));
  const named = timesOf(text).at(option === "--from" ? 0 : -1);
  if (named !== undefined) return named;
  const [, name, number] = /^(.*)#(\d*)$/s.exec(text) ?? [];
  const times = timesOf(name);
  if (times.length > 0) {
    if (Number(number) - 1 in times) return times[Number(number) - 1];
    throw new Error(`${option} ${text}: the marks of that name are #1 to #${times.length}`);
  }
  if (text === "start") return about.begin;
  if (text === "end") return about.end;
  const time = parseMoment(about.clock, text);
  if (time < 4e18) return time;
  const names = [...new Set(marks.map((mark) => mark.name))];
  const example = about.clock === "ns" ? "a time such as 500ms, 2s or 5m" : "a count such as 2.5M";
  const others = names.length > 0 ? `, or a mark. The marks are: ${list(names)}.` : "";
  throw new Error(`${option} ${text}: expected ${example}${others}`);
}

/** `markThreads` is by `About.marks`. */
export function findFilter(about: About, markThreads: number[], query: Query): Filter {
  const processes = match(
    "process",
    query.process,
    about.processes.map(({ pid, name }) => [pid, name]),
  );
  const threads = match(
    "thread",
    query.thread,
    about.threads.map(({ process, tid, name }) => (processes[process] ? [tid, name] : null)),
  );
  if (query.thread) {
    processes.fill(false);
    for (const [i, { process }] of about.threads.entries()) processes[process] ||= threads[i];
  }

  const marks = about.marks.filter((_, i) => processes[about.threads[markThreads[i]].process]);
  const start = Math.max(
    about.begin,
    query.from ? findMoment(about, marks, "--from", query.from) : 0,
  );
  if (start > about.end) throw new Error(`--from ${query.from}: the recording ends before that`);
  const to = query.to ? findMoment(about, marks, "--to", query.to) : Infinity;
  if (query.from && to <= start) {
    throw new Error(`--to ${query.to} must come after --from ${query.from}`);
  }
  return { processes, threads, from: start > 0 ? start : -Infinity, to };
}
