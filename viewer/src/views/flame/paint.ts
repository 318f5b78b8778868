import type { Ruler } from "../../trees/fit_name.ts";
import { prepareCanvas } from "../../ui/canvas.ts";
import type { Theme } from "../../ui/theme.ts";
import type { Frame, Layout, Span } from "./layout.ts";
import { Strips } from "./strips.ts";

export const FRAME_HEIGHT = 19;
const PADDING = 4;
// In CSS pixels: the narrowest frame that is drawn, that has a gap beside it, and that has a label.
const LEAST_DRAWN = 1;
const LEAST_PARTED = 3;
const LEAST_LABELLED = 28;

/** The part of the graph that is in sight. `top` is how far it is scrolled. */
export interface Sight extends Span {
  width: number;
  height: number;
  top: number;
}

export interface Style<F> {
  theme: Theme;
  ruler: Ruler;
  colourOf(frame: F): string;
  labelOf(frame: F): string;
  /** Stands at the right of a frame that has room for it. */
  figureOf(frame: F): string;
  /** This function's frames are outlined. */
  chosen: number | null;
}

/** A frame's place in the sight, cut to its sides. */
export function boxOf({ start, total, depth }: Frame, sight: Sight) {
  const scale = sight.width / (sight.right - sight.left);
  const x = Math.max(0, (start - sight.left) * scale);
  const end = Math.min(sight.width, (start + total - sight.left) * scale);
  return { x, y: depth * FRAME_HEIGHT - sight.top, width: end - x };
}

function drawLabels<F extends Frame>(
  context: CanvasRenderingContext2D,
  frames: F[],
  sight: Sight,
  style: Style<F>,
) {
  const { ruler } = style;
  context.font = ruler.font;
  context.fillStyle = style.theme.get("--text");
  for (const frame of frames) {
    const { x, y, width } = boxOf(frame, sight);
    const baseline = Math.round(y) + FRAME_HEIGHT - 6;
    const room = width - 2 * PADDING;
    const name = style.labelOf(frame);
    const label = ruler.fit(name, room);
    context.fillText(label, Math.round(x) + PADDING, baseline);
    if (label !== name) continue;
    const figure = style.figureOf(frame);
    const figureStart = room - ruler.width(figure);
    if (figureStart < ruler.width(label) + 4 * PADDING) continue;
    context.globalAlpha = 0.7;
    context.fillText(figure, Math.round(x + figureStart) + PADDING - 1, baseline);
    context.globalAlpha = 1;
  }
}

export function paint<F extends Frame>(
  canvas: HTMLCanvasElement,
  layout: Layout<F>,
  sight: Sight,
  style: Style<F>,
) {
  const context = prepareCanvas(canvas, sight.width, sight.height);
  const region = {
    left: sight.left,
    right: sight.right,
    firstRow: Math.max(0, Math.floor(sight.top / FRAME_HEIGHT)),
    lastRow: Math.floor((sight.top + sight.height) / FRAME_HEIGHT),
    least: (LEAST_DRAWN * (sight.right - sight.left)) / sight.width,
  };

  // These are in the screen's own pixels. Edges that lay between them would blur.
  const density = devicePixelRatio;
  const gap = Math.max(1, Math.floor(density));
  const height = Math.round(FRAME_HEIGHT * density) - gap;
  const scale = canvas.width / (sight.right - sight.left);
  const leftOf = (position: number) =>
    Math.max(0, Math.min(canvas.width, Math.round((position - sight.left) * scale)));
  const topOf = (depth: number) => Math.round((depth * FRAME_HEIGHT - sight.top) * density);

  const strips = new Strips(canvas.width, Math.max(1, region.lastRow - region.firstRow + 1));
  const fill = (depth: number, start: number, total: number, colour: string) => {
    const from = leftOf(start);
    const to = leftOf(start + total);
    strips.fill(
      depth - region.firstRow,
      from,
      to - from >= LEAST_PARTED * density ? to - gap : to,
      colour,
    );
    return (to - from) / density;
  };
  const labelled: F[] = [];
  const outlined: F[] = [];
  const crowdColour = style.theme.get("--neutral");
  layout.visit(region, {
    frame(frame) {
      const width = fill(frame.depth, frame.start, frame.total, style.colourOf(frame));
      if (width >= LEAST_LABELLED) labelled.push(frame);
      if (frame.function === style.chosen && width > 2 * LEAST_PARTED) outlined.push(frame);
    },
    crowd: (depth, start, total) => fill(depth, start, total, crowdColour),
  });
  strips.draw(context, (row) => topOf(region.firstRow + row), height);
  drawLabels(context, labelled, sight, style);

  context.resetTransform();
  context.strokeStyle = style.theme.get("--faint");
  context.lineWidth = gap;
  for (const { start, total, depth } of outlined) {
    const across = leftOf(start + total) - leftOf(start) - 2 * gap;
    context.strokeRect(leftOf(start) + gap / 2, topOf(depth) + gap / 2, across, height - gap);
  }
}
