// Lines of the program with their costs, and stacks of them.

import { useState } from "preact/hooks";
import { toMatcher } from "../app/search.ts";
import type { ViewProps } from "../app/view_props.ts";
import type { Functions, Measure, Place, PlaceCost } from "../data/answers.ts";
import { Bar } from "./controls.tsx";
import { formatPlural, formatShare, formatValue } from "./format.ts";
import { FunctionName, PlaceLink } from "./function_name.tsx";

/** As in the terminal, a larger share goes without saying. */
const nearlyAll = 0.95;

export function isOwn(functions: Functions, place: Place): boolean {
  return functions.origin[place.function] === 1;
}

/** The class of a row about a place, which shows whether the search finds it. */
export function rowClass({ functions, search }: ViewProps, place: Place): string {
  const names = [functions.shortName[place.function], functions.name[place.function]];
  return search !== "" && names.some(toMatcher(search)) ? "row match" : "row";
}

/** A line, and the library function that it calls, or else `note`. */
export function LineAndVia(props: {
  view: ViewProps;
  line: PlaceCost;
  metric?: string;
  note?: string;
}) {
  const { view, line, metric, note } = props;
  return (
    <span class="line-and-via">
      <PlaceLink view={view} place={line} metric={metric} />
      {note === undefined && line.via !== null && (
        <span class="via clip">
          via <FunctionName view={view} index={line.via} />
          {line.viaValue < nearlyAll * line.value &&
            ` (${Math.round((100 * line.viaValue) / line.value)}%)`}
        </span>
      )}
      {note && <span class="via clip">{note}</span>}
    </span>
  );
}

export function CostCells({ value, measure }: { value: number; measure: Measure }) {
  return (
    <>
      <Bar part={value} whole={measure.total} />
      <span class="number">{formatShare(value, measure.total)}</span>
      <span class="number muted">{formatValue(value, measure)}</span>
    </>
  );
}

/** Each leads to its source under this measure. */
export function CostLines(props: {
  view: ViewProps;
  measure: Measure;
  lines: (PlaceCost & { note?: string })[];
}) {
  const { view, measure } = props;
  return (
    <ol class="columns cost-lines">
      {props.lines.map((line) => (
        <li class={rowClass(view, line)}>
          <CostCells value={line.value} measure={measure} />
          <LineAndVia view={view} line={line} metric={measure.name} note={line.note} />
        </li>
      ))}
    </ol>
  );
}

/** How many more rows a click shows. A stack can have far too many to show at once. */
export const moreRows = 200;

export function More(props: { count: number; noun: string; onClick(): void }) {
  return (
    <button type="button" class="more" onClick={props.onClick}>
      {formatPlural(props.count, props.noun)}…
    </button>
  );
}

/** Innermost first. It starts short, but always has the user's first line and what that calls. */
export function Stack(props: { view: ViewProps; stack: Place[]; metric?: string }) {
  const { view, stack, metric } = props;
  const ownAt = stack.findIndex((place) => isOwn(view.functions, place));
  const [inner, setInner] = useState(1);
  const [outer, setOuter] = useState(4);
  // A button never stands for a single frame.
  const resume = ownAt - 1 > inner + 1 ? ownAt - 1 : inner;
  const wanted = Math.max(ownAt, 1) + outer;
  const end = wanted + 1 < stack.length ? wanted : stack.length;
  const rows = (from: number, to: number) =>
    stack.slice(from, to).map((place) => (
      <li>
        <PlaceLink view={view} place={place} metric={metric} />
      </li>
    ));
  return (
    <ol class="stack">
      {rows(0, Math.min(inner, end))}
      {resume > inner && (
        <li>
          <More
            count={resume - inner}
            noun="library frame"
            onClick={() => setInner(inner + moreRows)}
          />
        </li>
      )}
      {rows(resume, end)}
      {end < stack.length && (
        <li>
          <More
            count={stack.length - end}
            noun="more caller"
            onClick={() => setOuter(outer + moreRows)}
          />
        </li>
      )}
    </ol>
  );
}
