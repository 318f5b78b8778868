// A flame graph of any form, with all the ways to move in it. It hangs from its root, so that it
// reads and scrolls as a page does.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useKeys } from "../../app/keys.ts";
import type { ViewProps } from "../../app/view_props.ts";
import type { Measure } from "../../data/answers.ts";
import { Ruler } from "../../trees/fit_name.ts";
import { openDetails, useFunctionKeys } from "../../trees/function_keys.ts";
import { useDrag } from "../../trees/gestures.ts";
import { ALL } from "../../trees/open_tree.ts";
import {
  EstimateMark,
  focusWithin,
  Legend,
  Matched,
  useFirstFocus,
  useMatches,
} from "../../trees/parts.tsx";
import { matchedCost, type Stacks } from "../../trees/stacks.ts";
import { formatPlural, formatShare } from "../../ui/format.ts";
import { FunctionTip, showFunctionMenu } from "../../ui/function_name.tsx";
import type { MenuItem } from "../../ui/menu.tsx";
import { useTheme } from "../../ui/theme.ts";
import { hideTooltip, type Point, showTooltip } from "../../ui/tooltip.tsx";
import { useSize } from "../../ui/use_size.ts";
import { type Frame, isSameFrame, type Layout } from "./layout.ts";
import { boxOf, FRAME_HEIGHT, paint, type Sight } from "./paint.ts";
import { mix, type Palette } from "./palettes.ts";
import { useCursor } from "./use_cursor.ts";
import { useZoom, zoomByWheel } from "./use_zoom.ts";
import "./flame.css";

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

