// Places a call graph's boxes and arrows.
import { graphlib, layout } from "@dagrejs/dagre";
import type { Arc } from "../../trees/calls.ts";
import type { Neighbourhood } from "./neighbourhood.ts";

export const BOX_HEIGHT = 40;
const LABEL_HEIGHT = 14;
const MARGIN = 20;

interface Point {
  x: number;
  y: number;
}

/** Its point is its centre. */
export interface Box extends Point {
  function: number;
  width: number;
}

export interface Arrow {
  arc: Arc;
  /** As SVG has it. */
  path: string;
  label: Point & { width: number };
}

export interface Drawing {
  width: number;
  height: number;
  boxes: Box[];
  arrows: Arrow[];
}

/** A curve from the first point to the last, pulled towards those between. */
function curveThrough(points: Point[]): string {
  const text = ({ x, y }: Point) => `${x.toFixed(1)} ${y.toFixed(1)}`;
  let path = `M${text(points[0])}`;
  for (let i = 1; i < points.length - 1; i++) {
    const [here, next] = [points[i], points[i + 1]];
    const half = (to: Point) => ({ x: (here.x + to.x) / 2, y: (here.y + to.y) / 2 });
    path += `L${text(half(points[i - 1]))}Q${text(here)} ${text(half(next))}`;
  }
  return `${path}L${text(points[points.length - 1])}`;
}

export function draw(
  { functions, arcs }: Neighbourhood,
  widths: { box(functionIndex: number): number; label(arc: Arc): number },
): Drawing {
  const graph = new graphlib.Graph();
  graph.setGraph({ nodesep: 14, edgesep: 12, ranksep: 32, marginx: MARGIN, marginy: MARGIN });
  for (const f of functions) graph.setNode(`f${f}`, { width: widths.box(f), height: BOX_HEIGHT });
  // The layout puts later calls further left, where the costliest should be.
  const drawn = arcs.toReversed();
  const most = Math.max(Number.MIN_VALUE, ...drawn.map(({ value }) => Math.abs(value)));
  for (const arc of drawn) {
    graph.setEdge(`f${arc.caller}`, `f${arc.callee}`, {
      width: widths.label(arc),
      height: LABEL_HEIGHT,
      labelpos: "c",
      // Heavy calls are kept short and straight.
      weight: 1 + Math.round((9 * Math.abs(arc.value)) / most),
    });
  }
  layout(graph);
  return {
    width: graph.graph().width,
    height: graph.graph().height,
    boxes: functions.map((f) => {
      const { x, y, width } = graph.node(`f${f}`);
      return { function: f, x, y, width };
    }),
    arrows: drawn.map((arc) => {
      const { points, x, y, width } = graph.edge(`f${arc.caller}`, `f${arc.callee}`);
      return { arc, path: curveThrough(points), label: { x, y, width } };
    }),
  };
}
