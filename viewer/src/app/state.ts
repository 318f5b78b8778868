// Everything that the user has chosen, and its spelling in the address's hash.

import type { About, Query, Shape } from "../data/answers.ts";
import { patternOptions, switchOptions, wordOptions } from "../data/words.ts";

export const viewIds = [
  "errors",
  "overview",
  "flame",
  "tree",
  "functions",
  "details",
  "graph",
  "memory",
  "comparison",
] as const;
export type ViewId = (typeof viewIds)[number];

/** The views that a profile has, from the left. */
export function viewsOf({ isChecked }: About): ViewId[] {
  return viewIds.filter((id) => id !== "errors" || isChecked);
}

/** A view's own state. A missing key means the view's default. */
export type Own = Readonly<Record<string, string>>;

const extents = ["compact", "closed", "tall"] as const;
/** How much of the timeline shows. */
export type Extent = (typeof extents)[number];

export interface State {
  view: ViewId;
  query: Query;
  /** A key from `functionKey`, or empty. */
  chosen: string;
  search: string;
  timeline: Extent;
  own: Partial<Record<ViewId, Own>>;
}

export const plainShape: Shape = {
  module: [],
  focus: [],
  prune: [],
  hide: [],
  ownCode: false,
  foldRecursion: false,
  byThread: false,
  group: "function",
};

export const plainQuery: Query = {
  metric: "",
  process: "",
  thread: "",
  from: "",
  to: "",
  shape: plainShape,
};

export const groups = ["function", "line", "file", "module"] as const;

/** For plain data. The order of keys does not count. */
export function isSame<T>(a: T, b: T): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  const keys = Object.keys({ ...a, ...b }) as (keyof T)[];
  return keys.every((key) => isSame(a[key], b[key]));
}

/** Only what differs from `start`, the command's own options, is spelled out. */
export function toHash(state: State, start: Query): string {
  const { query } = state;
  const words = new URLSearchParams({ view: state.view });
  for (const name of wordOptions) {
    if (query[name] !== start[name]) words.set(name, query[name]);
  }
  for (const name of patternOptions) {
    const patterns = query.shape[name];
    if (isSame(patterns, start.shape[name])) continue;
    for (const pattern of patterns.length > 0 ? patterns : [""]) words.append(name, pattern);
  }
  for (const [field, name] of switchOptions) {
    if (query.shape[field] !== start.shape[field]) words.set(name, query.shape[field] ? "1" : "0");
  }
  if (query.shape.group !== start.shape.group) words.set("group", query.shape.group);
  if (state.chosen) words.set("function", state.chosen);
  if (state.search) words.set("search", state.search);
  if (state.timeline !== "compact") words.set("timeline", state.timeline);
  for (const view of viewIds) {
    for (const [key, value] of Object.entries(state.own[view] ?? {})) {
      words.set(`${view}.${key}`, value);
    }
  }
  return `#${words}`;
}

/** Words that mean nothing are passed over. */
export function fromHash(hash: string, about: About): State {
  const { start, baseline } = about;
  const views = viewsOf(about);
  const words = new URLSearchParams(hash.replace(/^#/, ""));
  const shape = { ...start.shape };
  const query = { ...start, shape };
  for (const name of wordOptions) query[name] = words.get(name) ?? start[name];
  for (const name of patternOptions) {
    if (words.has(name)) shape[name] = words.getAll(name).filter((pattern) => pattern !== "");
  }
  for (const [field, name] of switchOptions) {
    if (words.has(name)) shape[field] = words.get(name) !== "0";
  }
  shape.group = groups.find((group) => group === words.get("group")) ?? shape.group;

  const own: State["own"] = {};
  for (const [word, value] of words) {
    const view = viewIds.find((id) => word.startsWith(`${id}.`));
    if (view) own[view] = { ...own[view], [word.slice(view.length + 1)]: value };
  }
  return {
    view:
      views.find((id) => id === words.get("view")) ??
      (baseline.length > 0 ? "comparison" : views[0]),
    query,
    chosen: words.get("function") ?? "",
    search: words.get("search") ?? "",
    timeline: extents.find((extent) => extent === words.get("timeline")) ?? "compact",
    own,
  };
}