const KEY_ZOOM = 1.5;
const KEY_PAN = 0.2;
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
  const { layout, stacks, measure } = picture;
  const whole = useRef<HTMLDivElement>(null);
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const theme = useTheme();
  const { width, height } = useSize(scroller);
  const matches = useMatches(view);
  const zoom = useZoom(view, layout);
  const cursor = useCursor({ view, layout, zoom, matches, scroller, height });
  const [hovered, setHovered] = useState<F | null>(null);
  const sight = { ...zoom.span, width, height, top: cursor.top };
  const labelOf = (frame: F) =>
    frame.function === ALL ? picture.rootLabel(frame) : view.functions.shortName[frame.function];

  const ruler = useMemo(() => new Ruler(`${theme.get("--small")} ${theme.get("--sans")}`), []);
  const colourOf = useMemo(() => {
    if (!matches) return palette.colourOf;
    const faded = new Map<string, string>();
    return (frame: F) => {
      if (matches[frame.function] === 1) return theme.get("--match");
      const colour = palette.colourOf(frame);
      if (!faded.has(colour)) faded.set(colour, mix(colour, theme.get("--surface"), 0.55));
      return faded.get(colour) ?? colour;
    };
  }, [palette, matches, theme]);
  useLayoutEffect(() => {
    if (!canvas.current || width === 0) return;
    const { figureOf } = picture;
    paint(canvas.current, layout, sight, {
      theme,
      ruler,
      colourOf,
      labelOf,
      figureOf,
      chosen: view.chosen,
    });
    setHovered(null);
  }, [picture, colourOf, theme, view.chosen, devicePixelRatio, ...Object.values(sight)]);
  useLayoutEffect(() => hideTooltip, [picture]);

  const frameUnder = ({ clientX, clientY }: Point) => {
    const box = canvas.current?.getBoundingClientRect();
    if (!box) return null;
    const position = sight.left + ((clientX - box.left) / width) * (sight.right - sight.left);
    return layout.frameAt(position, Math.floor((clientY - box.top + sight.top) / FRAME_HEIGHT));
  };
  const tipOf = (frame: F) => {
    const figures = <dl class="figures">{picture.describe(frame)}</dl>;
    if (frame.function === ALL) {
      return (
        <>
          <div class="tooltip-name">{labelOf(frame)}</div>
          {figures}
        </>
      );
    }
    return (
      <FunctionTip functions={view.functions} index={frame.function}>
        {figures}
      </FunctionTip>
    );
  };
  const hover = (frame: F | null, at?: Point) => {
    if (!isSameFrame(frame, hovered)) setHovered(frame);
    if (frame && at) showTooltip(at, tipOf(frame));
    else hideTooltip();
  };
  const zoomTo = (frame: F) => {
    cursor.mark(frame);
    zoom.to(frame);
  };
  const itemsOf = (frame: F) => [
    { label: "Zoom to this frame", run: () => zoomTo(frame) },
    ...(props.moreItems?.(frame.function) ?? []),
  ];

  const drag = useDrag((x, y) => {
    zoom.pan(-x / width);
    cursor.scrollTo((scroller.current?.scrollTop ?? 0) - y);
  });
  const onClick = (event: MouseEvent) => {
    // The first of two clicks has moved the frames.
    if (event.detail === 2 && cursor.frame && cursor.frame.function !== ALL) {
      return openDetails(view, cursor.frame.function);
    }
    const frame = drag.hasMoved() ? null : frameUnder(event);
    if (frame) zoomTo(frame);
  };
  const onContextMenu = (event: MouseEvent) => {
    const frame = frameUnder(event);
    if (!frame || frame.function === ALL) return;
    event.preventDefault();
    cursor.mark(frame);
    showFunctionMenu(event, view, frame.function, itemsOf(frame));
  };

  const marked = cursor.frame ?? zoom.frame;
  const stepMatch = (by: number) => {
    focusWithin(whole.current);
    cursor.stepMatch(by);
  };
  useFirstFocus(whole, props.takesFocus ?? false);
  useFunctionKeys(view, marked?.function ?? ALL, whole, () => (marked ? itemsOf(marked) : []));
  useKeys("Flame graph", [
    {
      keys: ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"],
      does: "Move between frames",
      run(arrow) {
        focusWithin(whole.current);
        cursor.step(arrow);
      },
    },
    { keys: ["z"], does: "Zoom to the frame", run: () => marked && zoomTo(marked) },
    { keys: ["Enter"], does: "Open its details" },
    { keys: ["Backspace"], does: "Zoom out to its caller", run: zoom.out },
    { keys: ["Escape"], does: "Show everything", run: () => zoom.isZoomed && zoom.to(null) },
    {
      keys: ["+", "=", "-"],
      does: "Zoom in or out",
      run: (key) =>
        zoom.scale(key === "-" ? 1 / KEY_ZOOM : KEY_ZOOM, centreOf(cursor.frame, sight)),
    },
    {
      keys: ["a", "d"],
      does: "Pan left or right",
      run: (key) => zoom.pan(key === "a" ? -KEY_PAN : KEY_PAN),
    },
    {
      keys: ["n", "N"],
      does: "Next or previous match",
      run: (key) => stepMatch(key === "n" ? 1 : -1),
    },
  ]);

  const matched = useMemo(
    () => (matches?.includes(1) ? matchedCost(stacks, matches) : null),
    [stacks, matches],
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
                cursor: hovered ? "pointer" : "",
              }}
              onPointerDown={drag.onPointerDown}
              onPointerMove={(event) =>
                hover(drag.onPointerMove(event) ? null : frameUnder(event), event)
              }
              onPointerLeave={() => hover(null)}
              onWheel={(event) => zoomByWheel(event, zoom)}
              onClick={onClick}
              onContextMenu={onContextMenu}
            />
            <Outline name="flame-hover" frame={hovered} sight={sight} />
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

/** What the zoom keys keep in place, as a part of the width in sight. */
function centreOf(frame: Frame | null, sight: Sight): number {
  const box = frame && boxOf(frame, sight);
  return box && box.width > 0 ? (box.x + box.width / 2) / sight.width : 0.5;
}
