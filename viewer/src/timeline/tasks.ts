// The processes and threads as the timeline lists them, and the filters that choose among them.
// A filter names an id, so the images that `exec` gave one process count as one.

import type { About, Activity, Query } from "../data/answers.ts";
import { wildcards } from "../data/words.ts";

type Costs = Activity["threads"];

export interface Task {
  kind: "process" | "thread";
  id: number;
  name: string;
  /** Into `About.processes`, and into `About.threads`. */
  images: number[];
  threads: number[];
  costs: Costs;
  total: number;
  /** The most that any of its images' heaps held. 0 for a thread. */
  peak: number;
  /** A process's threads. */
  children: Task[];
}

export function highest(values: Iterable<number>): number {
  let most = 0;
  for (const value of values) if (value > most) most = value;
  return most;
}

/** The busiest come first, except while the recording grows, when rows must stay in place. */
export function listProcesses(about: About, activity: Activity): Task[] {
  const tasks = new Map<string, Task>();
  const taskOf = (kind: Task["kind"], id: number, name: string, image: number) => {
    const key = `${about.processes[image].pid} ${kind} ${id}`;
    const blank = { images: [], threads: [], costs: [], total: 0, peak: 0, children: [] };
    const task = tasks.get(key) ?? { kind, id, name, ...blank };
    tasks.set(key, task);
    if (!task.images.includes(image)) task.images.push(image);
    task.name = name || task.name;
    return task;
  };
  const byImage = about.processes.map(({ pid, name }, at) => taskOf("process", pid, name, at));
  const byThread = about.threads.map(({ tid, name, process }, at) => {
    const thread = taskOf("thread", tid, name, process);
    if (thread.threads.length === 0) byImage[process].children.push(thread);
    thread.threads.push(at);
    byImage[process].threads.push(at);
    return thread;
  });
  for (const costs of activity.threads) {
    const total = costs.values.reduce((sum, value) => sum + value, 0);
    for (const task of [byThread[costs.thread], byImage[about.threads[costs.thread].process]]) {
      task.costs.push(costs);
      task.total += total;
    }
  }
  for (const { process, heap } of activity.memory) {
    byImage[process].peak = Math.max(byImage[process].peak, highest(heap));
  }

  const processes = [...new Set(byImage)];
  if (about.isGrowing) return processes;
  const busiest = (a: Task, b: Task) => b.total - a.total || b.peak - a.peak;
  for (const process of processes) process.children.sort(busiest);
  return processes.sort(busiest);
}

/** A process of one thread takes one row, and a lone process only its threads' rows. */
export function toRows(processes: Task[], find: string): Task[] {
  const part = find.toLowerCase();
  const matches = (task: Task) => `${task.name} ${task.id}`.toLowerCase().includes(part);
  return processes.flatMap((process) => {
    const all = process.children.length > 1 ? process.children : [];
    if (processes.length === 1) return all.filter(matches);
    const threads = matches(process) ? all : all.filter(matches);
    return matches(process) || threads.length > 0 ? [process, ...threads] : [];
  });
}

function toTest(words: string): (id: number, name: string) => boolean {
  if (words === "") return () => true;
  const exact = new Set([words, ...words.split(",")]);
  const globs = [...exact].filter((word) => /[*?[\\]/.test(word)).map(wildcards);
  return (id, name) =>
    exact.has(String(id)) || exact.has(name) || globs.some((glob) => glob?.test(name));
}

export interface Chosen {
  isAll: boolean;
  /** By `About.processes`, and by `About.threads`. */
  images: boolean[];
  threads: boolean[];
}

export function findChosen(about: About, query: Query): Chosen {
  const isProcess = toTest(query.process);
  const isThread = toTest(query.thread);
  const images = about.processes.map(({ pid, name }) => isProcess(pid, name));
  const threads = about.threads.map(
    (each) => images[each.process] && isThread(each.tid, each.name),
  );
  if (query.thread !== "") {
    images.fill(false);
    for (const [at, { process }] of about.threads.entries()) images[process] ||= threads[at];
  }
  return { isAll: query.process === "" && query.thread === "", images, threads };
}

/** How much of a task the filters name. Without filters, they name none. */
export function coverage(task: Task, chosen: Chosen): "all" | "some" | "none" {
  if (chosen.isAll || !task.images.some((image) => chosen.images[image])) return "none";
  const count = task.threads.filter((thread) => chosen.threads[thread]).length;
  return count === task.threads.length ? "all" : count > 0 ? "some" : "none";
}

/** The filters after a click on `task`, which `adds` to the choice or replaces it. */
export function choose(processes: Task[], chosen: Chosen, task: Task, adds: boolean) {
  const leaves = (each: Task) => (each.children.length > 0 ? each.children : [each]);
  const before = processes.flatMap(leaves).filter((leaf) => coverage(leaf, chosen) !== "none");
  const clicked = leaves(task);
  const removes = coverage(task, chosen) === "all" && (adds || before.length === clicked.length);
  const after = new Set(adds ? before : []);
  for (const leaf of clicked) after[removes ? "delete" : "add"](leaf);

  const ids = (tasks: Task[]) => [...new Set(tasks.map(({ id }) => id))].join(",");
  const touched = processes.filter((process) => leaves(process).some((leaf) => after.has(leaf)));
  const areWhole = touched.every((process) => leaves(process).every((leaf) => after.has(leaf)));
  return areWhole
    ? { process: ids(touched), thread: "" }
    : { process: "", thread: ids([...after]) };
}
