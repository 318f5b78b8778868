// However deep the rows in sight are, their names keep their room: levels that no row in sight has
// are left out, and then the others move closer.

const FULL_STEP = 14;
const LEAST_STEP = 5;
// What the other columns and a name need, in pixels.
const RESERVED = 760;

export interface Indent {
  /** In pixels. */
  step: number;
  levelOf(depth: number): number;
  /** Whether levels are left out just above this one, so that its rows must give their depth. */
  followsGap(depth: number): boolean;
}

/** `top` is the depth of the tree's first row. */
export function indentFor(depthsInSight: number[], top: number, width: number): Indent {
  const room = Math.max(0, width - RESERVED);
  const depths = [...new Set(depthsInSight)].sort((a, b) => a - b);
  if (((depths.at(-1) ?? top) - top) * FULL_STEP <= room) {
    return { step: FULL_STEP, levelOf: (depth) => depth - top, followsGap: () => false };
  }
  return {
    step: Math.max(LEAST_STEP, Math.min(FULL_STEP, Math.floor(room / depths.length))),
    levelOf: (depth) => depths.filter((each) => each < depth).length,
    followsGap: (depth) => depth > top && !depths.includes(depth - 1),
  };
}
