// Lines of source or instructions with their costs, and the ways to reach the hot ones.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { useKeys } from "../../app/keys.ts";
import type { Jumps, Measure } from "../../data/answers.ts";
import { keptRows } from "../../trees/kept_rows.ts";
import { focusWithin, useFirstFocus, valueWidth } from "../../trees/parts.tsx";
import { formatCount, formatShare, formatValue } from "../../ui/format.ts";
import { VirtualList } from "../../ui/virtual_list.tsx";

const LINE_HEIGHT = 20;
// A row is hot if it has this much of the hottest one's cost.
const HOT_SHARE = 0.01;
const MOST_MARKS = 200;

export interface CodeRow {
  /** The cursor passes over all but code. */
  kind: "code" | "title" | "aside";
  self: number;
  total: number;
  jumps?: Jumps;
  /** The line's number, or the instruction's address. */
  label: string;
  content(): ComponentChildren;
}

export const NO_COST = { self: 0, total: 0, label: "" };
export const GAP: CodeRow = { ...NO_COST, kind: "aside", label: "⋮", content: () => null };

/** The hottest first. */
export function hotRows(rows: CodeRow[]): number[] {
  const heat = (at: number) => Math.abs(rows[at].total);
  const costly = [...rows.keys()].filter((at) => rows[at].kind === "code" && heat(at) > 0);
  costly.sort((a, b) => heat(b) - heat(a));
  return costly.filter((at) => heat(at) >= heat(costly[0]) * HOT_SHARE);
}

function formatJumps(jumps: Jumps | undefined): string {
  return jumps ? `${formatCount(jumps.taken)} of ${formatCount(jumps.executed)}` : "";
}

