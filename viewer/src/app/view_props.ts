import type { About, Functions, Query } from "../data/answers.ts";
import type { Source } from "../data/source.ts";
import type { Extent, Own, ViewId } from "./state.ts";

/** A move to another state. What it leaves out stays as it is. */
export interface Move {
  view?: ViewId;
  /** An index into the `functions` beside `go`, or null to choose none. */
  chosen?: number | null;
  query?: Partial<Query>;
  search?: string;
  timeline?: Extent;
  /** Merged into the own state of the view that is then shown. Empty text removes a key. */
  own?: Own;
  /**
   * How Back treats it. "push", the default, is a step of its own. "replace" is none, and suits a
   * cursor. "merge" makes one step of a quick run of moves, as in typing or zooming with a wheel.
   */
  history?: "push" | "replace" | "merge";
}

/** What every view takes. Objects keep their identity for as long as they are unchanged. */
export interface ViewProps {
  source: Source;
  about: About;
  query: Query;
  /** Under `query.shape`. */
  functions: Functions;
  /** An index into `functions`. */
  chosen: number | null;
  search: string;
  own: Own;
  go(move: Move): void;
  /** The address that a move leads to, for a link. */
  href(move: Move): string;
  /** These props with the profile, query and functions of older ones, whose answer still shows. */
  rebase(older: ViewProps): ViewProps;
}

/** What the page around the views takes. It needs no functions, so it outlasts a bad query. */
export type FrameProps = Pick<ViewProps, "source" | "about" | "query" | "go" | "href">;
