// A table with a row for each function, which can be sorted and searched.
import type { ComponentChildren } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { useKeys } from "../../app/keys.ts";
import type { ViewProps } from "../../app/view_props.ts";
import { openDetails, toFunction, useFunctionKeys } from "../../trees/function_keys.ts";
import { keptRows } from "../../trees/kept_rows.ts";
import { focusWithin, useFirstFocus } from "../../trees/parts.tsx";
import { Empty } from "../../ui/controls.tsx";
import { fileName, formatPlace, placeOf } from "../../ui/format.ts";
import { FunctionName, showFunctionMenu } from "../../ui/function_name.tsx";
import { VirtualList } from "../../ui/virtual_list.tsx";
import "./table.css";

/** Rows are numbers, which mean what their table likes. */
export interface Column {
  id: string;
  title: string;
  /** A CSS width for each of the elements that `cells` gives. */
  widths: string[];
  /** Numbers are sorted from the largest at first, and text from A. */
  valueOf(row: number): number | string;
  cells(row: number): ComponentChildren;
  isText?: boolean;
}

/** The function, its place and its module, less what no function has. */
export function functionColumns(view: ViewProps, functionOf: Uint32Array): Column[] {
  const { functions } = view;
  const text = (
    id: string,
    title: string,
    width: string,
    textOf: (f: number) => string,
  ): Column => ({
    id,
    title,
    widths: [width],
    isText: true,
    valueOf: (row) => textOf(functionOf[row]),
    cells: (row) => <span class="clip muted">{textOf(functionOf[row])}</span>,
  });
  const columns = [
    {
      ...text("name", "Function", "minmax(0, 1fr)", (f) => functions.shortName[f]),
      cells: (row: number) => (
        <span class="table-function">
          <FunctionName
            view={view}
            index={functionOf[row]}
            move={toFunction(view, functionOf[row])}
          />
        </span>
      ),
    },
  ];
  const place = (f: number) =>
    functions.file[f] === 0 && !view.about.isCounted
      ? ""
      : formatPlace(functions, placeOf(functions, f));
  const module = (f: number) => fileName(functions.modules[functions.module[f]] ?? "");
  return [
    ...columns,
    ...(functions.files.length > 1 ? [text("place", "Place", "15%", place)] : []),
    ...(functions.modules.some(Boolean) ? [text("module", "Module", "11%", module)] : []),
  ];
}

const collator = new Intl.Collator("en", { numeric: true });

function sortRows(rows: number[], column: Column, isReversed: boolean): number[] {
  const values = rows.map((row) => column.valueOf(row));
  const compare = column.isText
    ? (a: number, b: number) => collator.compare(values[a] as string, values[b] as string)
    : (a: number, b: number) => (values[b] as number) - (values[a] as number) || 0;
  const order = rows.map((_, at) => at).sort(isReversed ? (a, b) => compare(b, a) : compare);
  return order.map((at) => rows[at]);
}

/** The address has a column's id as `sort`, after a minus if it is reversed. */
export function SortedTable(props: {
  view: ViewProps;
  label: string;
  /** They must keep their identity while they and their values are unchanged. Ties keep this order. */
  rows: number[];
  functionOf: Uint32Array;
  columns: Column[];
  usualSort: string;
}) {
  const { view, functionOf, columns } = props;
  const sort = view.own.sort ?? props.usualSort;
  const isReversed = sort.startsWith("-");
  const sorted =
    columns.find(({ id }) => id === sort.replace(/^-/, "")) ??
    columns.find(({ id }) => id === props.usualSort) ??
    columns[0];
  const rows = useMemo(
    () => sortRows(props.rows, sorted, isReversed),
    [props.rows, sorted.id, isReversed],
  );

  // A new order is read from its top, so the cursor is followed only until then.
  const whole = useRef<HTMLDivElement>(null);
  const atSort = useRef({ sort, chosen: -1 });
  if (atSort.current.sort !== sort) atSort.current = { sort, chosen: view.chosen ?? -1 };
  const chosen = atSort.current.chosen === view.chosen ? null : view.chosen;
  const cursor = useMemo(() => rows.findIndex((row) => functionOf[row] === chosen), [rows, chosen]);
  const choose = (at: number) => {
    atSort.current = { sort, chosen: -1 };
    if (at in rows) view.go({ chosen: functionOf[rows[at]], history: "replace" });
  };
  const sortBy = (column: Column) => {
    whole.current?.querySelector("[data-main]")?.scrollTo(0, 0);
    view.go({ own: { sort: column === sorted && !isReversed ? `-${column.id}` : column.id } });
  };

  const marked = cursor < 0 ? -1 : functionOf[rows[cursor]];
  useFirstFocus(whole);
  useFunctionKeys(view, marked, whole);
  useKeys("Table", [
    {
      keys: ["ArrowUp", "ArrowDown"],
      does: "Move",
      run(key) {
        focusWithin(whole.current);
        choose(Math.max(0, cursor + (key === "ArrowUp" ? -1 : 1)));
      },
    },
    { keys: ["Enter"], does: "Open the function's details" },
    {
      keys: ["o"],
      does: "Sort by the next column",
      run: () => sortBy(columns[(columns.indexOf(sorted) + 1) % columns.length]),
    },
    { keys: ["r"], does: "Reverse the order", run: () => sortBy(sorted) },
  ]);

  const style = { gridTemplateColumns: columns.flatMap(({ widths }) => widths).join(" ") };
  const isAscending = Boolean(sorted.isText) !== isReversed;
  const header = (
    <div class="row heading table-row" style={style}>
      {columns.map((column) => (
        <button
          key={column.id}
          type="button"
          class={`table-sort ${column.isText ? "is-text" : ""}`}
          style={{ gridColumn: `span ${column.widths.length}` }}
          data-order={column === sorted ? (isAscending ? "ascending" : "descending") : undefined}
          onClick={() => sortBy(column)}
        >
          {column.title}
        </button>
      ))}
    </div>
  );
  const row = (at: number) => {
    const index = functionOf[rows[at]];
    return (
      // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: its list has the keys.
      <div
        key={at}
        class="row table-row"
        style={style}
        role="option"
        aria-selected={at === cursor}
        onClick={(event) => event.defaultPrevented || choose(at)}
        onDblClick={() => openDetails(view, index)}
        onContextMenu={(event) => {
          event.preventDefault();
          choose(at);
          showFunctionMenu(event, view, index);
        }}
      >
        {columns.map((column) => column.cells(rows[at]))}
      </div>
    );
  };
  return (
    <div class="fill" ref={whole}>
      {rows.length === 0 ? (
        <Empty
          title={view.search ? "No function matches the search" : "There is no function to list"}
        />
      ) : (
        <VirtualList
          aria-label={props.label}
          data-main
          count={rows.length}
          {...{ cursor, header }}
          row={keptRows(row)}
          onCursor={choose}
          onKeyDown={({ key, target, currentTarget }) =>
            key === "Enter" && target === currentTarget && marked >= 0 && openDetails(view, marked)
          }
        />
      )}
    </div>
  );
}
