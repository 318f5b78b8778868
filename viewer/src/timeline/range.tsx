// The chosen stretch of time: its picture over the lanes, and the gestures and keys that set it.

import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { useKeys } from "../app/keys.ts";
import type { FrameProps } from "../app/view_props.ts";
import { formatTime } from "../ui/format.ts";
import { hideTooltip, showTooltip } from "../ui/tooltip.tsx";
import { type Plot, timeAt } from "./lane.tsx";
import { markNear } from "./mark_lane.tsx";
import { type End, type Range, toRange, toWord, withoutMarks } from "./moments.ts";
import { toX } from "./track.tsx";

/** A pointer that moves less than this many pixels has clicked. */
const leastDrag = 4;

const ordered = (a: number, b: number): Range => ({ from: Math.min(a, b), to: Math.max(a, b) });

function shifted({ about }: Plot, range: Range, by: number): Range {
  const shift = Math.max(about.begin - range.from, Math.min(about.end - range.to, by));
  return { from: range.from + shift, to: range.to + shift };
}

/** An end at the run's own end is left open, so that it follows a growing recording. */
function commit(plot: Plot, frame: FrameProps, range: Range, history: "push" | "merge"): void {
  const { about } = plot;
  const old = toRange(about, frame.query);
  const pixel = (about.end - about.begin) / plot.width;
  if (range.to - range.from < pixel / 2) return;
  const wordOf = (end: End, limit: number) => {
    const time = range[end];
    if (Math.abs(time - limit) < pixel / 2) return "";
    if (time === old[end]) return frame.query[end];
    const mark = about.marks.find((each) => each.time === time);
    return mark?.word ?? toWord(about.clock, time, pixel);
  };
  const query = { ...frame.query, from: wordOf("from", about.begin), to: wordOf("to", about.end) };
  frame.go({ query: withoutMarks(about, query), history });
}

/** Where a key takes one end. */
function stepEnd({ about }: Plot, time: number, event: KeyboardEvent): number | undefined {
  const step = (about.end - about.begin) / (event.shiftKey ? 10 : 100);
  const marks = about.marks.map((mark) => mark.time).sort((a, b) => a - b);
  return {
    ArrowLeft: time - step,
    ArrowRight: time + step,
    PageUp: marks.findLast((mark) => mark < time) ?? about.begin,
    PageDown: marks.find((mark) => mark > time) ?? about.end,
    Home: about.begin,
    End: about.end,
  }[event.key];
}

export function RangeArea(props: { plot: Plot; frame: FrameProps; children: ComponentChildren }) {
  const { plot, frame } = props;
  const { about, width } = plot;
  const overlay = useRef<HTMLDivElement>(null);
  const [draft, setDraft] = useState<Range | null>(null);
  const range = draft ?? toRange(about, frame.query);
  const isPart = range.from > about.begin || range.to < about.end;
  // A drag outlasts the render that began it, and the recording can grow meanwhile.
  const latest = useRef(props);
  latest.current = props;

  const clear = () => frame.go({ query: { from: "", to: "" } });
  const focusEnd = (key: string) =>
    overlay.current?.querySelector<HTMLElement>(key === "[" ? ".from" : ".to")?.focus();
  const shift = (key: string) => {
    const by = ((key === "{" ? -1 : 1) * (range.to - range.from)) / 2;
    commit(plot, frame, shifted(plot, range, by), "merge");
  };
  useKeys("Timeline", [
    { keys: ["Drag"], does: "Choose a range; on the axis, move it" },
    { keys: ["[", "]"], does: "Take hold of the range's start or end", run: focusEnd },
    { keys: ["ArrowLeft", "ArrowRight"], does: "Move that end; further with Shift" },
    { keys: ["PageUp", "PageDown"], does: "Move it to a mark" },
    { keys: ["{", "}"], does: "Move the whole range", run: shift },
    { keys: ["\\"], does: "Clear the range", run: clear },
  ]);

  const onPointerDown = (down: PointerEvent) => {
    const target = down.target as Element;
    if (down.button !== 0 || !target.closest(".lane-plot, .range")) return;
    const at = (event: PointerEvent) =>
      timeAt(latest.current.plot, overlay.current as Element, event.clientX);
    const snapped = (event: PointerEvent) => markNear(plot, at(event))?.time ?? at(event);
    const start = at(down);
    const anchor = target.matches(".from")
      ? range.to
      : target.matches(".to")
        ? range.from
        : snapped(down);
    let dragged: Range | null = null;

    const gesture = new AbortController();
    const listen = <K extends keyof WindowEventMap>(
      type: K,
      run: (event: WindowEventMap[K]) => void,
    ) => addEventListener(type, run, { signal: gesture.signal, capture: true });
    const end = () => {
      setDraft(null);
      hideTooltip();
      gesture.abort();
    };
    listen("pointermove", (event) => {
      if (!dragged && Math.abs(event.clientX - down.clientX) < leastDrag) return;
      dragged = target.matches(".range-band")
        ? shifted(plot, range, at(event) - start)
        : ordered(anchor, snapped(event));
      setDraft(dragged);
      const [from, to, length] = [dragged.from, dragged.to, dragged.to - dragged.from].map((time) =>
        formatTime(time, about.clock),
      );
      showTooltip(event, `${from} to ${to}: ${length}`);
    });
    listen("pointerup", () => {
      end();
      if (!dragged) return;
      commit(latest.current.plot, latest.current.frame, dragged, "push");
      // The click that ends a drag must not choose the thread under it.
      const swallow = (click: Event) => click.stopPropagation();
      addEventListener("click", swallow, true);
      setTimeout(() => removeEventListener("click", swallow, true));
    });
    listen("pointercancel", end);
    listen("keydown", (event) => event.key === "Escape" && end());
  };

  const handle = (end: End) => {
    const onKeyDown = (event: KeyboardEvent) => {
      const time = stepEnd(plot, range[end], event);
      if (event.key === "Escape") clear();
      else if (time === undefined) return;
      else {
        const within = Math.max(about.begin, Math.min(about.end, time));
        commit(plot, frame, { ...range, [end]: within }, "merge");
      }
      event.preventDefault();
    };
    return (
      <div
        class={`range-handle ${end}`}
        style={{ left: `${toX(about, range[end], width)}px` }}
        role="slider"
        tabIndex={0}
        aria-label={end === "from" ? "Start of the range" : "End of the range"}
        aria-valuemin={about.begin}
        aria-valuemax={about.end}
        aria-valuenow={range[end]}
        aria-valuetext={formatTime(range[end], about.clock)}
        onKeyDown={onKeyDown}
      />
    );
  };
  const left = toX(about, range.from, width);
  const right = toX(about, range.to, width);
  const onDblClick = (event: MouseEvent) =>
    (event.target as Element).closest(".lane:not(.task) .lane-plot, .range") && clear();
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the two sliders do the same by keyboard.
    <div class="lanes" onPointerDown={onPointerDown} onDblClick={onDblClick}>
      {props.children}
      <div class={`range ${isPart ? "part" : ""}`} ref={overlay} style={{ width: `${width}px` }}>
        <div class="range-shade" style={{ left: 0, width: `${left}px` }} />
        <div class="range-shade" style={{ left: `${right}px`, right: 0 }} />
        {isPart && (
          <div class="range-band" style={{ left: `${left}px`, width: `${right - left}px` }} />
        )}
        {handle("from")}
        {handle("to")}
      </div>
    </div>
  );
}
