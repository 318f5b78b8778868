// A flame graph of any form, with all the ways to move in it. It hangs from its root, so that it
// reads and scrolls as a page does.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { ViewProps } from "../../app/view_props.ts";
import { Ruler } from "../../trees/fit_name.ts";
import { openDetails, useFunctionKeys } from "../../trees/function_keys.ts";
import { ALL } from "../../trees/open_tree.ts";
import {
  EstimateMark,
  focusWithin,
  Legend,
  Matched,
  useFirstFocus,
  useMatches,
} from "../../trees/parts.tsx";

import { formatPlural, formatShare } from "../../ui/format.ts";
import type { MenuItem } from "../../ui/menu.tsx";
import { useTheme } from "../../ui/theme.ts";
import { useSize } from "../../ui/use_size.ts";
import type { Frame } from "./layout.ts";
import { boxOf, FRAME_HEIGHT, paint, type Sight } from "./paint.ts";
import { mix, type Palette } from "./palettes.ts";
import type { Picture } from "./picture.ts";
import { useCursor } from "./use_cursor.ts";
import { useFlameKeys } from "./use_flame_keys.ts";
import { usePointer } from "./use_pointer.tsx";
import { useZoom } from "./use_zoom.ts";
import "./flame.css";

interface Props<F extends Frame> {
  view: ViewProps;
  picture: Picture<F>;
  palette: Palette<F>;
  /** For the two ends of the toolbar. */
  controls?: ComponentChildren;
  options?: ComponentChildren;
  note?: ComponentChildren;
  moreItems?(functionIndex: number): MenuItem[];
  takesFocus?: boolean;
}

const HINT = "Click to zoom, twice for details. Ctrl and the wheel zoom freely.";
// A longer legend leaves no room for the hint.
const SHORT_LEGEND = 4;

function Outline({ frame, sight, name }: { frame: Frame | null; sight: Sight; name: string }) {
  const box = frame && boxOf(frame, sight);
  if (!box || box.width <= 0) return null;
  const style = {
    left: `${box.x}px`,
    top: `${box.y}px`,
    width: `${box.width}px`,
    height: `${FRAME_HEIGHT - 1}px`,
  };
  return <div class={name} style={style} />;
}

export function FlameCanvas<F extends Frame>(props: Props<F>) {
  const { view, picture, palette } = props;
  const { layout, measure } = picture;
  const whole = useRef<HTMLDivElement>(null);
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const theme = useTheme();
  const { width, height } = useSize(scroller);
  const matches = useMatches(view);
  const zoom = useZoom(view, layout);
  const cursor = useCursor({ view, layout, zoom, matches, scroller, height });
  const sight = { ...zoom.span, width, height, top: cursor.top };
  const labelOf = (frame: F) =>
    frame.function === ALL ? picture.rootLabel(frame) : view.functions.shortName[frame.function];

  const ruler = useMemo(() => new Ruler(`${theme.get("--small")} ${theme.get("--sans")}`), []);
  // What a search does not match is faded, and so are the callers of the frame that is zoomed to.
  const zoomDepth = zoom.frame?.depth ?? 0;
  const colourOf = useMemo(() => {
    const faded = new Map<string, string>();
    return (frame: F) => {
      if (matches?.[frame.function] === 1) return theme.get("--match");
      const colour = palette.colourOf(frame);
      if (!matches && frame.depth >= zoomDepth) return colour;
      if (!faded.has(colour)) faded.set(colour, mix(colour, theme.get("--surface"), 0.55));
      return faded.get(colour) ?? colour;
    };
  }, [palette, matches, theme, zoomDepth]);
  useLayoutEffect(() => {
    if (!canvas.current || width === 0 || height === 0) return;
    const { figureOf } = picture;
    paint(canvas.current, layout, sight, {
      theme,
      ruler,
      colourOf,
      labelOf,
      figureOf,
      chosen: view.chosen,
    });
  }, [picture, colourOf, theme, view.chosen, devicePixelRatio, ...Object.values(sight)]);

  const zoomTo = (frame: F) => {
    cursor.mark(frame);
    zoom.to(frame);
  };
  const itemsOf = (frame: F) => [
    { label: "Zoom to this frame", run: () => zoomTo(frame) },
    ...(props.moreItems?.(frame.function) ?? []),
  ];

  const pointer = usePointer({ view, picture, sight, canvas, zoom, cursor, zoomTo, itemsOf });
  const marked = cursor.frame ?? zoom.frame;
  const stepMatch = (by: number) => {
    focusWithin(whole.current);
    cursor.stepMatch(by);
  };
  useFirstFocus(whole, props.takesFocus ?? false);
  useFunctionKeys(view, marked?.function ?? ALL, whole, () => (marked ? itemsOf(marked) : []));
  useFlameKeys({
    whole,
    sight,
    zoom,
    cursor,
    stepMatch,
    zoomToMarked: () => marked && zoomTo(marked),
  });

  const matched = useMemo(
    () => (matches?.includes(1) ? layout.matchedCost(matches) : null),
    [layout, matches],
  );
  const rowsAbove = Math.floor(cursor.top / FRAME_HEIGHT);
  return (
    <div class="fill flame" ref={whole}>
      <div class="toolbar">
        {props.controls}
        <EstimateMark view={view} />
        <span class="spacer" />
        {matches && <Matched cost={matched} measure={measure} step={stepMatch} />}
        {zoom.isZoomed && (
          <button type="button" onClick={() => zoom.to(null)}>
            Reset zoom{" "}
            <span class="muted">{formatShare(sight.right - sight.left, layout.total)}</span>
          </button>
        )}
        {props.options}
      </div>
      {props.note}
      <div
        class="flame-scroller"
        ref={scroller}
        role="application"
        aria-label="Flame graph"
        data-main
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys move within it.
        tabIndex={0}
        onScroll={cursor.onScroll}
        onKeyDown={({ key }) =>
          key === "Enter" && marked && marked.function !== ALL && openDetails(view, marked.function)
        }
      >
        <div class="flame-extent" style={{ height: `${layout.rows * FRAME_HEIGHT}px` }}>
          <div class="flame-sight" style={{ height: `${height}px` }}>
            <canvas
              ref={canvas}
              style={{
                width: `${width}px`,
                height: `${height}px`,
                cursor: pointer.hovered ? "pointer" : "",
              }}
              {...pointer.handlers}
            />
            <Outline name="flame-hover" frame={pointer.hovered} sight={sight} />
            <Outline name="flame-cursor" frame={marked} sight={sight} />
          </div>
        </div>
      </div>
      <Legend entries={palette.legend}>
        {rowsAbove > 0 && (
          <button type="button" class="quiet flame-above" onClick={() => cursor.scrollTo(0)}>
            ↑ {formatPlural(rowsAbove, "row")} above
          </button>
        )}
        <span class="flame-status" aria-live="polite">
          {marked
            ? `${labelOf(marked)}: ${picture.figureOf(marked)}`
            : palette.legend.length <= SHORT_LEGEND && HINT}
        </span>
      </Legend>
    </div>
  );
}