export function CodeList(props: {
  label: string;
  labelTitle: string;
  rows: CodeRow[];
  measure: Measure;
  /** A sentence on costs that are not exact. */
  caveat?: string;
  /** The longest text, in characters. */
  columns: number;
  cursor: number;
  onCursor(row: number): void;
  onEnter?(row: number): void;
  /** A row that the cursor's row leads to. */
  related?: number;
  controls: ComponentChildren;
}) {
  const { rows, measure, cursor, onCursor } = props;
  const whole = useRef<HTMLDivElement>(null);
  const hot = useMemo(() => hotRows(rows), [rows]);
  const most = Math.abs(rows[hot[0]]?.total ?? 1);
  const labelWidth = useMemo(
    () => rows.reduce((width, row) => Math.max(width, row.label.length), 7),
    [rows],
  );
  const jumpsWidth = useMemo(
    () => rows.reduce((width, row) => Math.max(width, formatJumps(row.jumps).length), 0),
    [rows],
  );
  const rank = hot.indexOf(cursor);

  const centre = (row: number) => {
    const list = whole.current?.querySelector("[data-main]");
    const top = row * LINE_HEIGHT;
    if (!list || row < 0) return;
    const isWellInSight =
      top >= list.scrollTop && top + 4 * LINE_HEIGHT <= list.scrollTop + list.clientHeight;
    if (!isWellInSight)
      list.scrollTop = top - LINE_HEIGHT * Math.floor((0.4 * list.clientHeight) / LINE_HEIGHT);
  };
  const stepHot = (by: number) => {
    const row = hot.at(rank < 0 ? Math.min(by, 0) : (rank + by) % hot.length);
    if (row === undefined) return;
    focusWithin(whole.current);
    centre(row);
    onCursor(row);
  };
  const moveTowards = (row: number) => {
    const isCode = (_: CodeRow, at: number) =>
      rows[at].kind === "code" && (row > cursor ? at >= row : at <= row);
    const next = row > cursor ? rows.findIndex(isCode) : rows.findLastIndex(isCode);
    const last =
      row > cursor
        ? rows.findLastIndex((each) => each.kind === "code")
        : rows.findIndex((each) => each.kind === "code");
    onCursor(next >= 0 ? next : last);
  };
  useLayoutEffect(() => centre(cursor), []);
  useFirstFocus(whole);
  useKeys("Source and assembly", [
    { keys: ["ArrowUp", "ArrowDown"], does: "Move" },
    {
      keys: ["n", "N"],
      does: "The next or previous hot line, by cost",
      run: (key) => stepHot(key === "n" ? 1 : -1),
    },
    { keys: ["h"], does: "The hottest line", run: () => stepHot(rank < 0 ? 1 : -rank) },
    ...(props.onEnter ? [{ keys: ["Enter"], does: "Follow a jump or a call" }] : []),
  ]);

  const row = (at: number) => {
    const { kind, self, total, jumps, label, content } = rows[at];
    const heat = kind === "code" ? Math.sqrt(Math.min(1, Math.abs(total) / most)) : 0;
    return (
      // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: its list has the keys.
      <div
        key={at}
        class={`code-row is-${kind} ${at === props.related ? "is-related" : ""}`}
        style={{ "--heat": `${Math.round(100 * heat)}%` }}
        role="option"
        aria-selected={at === cursor}
        onClick={(event) => kind === "code" && !event.defaultPrevented && onCursor(at)}
      >
        <span class="number code-share">{total !== 0 && formatShare(total, measure.total)}</span>
        <span class="number">{total !== 0 && formatValue(total, measure)}</span>
        <span class="number muted">{self !== 0 && formatValue(self, measure)}</span>
        {jumpsWidth > 0 && <span class="number muted">{formatJumps(jumps)}</span>}
        <span class="number mono code-label">{label}</span>
        <span class="mono code-text">{content()}</span>
      </div>
    );
  };
  const style = {
    "--value-width": valueWidth(measure.total, measure),
    "--jumps-width": `${jumpsWidth > 0 ? Math.max(jumpsWidth, 7) * 7 + 16 : 0}px`,
    "--label-width": `${labelWidth * 7.5 + 16}px`,
    "--text-width": `${props.columns * 7.5}px`,
  };
  return (
    <div class={`fill code ${jumpsWidth > 0 ? "has-jumps" : ""}`} ref={whole} style={style}>
      <div class="toolbar">
        {props.controls}
        <span class="spacer" />
        {hot.length > 0 && (
          <span class="matched">
            <span class="muted">
              {rank < 0 ? `${hot.length} hot` : `Hot ${rank + 1} of ${hot.length}`}
            </span>
            <button type="button" class="quiet" aria-label="Hotter" onClick={() => stepHot(-1)}>
              ‹
            </button>
            <button
              type="button"
              class="quiet"
              aria-label="Next hottest"
              onClick={() => stepHot(1)}
            >
              ›
            </button>
          </span>
        )}
      </div>
      {props.caveat && <p class="note">{props.caveat}</p>}
      <div class="code-body">
        <VirtualList
          aria-label={props.label}
          data-main
          count={rows.length}
          height={LINE_HEIGHT}
          cursor={cursor}
          row={keptRows(row)}
          onCursor={moveTowards}
          onKeyDown={({ key, target, currentTarget }) =>
            key === "Enter" && target === currentTarget && props.onEnter?.(cursor)
          }
          header={
            <div class="code-row is-heading">
              <span class="number">Total</span>
              <span class="number">Self</span>
              {jumpsWidth > 0 && <span class="number">Jumped</span>}
              <span class="number code-label">{props.labelTitle}</span>
            </div>
          }
        />
        <div class="code-marks" aria-hidden="true">
          {hot.slice(0, MOST_MARKS).map((at) => (
            <span
              key={at}
              style={{
                top: `min(${(100 * (at + 1)) / (rows.length + 1)}%, ${(at + 1) * LINE_HEIGHT + 8}px)`,
                opacity: 0.3 + 0.7 * Math.abs(rows[at].total / most),
              }}
              onPointerDown={() => onCursor(at)}
            />
          ))}
        </div>
      </div>
    </div>
  );
}
