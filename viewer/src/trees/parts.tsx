// Small things that the views of stacks share.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { matchFunctions } from "../app/search.ts";
import { Answered, type Reply } from "../app/use_answer.tsx";
import type { ViewProps } from "../app/view_props.ts";
import type { Measure } from "../data/answers.ts";
import { Empty } from "../ui/controls.tsx";
import { formatShare, formatValue } from "../ui/format.ts";
import { tip } from "../ui/tooltip.tsx";
import "./parts.css";

/** 1 for each function that the search matches, or null without a search. */
export function useMatches({ functions, search }: ViewProps): Uint8Array | null {
  return useMemo(() => matchFunctions(functions, search), [functions, search]);
}

/** Gives the keyboard to what `element` holds, unless someone is typing. */
export function focusWithin(element: Element | null): void {
  if (document.activeElement?.matches("input, select, textarea, dialog *")) return;
  element?.querySelector<HTMLElement>("[data-main]")?.focus({ preventScroll: true });
}

/** At first, and whenever one of `inputs` changes. */
export function useFirstFocus(
  element: { current: Element | null },
  isWanted = true,
  inputs: unknown[] = [],
): void {
  useLayoutEffect(() => void (isWanted && focusWithin(element.current)), inputs);
}

/** "12.5%  1.20 s", as a term and its figure in a list of class `figures`. */
export function Figure(props: { label: string; value: number; measure: Measure; whole?: number }) {
  const { label, value, measure, whole = measure.total } = props;
  return (
    <>
      <dt>{label}</dt>
      <dd>
        <b>{formatShare(value, whole)}</b> {formatValue(value, measure)}
      </dd>
    </>
  );
}

/** What a search matches, with buttons that step through it. */
export function Matched(props: {
  cost: number | null;
  measure: Measure;
  step(by: number): void;
  children?: ComponentChildren;
}) {
  const { cost, measure, step } = props;
  if (cost === null) return <span class="matched muted">Nothing matches</span>;
  return (
    <span class="matched">
      <span class="swatch" style={{ background: "var(--match)" }} />
      <output {...tip(() => "The cost of the stacks that hold a match. Each counts once.")}>
        Matched <b>{formatShare(cost, measure.total)}</b> {formatValue(cost, measure)}
      </output>
      {props.children}
      <button type="button" class="quiet" aria-label="Previous match" onClick={() => step(-1)}>
        ‹
      </button>
      <button type="button" class="quiet" aria-label="Next match" onClick={() => step(1)}>
        ›
      </button>
    </span>
  );
}

/** Marks a tree that was made from a source without stacks. */
export function EstimateMark({ view }: { view: ViewProps }) {
  if (view.about.hasStacks) return null;
  const why = "This file has callers and callees but no stacks, so longer paths are estimated.";
  return (
    <span class="estimate" {...tip(() => why)}>
      Estimate
    </span>
  );
}

export const negativesNote = "Stacks with a negative cost are not drawn. The call tree has them.";

export function NoCost({ measure }: { measure: Measure }) {
  return (
    <Empty title="Nothing to show" text={`No stack has any cost here under \`${measure.name}\`.`} />
  );
}

export interface LegendEntry {
  label: string;
  /** A CSS background. */
  colour: string;
}

/** The line under a picture: what its colours mean, and how to move in it. */
export function Legend(props: { entries: LegendEntry[]; children?: ComponentChildren }) {
  return (
    <div class="picture-legend">
      {props.entries.map(({ label, colour }) => (
        <span class="picture-key" key={label}>
          <span class="swatch" style={{ background: colour }} />
          <span class="clip">{label}</span>
        </span>
      ))}
      <span class="picture-hint clip">{props.children}</span>
    </div>
  );
}

/** As `Answered`, for a child with its own toolbar: `controls` stay at hand without an answer. */
export function UnderToolbar<T>(props: {
  reply: Reply<T>;
  controls: ComponentChildren;
  children: (value: T, view: ViewProps) => ComponentChildren;
}) {
  const { reply } = props;
  return (
    <>
      {(reply.error || reply.value === undefined) && <div class="toolbar">{props.controls}</div>}
      <Answered reply={reply}>{props.children}</Answered>
    </>
  );
}

// In pixels, and not `ch`, since a heading has smaller letters than its rows.
const DIGIT_WIDTH = 8;

/** The CSS width of a column that holds any value up to `most`. */
export function valueWidth(most: number, measure: Measure): string {
  const decimals =
    Number.isInteger(most) || measure.unit === "ns" || measure.unit === "bytes" ? 0 : 4;
  return `${Math.max(8, formatValue(most, measure).length + decimals + 1) * DIGIT_WIDTH}px`;
}
