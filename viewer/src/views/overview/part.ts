import type { ViewProps } from "../../app/view_props.ts";
import type { Overview } from "../../data/answers.ts";

/** What the overview's cards take. */
export interface PartProps {
  view: ViewProps;
  overview: Overview;
}

/** As in the terminal's summary: a flat profile fills its tables, and a steep one does not. */
const leastShareOfFirst = 0.02;

/** The first of `rows`, which are the largest first, that are worth their room. */
export function leading<T>(rows: T[], most: number, sizeOf: (row: T) => number): T[] {
  return rows.slice(0, most).filter((row) => sizeOf(row) >= leastShareOfFirst * sizeOf(rows[0]));
}
