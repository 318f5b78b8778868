import type { ComponentChildren } from "preact";

// Several screens of them.
const MOST_KEPT = 300;

/** Preact passes over an element that it has already drawn, so scrolling then makes only new rows. */
export function keptRows(row: (at: number) => ComponentChildren): typeof row {
  const kept = new Map<number, ComponentChildren>();
  return (at) => {
    if (kept.size > MOST_KEPT) kept.clear();
    if (!kept.has(at)) kept.set(at, row(at));
    return kept.get(at);
  };
}
