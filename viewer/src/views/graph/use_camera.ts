// Panning and zooming over a drawing.
import { useMemo } from "preact/hooks";
import { hashText } from "../../app/function_key.ts";
import type { ViewProps } from "../../app/view_props.ts";
import { useDrag, useGesture, wheelFactor } from "../../trees/gestures.ts";
import { shortKeys } from "../../trees/path_names.ts";
import type { Box, Drawing } from "./drawing.ts";

// A drawing that would have to be smaller than this to fit starts at this scale, around its centre.
export const LEAST_LEGIBLE = 0.85;
const LARGEST_FIT = 1.15;
const LEAST_SCALE = 0.1;
const MOST_SCALE = 4;
const EDGE = 40;

interface Camera {
  x: number;
  y: number;
  scale: number;
}

type Size = { width: number; height: number };

function fitting(drawing: Drawing, size: Size, least: number): Camera {
  const whole = Math.min(size.width / drawing.width, size.height / drawing.height, LARGEST_FIT);
  const scale = Math.max(whole, least);
  const along = (room: number, length: number, centre: number) =>
    length * scale <= room
      ? (room - length * scale) / 2
      : Math.min(0, Math.max(room - length * scale, room / 2 - centre * scale));
  const { x, y } = drawing.boxes[0];
  return {
    x: along(size.width, drawing.width, x),
    y: along(size.height, drawing.height, y),
    scale,
  };
}

/** The address keeps it as `camera`, which holds only while the same functions are drawn. */
export function useCamera(view: ViewProps, drawing: Drawing, size: Size) {
  const scene = useMemo(() => {
    const [centre, ...others] = drawing.boxes.map((box) => shortKeys(view.functions)(box.function));
    return hashText(`${centre} ${others.sort()}`);
  }, [drawing]);
  const gesture = useGesture<string>(view);
  const current = (): Camera => {
    const [ofScene, ...words] = (gesture.value() ?? view.own.camera ?? "").split("_");
    const [x, y, scale] = words.map(Number);
    const isValid = ofScene === scene && Number.isFinite(x + y + scale) && scale >= LEAST_SCALE;
    return isValid ? { x, y, scale } : fitting(drawing, size, LEAST_LEGIBLE);
  };
  const set = ({ x, y, scale }: Camera) => {
    const camera = [scene, x.toFixed(1), y.toFixed(1), scale.toFixed(4)].join("_");
    gesture.hold(camera, { camera });
  };
  const pan = (right: number, down: number) => {
    const { x, y, scale } = current();
    // Some of the drawing always stays in sight.
    const keep = (at: number, length: number, room: number) =>
      Math.min(room - EDGE, Math.max(EDGE - length * scale, at));
    set({
      x: keep(x + right, drawing.width, size.width),
      y: keep(y + down, drawing.height, size.height),
      scale,
    });
  };
  const zoom = (factor: number, atX = size.width / 2, atY = size.height / 2) => {
    const { x, y, scale } = current();
    const next = Math.min(MOST_SCALE, Math.max(LEAST_SCALE, scale * factor));
    set({ x: atX - ((atX - x) * next) / scale, y: atY - ((atY - y) * next) / scale, scale: next });
  };
  return {
    ...current(),
    zoom,
    drag: useDrag(pan),
    fit: () => set(fitting(drawing, size, LEAST_SCALE)),
    reveal(box: Box) {
      const { x, y, scale } = current();
      const beyond = (at: number, half: number, room: number) =>
        Math.max(0, half - at) - Math.max(0, at + half - room);
      pan(
        beyond(x + box.x * scale, (box.width / 2) * scale + EDGE, size.width),
        beyond(y + box.y * scale, 2 * EDGE, size.height),
      );
    },
    onWheel(event: WheelEvent) {
      event.preventDefault();
      const { left, top } = (event.currentTarget as Element).getBoundingClientRect();
      zoom(wheelFactor(event) ** 0.5, event.clientX - left, event.clientY - top);
    },
  };
}
