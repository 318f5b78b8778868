// How one cost changed, and its spelling.
import type { Changes, Measure } from "../../data/answers.ts";
import { formatValue } from "../../ui/format.ts";

export interface Change {
  before: number;
  after: number;
  noise: number;
}

export function changeAt({ before, after, noise }: Changes, at: number): Change {
  return { before: before[at], after: after[at], noise: noise[at] };
}

export function isNoise({ before, after, noise }: Change): boolean {
  return noise > 0 && Math.abs(after - before) <= noise;
}

/** It is also a class, which gives the colour. */
export function directionOf(change: Change): "is-more" | "is-less" | "is-same" {
  if (change.after === change.before || isNoise(change)) return "is-same";
  return change.after > change.before ? "is-more" : "is-less";
}

/** A mean of runs' counts has decimals that say nothing. */
export function formatMean(value: number, measure: Measure): string {
  return formatValue(Math.abs(value) < 1 ? value : Number(value.toFixed(2)), measure);
}

export function formatGrowth({ before, after }: Change, measure: Measure): string {
  if (after === before) return "0";
  return (after > before ? "+" : "-") + formatMean(Math.abs(after - before), measure);
}

export function formatRatio({ before, after }: Change): string {
  if (after === before) return "";
  if (before === 0) return "new";
  if (after === 0) return "gone";
  const percent = (100 * (after - before)) / Math.abs(before);
  if (percent >= 9900) return `${Math.round(after / before)}×`;
  return `${percent > 0 ? "+" : ""}${percent.toFixed(1)}%`;
}

/** "1.2 s to 1.5 s, +300 ms (+25.0%)" */
export function ChangeText({ change, measure }: { change: Change; measure: Measure }) {
  const { before, after, noise } = change;
  return (
    <>
      {formatMean(before, measure)} to {formatMean(after, measure)},{" "}
      <b class={directionOf(change)}>
        {after === before
          ? "no change"
          : `${formatGrowth(change, measure)} (${formatRatio(change)})`}
      </b>
      {noise > 0 && after !== before && (
        <span class="muted comparison-noise">
          {" "}
          {isNoise(change) ? "within" : "beyond"} the noise of {formatMean(noise, measure)}
        </span>
      )}
    </>
  );
}
