import type { Ruler } from "../../trees/fit_name.ts";
import type { Theme } from "../../ui/theme.ts";
import { prepareCanvas } from "../../ui/use_size.ts";
import type { Frame, Layout, Span } from "./layout.ts";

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
export function boxOf({ start, total, depth }: Omit<Frame, "function">, sight: Sight) {
  const scale = sight.width / (sight.right - sight.left);
  const x = Math.max(0, (start - sight.left) * scale);
  const end = Math.min(sight.width, (start + total - sight.left) * scale);
  return { x, y: depth * FRAME_HEIGHT - sight.top, width: end - x };
}

/** Rectangles one row tall, by colour. Those that touch are joined, as most narrow ones do. */
class Fills {
  private readonly byColour = new Map<string, number[]>();

  add(colour: string, x: number, end: number, y: number) {
    const boxes = this.byColour.get(colour);
    const last = (boxes?.length ?? 0) - 3;
    if (!boxes) this.byColour.set(colour, [x, end, y]);
    else if (boxes[last + 2] === y && boxes[last + 1] === x) boxes[last + 1] = end;
    else boxes.push(x, end, y);
  }

  draw(context: CanvasRenderingContext2D, height: number) {
    for (const [colour, boxes] of this.byColour) {
      context.fillStyle = colour;
      for (let i = 0; i < boxes.length; i += 3) {
        context.fillRect(boxes[i], boxes[i + 2], boxes[i + 1] - boxes[i], height);
      }
    }
  }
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
  // Edges lie on the screen's own pixels, or they would blur.
  const scale = devicePixelRatio;
  const snap = (length: number) => Math.round(length * scale) / scale;
  const gap = Math.max(1, Math.floor(scale)) / scale;
  const height = snap(FRAME_HEIGHT - gap);
  const fills = new Fills();
  const fill = (colour: string, { x, y, width }: ReturnType<typeof boxOf>) =>
    fills.add(colour, snap(x), snap(x + width) - (width >= LEAST_PARTED ? gap : 0), snap(y));

  const labelled: F[] = [];
  const outlined: F[] = [];
  const crowdColour = style.theme.get("--neutral");
  const region = {
    left: sight.left,
    right: sight.right,
    firstRow: Math.floor(sight.top / FRAME_HEIGHT),
    lastRow: Math.floor((sight.top + sight.height) / FRAME_HEIGHT),
    least: (LEAST_DRAWN * (sight.right - sight.left)) / sight.width,
  };
  layout.visit(region, {
    frame(frame) {
      const box = boxOf(frame, sight);
      fill(style.colourOf(frame), box);
      if (box.width >= LEAST_LABELLED) labelled.push(frame);
      if (frame.function === style.chosen && box.width > 2 * LEAST_PARTED) outlined.push(frame);
    },
    crowd: (depth, start, total) => fill(crowdColour, boxOf({ depth, start, total }, sight)),
  });
  fills.draw(context, height);

  context.strokeStyle = style.theme.get("--text");
  context.lineWidth = gap;
  for (const frame of outlined) {
    const { x, y, width } = boxOf(frame, sight);
    const across = snap(x + width) - snap(x) - 2 * gap;
    context.strokeRect(snap(x) + gap / 2, snap(y) + gap / 2, across, height - gap);
  }
  drawLabels(context, labelled, sight, style);
}
