import { useKeys } from "../../app/keys.ts";
import { focusWithin } from "../../trees/parts.tsx";
import type { Frame } from "./layout.ts";
import { boxOf, type Sight } from "./paint.ts";
import type { Cursor } from "./use_cursor.ts";
import type { Zoom } from "./use_zoom.ts";

const KEY_ZOOM = 1.5;
const KEY_PAN = 0.2;

/** What the zoom keys keep in place, as a part of the width in sight. */
function centreOf(frame: Frame | null, sight: Sight): number {
  const box = frame && boxOf(frame, sight);
  return box && box.width > 0 ? (box.x + box.width / 2) / sight.width : 0.5;
}

export function useFlameKeys<F extends Frame>(scene: {
  whole: { current: Element | null };
  sight: Sight;
  zoom: Zoom<F>;
  cursor: Cursor<F>;
  stepMatch(by: number): void;
  zoomToMarked(): void;
}): void {
  const { whole, sight, zoom, cursor, stepMatch } = scene;
  useKeys("Flame graph", [
    {
      keys: ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"],
      does: "Move between frames",
      run(arrow) {
        focusWithin(whole.current);
        cursor.step(arrow);
      },
    },
    { keys: ["z"], does: "Zoom to the frame", run: scene.zoomToMarked },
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
}
