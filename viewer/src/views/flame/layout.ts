// Where a flame graph's frames lie: across in units of cost, and down in rows.
import type { KeyOf } from "../../trees/path_names.ts";

export interface Frame {
  /** `ALL` for the total, or for a whole thread. */
  readonly function: number;
  readonly depth: number;
  readonly start: number;
  readonly total: number;
}

export interface Span {
  left: number;
  right: number;
}

export interface Region extends Span {
  firstRow: number;
  lastRow: number;
  /** The narrowest frame that is worth telling from its neighbours. */
  least: number;
}

export interface Visitor<F extends Frame> {
  frame(frame: F): void;
  /** A run of frames, each too narrow to draw. */
  crowd?(depth: number, start: number, total: number): void;
}

export interface Layout<F extends Frame = Frame> {
  readonly total: number;
  readonly rows: number;
  /** Each row's frames come from left to right. Their ends may be off by `region.least`. */
  visit(region: Region, visitor: Visitor<F>): void;
  frameAt(position: number, depth: number): F | null;
  /** For the address. */
  nameOf(frame: F, keyOf: KeyOf): string;
  find(name: string, keyOf: KeyOf): F | null;
  /** The cost under frames whose function is 1 in `matches`. Those within another count once. */
  matchedCost(matches: Uint8Array): number;
  /** The row to have at the top at first, if only so many can be seen. */
  firstRow(visibleRows: number): number;
}

export function isSameFrame(a: Frame | null, b: Frame | null): boolean {
  return a?.depth === b?.depth && a?.start === b?.start && a?.total === b?.total;
}

export function middleOf(frame: Frame): number {
  return frame.start + frame.total / 2;
}

/** The last index below `count` whose value is at most `wanted`, or -1. Values must not fall. */
export function lastAtMost(count: number, valueAt: (i: number) => number, wanted: number): number {
  let low = 0;
  let high = count;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (valueAt(middle) <= wanted) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
