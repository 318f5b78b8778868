// Errors, leaks and open descriptors, as one list.
import type { About, Errors, Leaks, Place } from "../../data/answers.ts";
import { formatPlural, formatTime, formatValue } from "../../ui/format.ts";

export interface Entry {
  title: string;
  /** A figure for the list, such as "3 times". */
  amount: string;
  /** False for what need not be a fault. */
  isError: boolean;
  /** When and where it happened, or what holds it. */
  notes: string[];
  /** Its own, and then those that explain it. A stack can be empty. */
  stacks: { text: string; stack: Place[] }[];
}

function nameOfProcess(about: About, index: number): string {
  const { name, pid } = about.processes[index];
  return `${name} (${pid})`;
}

function errorEntry(about: About, error: Errors["errors"][0]): Entry {
  const [first] = error.occasions;
  const { process, tid, name } = about.threads[first.thread];
  const thread = tid === about.processes[process].pid ? "" : `thread ${tid} (${name}) of `;
  const others =
    new Set(error.occasions.map((each) => about.threads[each.thread].process)).size - 1;
  const times = error.count > 1 ? formatPlural(error.count, "time") : "";
  return {
    title: (error.kind === "crash" ? "Crash: " : "") + error.text,
    amount: times,
    isError: true,
    notes: [
      `${times ? `${times}, first` : "Once,"} after ${formatTime(first.time, about.clock)}, in ` +
        thread +
        nameOfProcess(about, process) +
        (others > 0 ? ` and ${formatPlural(others, "more process", "more processes")}` : ""),
    ],
    stacks: [{ text: "", stack: error.stack }, ...error.related],
  };
}

function leakEntries({ measure, sites }: Leaks["kinds"][0]): Entry[] {
  return sites.map(({ place, blocks, notes, stacks }) => ({
    title: `${measure.label}: ${formatValue(place.value, measure)}`,
    amount: blocks === null ? "" : formatPlural(blocks, "block"),
    isError: measure.name === "definite",
    notes,
    stacks: stacks.map(({ value, stack }) => ({
      text: stacks.length > 1 ? `${formatValue(value, measure)} allocated at` : "Allocated at",
      stack,
    })),
  }));
}

export function listEntries(about: About, errors: Errors, lost: Leaks["kinds"]): Entry[] {
  return [
    ...errors.errors.map((error) => errorEntry(about, error)),
    ...lost.flatMap(leakEntries),
    ...errors.descriptors.map(({ process, number, name, stack }) => ({
      title: `Open file descriptor ${number}: ${name}`,
      amount: "",
      isError: false,
      notes: [`${nameOfProcess(about, process)} left it open`],
      stacks: [{ text: "Opened at", stack }],
    })),
  ];
}
