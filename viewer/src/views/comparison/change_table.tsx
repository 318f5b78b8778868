import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { ViewProps } from "../../app/view_props.ts";
import type { Changes, Comparison } from "../../data/answers.ts";
import { useMatches, valueWidth } from "../../trees/parts.tsx";
import { Segmented } from "../../ui/controls.tsx";
import { formatCount, formatPlural } from "../../ui/format.ts";
import { tip } from "../../ui/tooltip.tsx";
import { type Column, functionColumns, SortedTable } from "../functions/sorted_table.tsx";
import {
  changeAt,
  directionOf,
  formatGrowth,
  formatMean,
  formatRatio,
  isNoise,
} from "./change.tsx";

const costs = [
  ["", "Self"],
  ["total", "With callees"],
] as const;

function changeColumns(changes: Changes, { measure, total }: Comparison): Column[] {
  const growth = (row: number) => changes.after[row] - changes.before[row];
  const most =
    changes.after.reduce((most, _, row) => Math.max(most, Math.abs(growth(row))), 0) || 1;
  const width = valueWidth(-Math.max(total.before, total.after), measure);
  const side = (id: "before" | "after", title: string): Column => ({
    id,
    title,
    widths: [width],
    valueOf: (row) => changes[id][row],
    cells: (row) => <span class="number">{formatMean(changes[id][row], measure)}</span>,
  });
  const size: Column = {
    id: "size",
    title: "Size",
    widths: ["72px"],
    // Changes within noise come after all the others.
    valueOf: (row) =>
      Math.abs(growth(row)) - (directionOf(changeAt(changes, row)) === "is-same" ? 2 * most : 0),
    cells: (row) => (
      <span class={`comparison-bar ${directionOf(changeAt(changes, row))}`}>
        <span
          style={{
            width: `${(50 * Math.abs(growth(row))) / most}%`,
            [growth(row) < 0 ? "right" : "left"]: "50%",
          }}
        />
      </span>
    ),
  };
  const change: Column = {
    id: "change",
    title: "Change",
    widths: [width],
    valueOf: growth,
    cells(row) {
      const change = changeAt(changes, row);
      return <span class={`number ${directionOf(change)}`}>{formatGrowth(change, measure)}</span>;
    },
  };
  const ratio: Column = {
    id: "ratio",
    title: "Relative",
    widths: ["66px"],
    valueOf: (row) => (growth(row) === 0 ? 0 : growth(row) / Math.abs(changes.before[row])),
    cells(row) {
      const change = changeAt(changes, row);
      return <span class={`number ${directionOf(change)}`}>{formatRatio(change)}</span>;
    },
  };
  const noise: Column = {
    id: "noise",
    title: "Noise",
    widths: ["44px"],
    valueOf: (row) => (isNoise(changeAt(changes, row)) ? 1 : 0),
    cells: (row) => (
      <span
        class="number muted"
        {...tip(
          () => `Chance explains a change of up to ${formatMean(changes.noise[row], measure)}`,
        )}
      >
        {growth(row) !== 0 && isNoise(changeAt(changes, row)) && "noise"}
      </span>
    ),
  };
  return [
    size,
    change,
    ratio,
    ...(changes.noise.some(Boolean) ? [noise] : []),
    side("before", "Old"),
    side("after", "New"),
  ];
}

export function ChangeTable(props: {
  view: ViewProps;
  comparison: Comparison;
  controls: ComponentChildren;
}) {
  const { view, comparison } = props;
  const functionOf = comparison.rows.function;
  const cost = view.own.cost === "total" ? "total" : "";
  const changes = comparison.rows[cost || "self"];
  const isRealOnly = view.own.real === "1";
  const matches = useMatches(view);
  const columns = useMemo(() => changeColumns(changes, comparison), [changes]);
  const real = useMemo(
    () => [...functionOf.keys()].filter((row) => directionOf(changeAt(changes, row)) !== "is-same"),
    [changes],
  );
  const rows = useMemo(
    () =>
      (isRealOnly ? real : [...functionOf.keys()]).filter(
        (row) => matches?.[functionOf[row]] !== 0,
      ),
    [real, matches, isRealOnly],
  );
  return (
    <>
      <div class="toolbar">
        {props.controls}
        <Segmented
          label="Cost"
          choices={costs}
          value={cost}
          onChange={(cost) => view.go({ own: { cost } })}
        />
        <label>
          <input
            type="checkbox"
            checked={isRealOnly}
            onChange={() => view.go({ own: { real: isRealOnly ? "" : "1" } })}
          />
          Only those that changed
        </label>
        <output class="picture-hint muted clip">
          {formatCount(real.length)} of {formatPlural(functionOf.length, "function")} changed
          {changes.noise.some(Boolean) && " beyond noise"}
        </output>
      </div>
      <SortedTable
        {...{ view, rows, functionOf }}
        label="Changes"
        columns={[...columns, ...functionColumns(view, functionOf).slice(0, 2)]}
        usualSort="size"
      />
    </>
  );
}
