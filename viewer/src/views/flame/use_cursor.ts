// The frame that the keyboard is on, and the scrolling that keeps it and the zoom in sight.
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ViewProps } from "../../app/view_props.ts";
import { type KeyOf, shortKeys } from "../../trees/path_names.ts";
import { toast } from "../../ui/toast.tsx";
import { type Frame, type Layout, middleOf } from "./layout.ts";
import { FRAME_HEIGHT } from "./paint.ts";
import { findFrames, neighbour, widestInRow } from "./steps.ts";
import type { Zoom } from "./use_zoom.ts";

// Rows to keep above a frame that is scrolled to, and under one that is zoomed to.
const ROWS_ABOVE = 3;
const ROWS_BELOW = 5;

interface Scene<F extends Frame> {
  view: ViewProps;
  layout: Layout<F>;
  zoom: Zoom<F>;
  matches: Uint8Array | null;
  scroller: { current: HTMLElement | null };
  height: number;
}

export type Cursor<F extends Frame> = ReturnType<typeof useCursor<F>>;

export function useCursor<F extends Frame>({
  view,
  layout,
  zoom,
  matches,
  scroller,
  height,
}: Scene<F>) {
  const keyOf = shortKeys(view.functions);
  const [mark, setMark] = useState<{ layout: Layout<F>; keyOf: KeyOf; frame: F } | null>(null);
  const [top, setTop] = useState(0);
  const frame = useMemo(() => {
    if (!mark || mark.layout === layout) return mark?.frame ?? null;
    return layout.find(mark.layout.nameOf(mark.frame, mark.keyOf), keyOf);
  }, [mark, layout]);
  const visibleRows = Math.floor(height / FRAME_HEIGHT);

  const scrollTo = (pixels: number) => {
    if (!scroller.current) return;
    scroller.current.scrollTop = pixels;
    setTop(scroller.current.scrollTop);
  };
  const reveal = (row: number, rowsBelow = 0) => {
    const first = (scroller.current?.scrollTop ?? 0) / FRAME_HEIGHT;
    const nearest = Math.min(row, Math.max(first, row + 1 + rowsBelow - visibleRows));
    if (nearest === first) return;
    scrollTo((Math.abs(nearest - first) > 2 ? row - ROWS_ABOVE : nearest) * FRAME_HEIGHT);
  };
  const moveTo = (next: F) => {
    setMark({ layout, keyOf, frame: next });
    reveal(next.depth);
    const { left, right } = zoom.span;
    if (next.start >= right || next.start + next.total <= left) {
      zoom.pan((middleOf(next) - left) / (right - left) - 0.5);
    }
    if (next.function >= 0) view.go({ chosen: next.function, history: "replace" });
  };

  // The scroll is left alone once it is the user's, as a growing recording is read again.
  const placed = useRef({ top: -1, query: view.query, zoom: "" });
  useLayoutEffect(() => {
    if (height === 0) return;
    const { top: placedTop, query, zoom: name } = placed.current;
    const isFirst = placedTop < 0;
    const isSameScene = query === view.query && name === (view.own.zoom ?? "");
    if (!isFirst && isSameScene && scroller.current?.scrollTop !== placedTop) return;
    if (zoom.frame) {
      reveal(zoom.frame.depth, ROWS_BELOW);
    } else if (!frame) {
      scrollTo(layout.firstRow(visibleRows) * FRAME_HEIGHT);
      const [chosen] =
        isFirst && view.chosen !== null
          ? findFrames(layout, zoom.span, (f) => f === view.chosen)
          : [];
      if (chosen) reveal(chosen.depth, ROWS_BELOW);
    } else {
      reveal(frame.depth);
    }
    placed.current = {
      top: scroller.current?.scrollTop ?? 0,
      query: view.query,
      zoom: view.own.zoom ?? "",
    };
  }, [layout, zoom.frame, height > 0]);

  // A search that lights up nothing in sight scrolls to its widest match.
  useLayoutEffect(() => {
    if (!matches || height === 0) return;
    const first = (scroller.current?.scrollTop ?? 0) / FRAME_HEIGHT;
    const found = findFrames(layout, zoom.span, (f) => matches[f] === 1);
    const isInSight = ({ depth }: F) => depth >= first && depth < first + visibleRows;
    if (found.length > 0 && !found.some(isInSight)) reveal(found[0].depth, ROWS_BELOW);
  }, [view.search, height > 0]);

  const match = useRef(-1);
  useLayoutEffect(() => {
    match.current = -1;
  }, [matches, layout, zoom.frame]);

  return {
    frame,
    top,
    scrollTo,
    scrollBy: (pixels: number) => scrollTo((scroller.current?.scrollTop ?? 0) + pixels),
    onScroll: () => setTop(scroller.current?.scrollTop ?? 0),
    moveTo,
    mark: (next: F) => setMark({ layout, keyOf, frame: next }),
    step(arrow: string) {
      const next = frame
        ? neighbour(layout, frame, arrow, zoom.span)
        : (zoom.frame ?? widestInRow(layout, zoom.span, Math.ceil(top / FRAME_HEIGHT)));
      if (next) moveTo(next);
    },
    stepMatch(by: number) {
      if (!matches) return toast("Search first, with /");
      const found = findFrames(layout, zoom.span, (f) => matches[f] === 1);
      if (found.length === 0) return toast("No match is wide enough to see here");
      match.current = (Math.max(match.current, by < 0 ? 0 : -1) + by + found.length) % found.length;
      const next = found[match.current];
      moveTo(layout.frameAt(next.start, next.depth) ?? next);
    },
  };
}
