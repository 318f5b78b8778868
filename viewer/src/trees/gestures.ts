import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Own } from "../app/state.ts";
import type { ViewProps } from "../app/view_props.ts";

// Pixels that a press may move and still be a click, and that a wheel turns to double the zoom.
const CLICK_SLACK = 4;
const WHEEL_DOUBLING = 200;
const WHEEL_LINE = 33;

/** In pixels, whatever the browser counts in. */
export function wheelDistance(event: WheelEvent): { x: number; y: number } {
  const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE;
  return { x: event.deltaX * unit, y: event.deltaY * unit };
}

export function wheelFactor(event: WheelEvent): number {
  const { y } = wheelDistance(event);
  // A pinch comes as a wheel with Ctrl, in much smaller steps.
  return 2 ** ((Math.abs(y) < 20 && event.ctrlKey ? -4 * y : -y) / WHEEL_DOUBLING);
}

/** Tells a drag from a click. `onDrag` gets the pixels since its last call. */
export function useDrag(onDrag: (x: number, y: number) => void) {
  const press = useRef({ x: 0, y: 0, isDown: false, hasMoved: false }).current;
  return {
    /** Whether the last press became a drag. */
    hasMoved: () => press.hasMoved,
    onPointerDown(event: PointerEvent) {
      Object.assign(press, {
        x: event.clientX,
        y: event.clientY,
        isDown: event.button === 0,
        hasMoved: false,
      });
    },
    /** True during a drag. */
    onPointerMove(event: PointerEvent): boolean {
      press.isDown &&= event.buttons === 1;
      const x = event.clientX - press.x;
      const y = event.clientY - press.y;
      if (!press.isDown || (!press.hasMoved && Math.hypot(x, y) < CLICK_SLACK)) return false;
      if (!press.hasMoved) (event.currentTarget as Element).setPointerCapture(event.pointerId);
      Object.assign(press, { x: event.clientX, y: event.clientY, hasMoved: true });
      onDrag(x, y);
      return true;
    },
  };
}

// In milliseconds.
const REST = 200;

/** Holds a value while a gesture changes it, and puts it in the address once that has rested. */
export function useGesture<T>(view: ViewProps) {
  const held = useRef<{ value: T; timer: number } | null>(null);
  const [, redraw] = useState({});
  const latest = useRef(view);
  latest.current = view;
  const forget = () => {
    clearTimeout(held.current?.timer);
    held.current = null;
  };
  useLayoutEffect(() => forget, []);
  return {
    value: () => held.current?.value,
    hold(value: T, own: Own) {
      forget();
      const timer = setTimeout(() => {
        forget();
        latest.current.go({ own, history: "merge" });
      }, REST);
      held.current = { value, timer };
      redraw({});
    },
    drop() {
      if (held.current) redraw({});
      forget();
    },
  };
}
