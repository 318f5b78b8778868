// From one frame to another, for the keyboard.
import { type Frame, type Layout, middleOf, type Span } from "./layout.ts";

// Frames are sought to about a pixel.
const PARTS = 1500;
// A search looks at no more than about this many frames, however deep the graph is.
const MOST_FRAMES = 2_000_000;

function framesIn<F extends Frame>(
  layout: Layout<F>,
  { left, right }: Span,
  row: number,
  least: number,
) {
  const frames: F[] = [];
  layout.visit(
    { left, right, firstRow: row, lastRow: row, least },
    { frame: (frame) => frames.push(frame) },
  );
  return frames;
}

/** With its true ends, which `Layout.visit` may not give. */
function exact<F extends Frame>(layout: Layout<F>, frame: F | undefined): F | null {
  return frame ? (layout.frameAt(frame.start, frame.depth) ?? frame) : null;
}

function widest<F extends Frame>(frames: F[]): F | undefined {
  return frames.length > 0 ? frames.reduce((a, b) => (b.total > a.total ? b : a)) : undefined;
}

export function widestInRow<F extends Frame>(layout: Layout<F>, span: Span, row: number): F | null {
  return exact(layout, widest(framesIn(layout, span, row, (span.right - span.left) / PARTS)));
}

/** The frame that an arrow key leads to, among those that can be seen at this zoom. */
export function neighbour<F extends Frame>(
  layout: Layout<F>,
  from: F,
  key: string,
  sight: Span,
): F | null {
  const end = from.start + from.total;
  if (key === "ArrowUp")
    return from.depth > 0 ? layout.frameAt(middleOf(from), from.depth - 1) : null;
  if (key === "ArrowDown") {
    const inSight = { left: Math.max(from.start, sight.left), right: Math.min(end, sight.right) };
    const span = inSight.left < inSight.right ? inSight : { left: from.start, right: end };
    return widestInRow(layout, span, from.depth + 1);
  }
  const width = sight.right - sight.left;
  const isLeft = key === "ArrowLeft";
  const span = isLeft
    ? { left: from.start - width, right: from.start }
    : { left: end, right: end + width };
  const frames = framesIn(layout, span, from.depth, width / PARTS).filter((frame) =>
    isLeft ? middleOf(frame) < from.start : middleOf(frame) > end,
  );
  return exact(layout, frames.at(isLeft ? -1 : 0));
}

/** The frames of wanted functions that are wide enough to see in a span, the widest first. */
export function findFrames<F extends Frame>(
  layout: Layout<F>,
  span: Span,
  isWanted: (f: number) => boolean,
): F[] {
  const least = (span.right - span.left) / Math.min(PARTS, MOST_FRAMES / layout.rows);
  const found: F[] = [];
  layout.visit(
    { ...span, firstRow: 0, lastRow: layout.rows - 1, least },
    { frame: (frame) => frame.function >= 0 && isWanted(frame.function) && found.push(frame) },
  );
  return found.sort((a, b) => b.total - a.total || a.depth - b.depth);
}
