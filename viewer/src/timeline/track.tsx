// The timeline's canvases.

import { useLayoutEffect, useRef } from "preact/hooks";
import type { About } from "../data/answers.ts";
import { prepareCanvas } from "../ui/canvas.ts";
import { type Theme, useTheme } from "../ui/theme.ts";
import { timeTicks } from "../ui/ticks.ts";

type Draw = (context: CanvasRenderingContext2D, theme: Theme) => void;

function Picture(props: { width: number; height: number; draw: Draw; inputs: unknown[] }) {
  const { width, height } = props;
  const element = useRef<HTMLCanvasElement>(null);
  const theme = useTheme();
  useLayoutEffect(() => {
    const context = prepareCanvas(element.current as HTMLCanvasElement, width, height);
    context.font = `11px ${theme.get("--sans")}`;
    context.textBaseline = "middle";
    props.draw(context, theme);
  }, [width, height, theme, ...props.inputs]);
  return <canvas ref={element} style={{ width: `${width}px`, height: `${height}px` }} />;
}

export interface Layer {
  values: Float64Array;
  /** A variable of the theme. */
  colour: string;
}

/** Areas, each over the one before. A pixel shows the highest of its slices. */
export function Track(props: { width: number; height: number; layers: Layer[]; top: number }) {
  const { width, height, layers, top } = props;
  const draw: Draw = (context, theme) => {
    for (const { values, colour } of layers) {
      context.beginPath();
      context.moveTo(0, height);
      for (let x = 0; x < width; x++) {
        const first = Math.floor((x * values.length) / width);
        const end = Math.max(first + 1, Math.floor(((x + 1) * values.length) / width));
        let value = 0;
        for (let at = first; at < end; at++) value = Math.max(value, values[at]);
        const rise = value > 0 ? Math.max(1, Math.min(1, value / top) * (height - 2)) : 0;
        context.lineTo(x, height - rise);
        context.lineTo(x + 1, height - rise);
      }
      context.lineTo(width, height);
      context.fillStyle = theme.get(colour);
      context.fill();
    }
  };
  const inputs = [top, ...layers.flatMap((layer) => [layer.values, layer.colour]), layers.length];
  return <Picture width={width} height={height} draw={draw} inputs={inputs} />;
}

export function toX(about: About, time: number, width: number): number {
  return ((time - about.begin) / (about.end - about.begin || 1)) * width;
}

export function Axis({ about, width, height }: { about: About; width: number; height: number }) {
  const draw: Draw = (context, theme) => {
    for (const { time, label } of timeTicks(about.clock, about.begin, about.end, width / 80)) {
      const x = Math.floor(toX(about, time, width));
      context.fillStyle = theme.get("--border-strong");
      context.fillRect(x, height / 3, 1, height);
      context.fillStyle = theme.get("--muted");
      if (x + 4 + context.measureText(label).width <= width) {
        context.fillText(label, x + 4, height / 2 + 2);
      }
    }
  };
  return <Picture width={width} height={height} draw={draw} inputs={[about]} />;
}

/** A pin for each mark, and its name where that fits before the next. */
export function Marks({ about, width, height }: { about: About; width: number; height: number }) {
  const draw: Draw = (context, theme) => {
    context.fillStyle = theme.get("--mark");
    const pins = new Map(
      about.marks.map((mark) => [Math.floor(toX(about, mark.time, width)), mark]),
    );
    const places = [...pins.keys()].sort((a, b) => a - b);
    for (const [at, x] of places.entries()) {
      context.fillRect(Math.min(x, width - 2), 3, 2, height - 6);
      const name = pins.get(x)?.name ?? "";
      if (x + 8 + context.measureText(name).width <= (places[at + 1] ?? width)) {
        context.fillText(name, x + 5, height / 2);
      }
    }
  };
  return <Picture width={width} height={height} draw={draw} inputs={[about]} />;
}
