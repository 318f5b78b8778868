import type { ComponentChildren } from "preact";
import type { Measure } from "../../data/answers.ts";
import type { Stacks } from "../../trees/stacks.ts";
import type { Frame, Layout } from "./layout.ts";

/** What a form of flame graph shows. It must keep its identity while it is unchanged. */
export interface Picture<F extends Frame> {
  layout: Layout<F>;
  /** The stacks that are drawn, and the measure that their shares are of. */
  stacks: Stacks;
  measure: Measure;
  /** For a frame that is no function. */
  rootLabel(frame: F): string;
  /** Short, for the frame itself. */
  figureOf(frame: F): string;
  /** Terms and figures, for its tooltip. */
  describe(frame: F): ComponentChildren;
}
