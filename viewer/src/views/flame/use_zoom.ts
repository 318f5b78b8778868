// A flame graph's zoom. The address has a frame as `zoom`, and as `span` any further zooming and
// panning in parts of that frame's width, so that both keep their meaning under another metric.
import { useLayoutEffect, useMemo } from "preact/hooks";
import type { ViewProps } from "../../app/view_props.ts";
import { useGesture } from "../../trees/gestures.ts";
import { shortKeys } from "../../trees/path_names.ts";
import { type Frame, type Layout, lastAtMost, middleOf, type Span } from "./layout.ts";

// As a part of the total. Beyond it, a number's precision would show.
const NARROWEST = 1e-9;

export interface Zoom<F> {
  frame: F | null;
  span: Span;
  isZoomed: boolean;
  /** Null shows everything. */
  to(frame: F | null): void;
  /** To the nearest caller that is wider than what is in sight. */
  out(): void;
  /** `centre` stays where it is. It and `by` are parts of the width in sight. */
  scale(factor: number, centre: number): void;
  pan(by: number): void;
}

function within(total: number, left: number, width: number): Span {
  const kept = Math.min(total, Math.max(width, total * NARROWEST));
  const start = Math.max(0, Math.min(total - kept, left));
  return { left: start, right: start + kept };
}

export function useZoom<F extends Frame>(view: ViewProps, layout: Layout<F>): Zoom<F> {
  const { zoom: name = "", span: parts = "" } = view.own;
  const keyOf = shortKeys(view.functions);
  const frame = useMemo(() => (name ? layout.find(name, keyOf) : null), [layout, name]);
  const { start, total } = frame ?? { start: 0, total: layout.total };
  const [from, to] = parts.split("_").map(Number);
  const stored =
    from < to && Number.isFinite(to - from)
      ? within(layout.total, start + from * total, (to - from) * total)
      : within(layout.total, start, total);

  const gesture = useGesture<{ layout: Layout<F>; span: Span }>(view);
  useLayoutEffect(gesture.drop, [name]);
  const current = () => {
    const held = gesture.value();
    return held?.layout === layout ? held.span : stored;
  };

  const move = (left: number, width: number) => {
    const span = within(layout.total, left, width);
    const isWhole = span.right - span.left >= layout.total;
    const part = (position: number) => Number(((position - start) / total).toPrecision(12));
    const own = isWhole
      ? { zoom: "", span: "" }
      : { zoom: name, span: `${part(span.left)}_${part(span.right)}` };
    gesture.hold({ layout, span }, own);
  };
  const zoomTo = (target: F | null) => {
    gesture.drop();
    const zoom = target && target.total < layout.total ? layout.nameOf(target, keyOf) : "";
    const chosen = target && target.function >= 0 ? { chosen: target.function } : {};
    view.go({ ...chosen, own: { zoom, span: "" } });
  };

  const span = current();
  return {
    frame,
    span,
    isZoomed: span.right - span.left < layout.total,
    to: zoomTo,
    out() {
      if (!frame || parts) {
        return zoomTo(frame && frame.total > span.right - span.left ? frame : null);
      }
      // Widths only grow towards the root, so the row can be found by halving.
      const callerAt = (depth: number) => layout.frameAt(middleOf(frame), depth);
      const depth = lastAtMost(
        frame.depth,
        (row) => ((callerAt(row)?.total ?? 0) > frame.total ? 0 : 1),
        0,
      );
      const caller = depth < 0 ? null : callerAt(depth);
      zoomTo(caller && caller.total < layout.total ? caller : null);
    },
    scale(factor, centre) {
      const { left, right } = current();
      const width = Math.max((right - left) / factor, layout.total * NARROWEST);
      move(left + centre * (right - left - width), width);
    },
    pan(by) {
      const { left, right } = current();
      if (right - left < layout.total) move(left + by * (right - left), right - left);
    },
  };
}
