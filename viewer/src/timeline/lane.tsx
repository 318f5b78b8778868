import type { ComponentChildren, HTMLAttributes } from "preact";
import type { About, Activity } from "../data/answers.ts";
import { formatTime, formatValue } from "../ui/format.ts";
import { hideTooltip, showTooltip } from "../ui/tooltip.tsx";

/** What all the timeline's rows are drawn from. */
export interface Plot {
  about: About;
  activity: Activity;
  /** Of the part beside the labels, in pixels. */
  width: number;
}

export function timeAt({ about }: Plot, canvas: Element, clientX: number): number {
  const { left, width } = canvas.getBoundingClientRect();
  const part = Math.max(0, Math.min(1, (clientX - left) / width));
  return about.begin + part * (about.end - about.begin);
}

export function sliceAt({ about, activity }: Plot, time: number): number {
  const slice = Math.floor(((time - about.begin) / (about.end - about.begin)) * activity.slices);
  return Math.min(slice, activity.slices - 1);
}

/** `load` is cost for each unit of time. */
export function formatLoad({ about, activity }: Plot, load: number): string {
  const { measure } = activity;
  if (!measure || about.clock !== "ns") return load.toPrecision(3);
  if (measure.unit === "ns") return `${Math.round(100 * load)}%`;
  return `${formatValue(Math.round(load * 1e9), measure)}/s`;
}

interface Props extends HTMLAttributes<HTMLDivElement> {
  plot: Plot;
  heading: ComponentChildren;
  /** Pairs of a label and a value, for the tooltip at a time. */
  describe?(time: number): [string, string][];
}

/** A row: a label, and a canvas whose values show on hover. */
export function Lane({ plot, heading, describe, children, ...rest }: Props) {
  const onPointerMove = (event: PointerEvent) => {
    if (event.buttons !== 0) return;
    const time = timeAt(plot, event.currentTarget as Element, event.clientX);
    showTooltip(
      event,
      <>
        <div class="tooltip-name">{formatTime(time, plot.about.clock)}</div>
        <dl class="figures">
          {describe?.(time).map(([label, value]) => (
            <>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </>
          ))}
        </dl>
      </>,
    );
  };
  return (
    <div {...rest} class={`lane ${rest.class ?? ""}`}>
      <div class="lane-label">{heading}</div>
      {children && (
        <div class="lane-plot" onPointerMove={onPointerMove} onPointerLeave={hideTooltip}>
          {children}
        </div>
      )}
    </div>
  );
}
