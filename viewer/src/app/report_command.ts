// The command that prints in a terminal what the page shows.

import type { About, Query } from "../data/answers.ts";
import { patternOptions, switchOptions, wordOptions } from "../data/words.ts";
import { formatCommand } from "../ui/format.ts";
import type { State } from "./state.ts";

function option(name: string, value: string): string[] {
  return value.startsWith("-") ? [`--${name}=${value}`] : [`--${name}`, value];
}

function queryWords(query: Query): string[] {
  const { shape } = query;
  return [
    ...wordOptions.flatMap((name) => (query[name] ? option(name, query[name]) : [])),
    ...patternOptions.flatMap((name) => shape[name].flatMap((pattern) => option(name, pattern))),
    ...switchOptions.flatMap(([field, name]) => (shape[field] ? [`--${name}`] : [])),
    ...(shape.group === "function" ? [] : option("group", shape.group)),
  ];
}

function viewWords({ view, own }: State, chosen: string | undefined, isChecked: boolean): string[] {
  const about = chosen === undefined ? [] : option("function", chosen);
  switch (view) {
    case "flame":
    case "tree":
      return option("view", own[view]?.form === "inverted" ? "inverted" : "tree");
    case "errors":
      return option("view", "errors");
    case "functions":
      return option("view", "flat");
    case "details":
      return [...option("view", own.details?.code === "assembly" ? "asm" : "lines"), ...about];
    case "graph":
      return [...option("view", "graph"), ...about];
    case "memory":
      return option("view", own.memory?.page ?? (isChecked ? "leaks" : "timeline"));
    default:
      return [];
  }
}

/** The memory pages pass over a metric that means nothing to them, where the terminal refuses it. */
function metricOf({ view, own, query }: State): string {
  const fitting = { timeline: "mapped", lifetimes: "allocated" }[own.memory?.page ?? "timeline"];
  return view !== "memory" || query.metric === fitting ? query.metric : "";
}

/** `chosen` is the chosen function's name. */
export function reportCommand(about: About, state: State, chosen: string | undefined): string {
  const paths = (files: string[]) => files.map((file) => file.replace(/^-(?=.)/, "./-"));
  const isDiff = state.view === "comparison" && about.baseline.length > 0;
  const start = isDiff ? ["diff", ...paths(about.baseline)] : ["report"];
  return formatCommand([
    "sonde",
    ...start,
    ...paths(about.files),
    ...about.options,
    ...viewWords(state, chosen, about.isChecked),
    ...queryWords({ ...state.query, metric: metricOf(state) }),
  ]);
}
