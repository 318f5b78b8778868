// What the mouse does in a flame graph.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ViewProps } from "../../app/view_props.ts";
import { openDetails } from "../../trees/function_keys.ts";
import { useDrag, wheelDistance, wheelFactor } from "../../trees/gestures.ts";
import { ALL } from "../../trees/open_tree.ts";
import { FunctionTip, showFunctionMenu } from "../../ui/function_name.tsx";
import type { MenuItem } from "../../ui/menu.tsx";
import { hideTooltip, type Point, showTooltip } from "../../ui/tooltip.tsx";
import { type Frame, isSameFrame } from "./layout.ts";
import { FRAME_HEIGHT, type Sight } from "./paint.ts";
import type { Picture } from "./picture.ts";
import type { Cursor } from "./use_cursor.ts";
import type { Zoom } from "./use_zoom.ts";

/** A plain wheel is left to scroll. */
function zoomByWheel(event: WheelEvent, zoom: Zoom<unknown>): void {
  const box = (event.currentTarget as Element).getBoundingClientRect();
  const { x, y } = wheelDistance(event);
  if (event.ctrlKey || event.metaKey)
    zoom.scale(wheelFactor(event), (event.clientX - box.left) / box.width);
  else if (event.shiftKey || Math.abs(x) > Math.abs(y)) zoom.pan((x || y) / box.width);
  else return;
  event.preventDefault();
}

export function usePointer<F extends Frame>(scene: {
  view: ViewProps;
  picture: Picture<F>;
  sight: Sight;
  canvas: { current: Element | null };
  zoom: Zoom<F>;
  cursor: Cursor<F>;
  zoomTo(frame: F): void;
  itemsOf(frame: F): MenuItem[];
}) {
  const { view, picture, sight, canvas, zoom, cursor, zoomTo, itemsOf } = scene;
  const { layout } = picture;
  const { width } = sight;
  const [hovered, setHovered] = useState<F | null>(null);
  useLayoutEffect(() => setHovered(null), [picture, ...Object.values(sight)]);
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
          <div class="tooltip-name">{picture.rootLabel(frame)}</div>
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

  const drag = useDrag((x, y) => {
    zoom.pan(-x / width);
    cursor.scrollBy(-y);
  });
  // The first of two clicks moves the frames, so the second cannot tell which one was meant.
  const clicked = useRef(ALL);
  const onClick = (event: MouseEvent) => {
    if (event.detail === 2 && clicked.current !== ALL) return openDetails(view, clicked.current);
    const frame = drag.hasMoved() ? null : frameUnder(event);
    clicked.current = frame?.function ?? ALL;
    if (frame) zoomTo(frame);
  };
  const onContextMenu = (event: MouseEvent) => {
    const frame = frameUnder(event);
    if (!frame || frame.function === ALL) return;
    event.preventDefault();
    cursor.moveTo(frame);
    showFunctionMenu(event, view, frame.function, itemsOf(frame));
  };

  return {
    hovered,
    handlers: {
      onPointerDown: drag.onPointerDown,
      onPointerMove: (event: PointerEvent) =>
        hover(drag.onPointerMove(event) ? null : frameUnder(event), event),
      onPointerLeave: () => hover(null),
      onWheel: (event: WheelEvent) => zoomByWheel(event, zoom),
      onClick,
      onContextMenu,
    },
  };
}
