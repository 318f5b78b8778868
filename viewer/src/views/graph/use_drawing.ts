// What a call graph shows, with its words, laid out.
import { useMemo } from "preact/hooks";
import type { Arc } from "../../trees/calls.ts";
import type { Subject } from "../../trees/chosen.tsx";
import { Ruler } from "../../trees/fit_name.ts";
import { formatCount, formatShare, formatValue, share } from "../../ui/format.ts";
import { type Theme, useTheme } from "../../ui/theme.ts";
import { draw } from "./drawing.ts";
import { neighbourhood, type Reach } from "./neighbourhood.ts";
import { reachOf, USUAL_LEVELS } from "./reach_controls.tsx";
import { LEAST_LEGIBLE } from "./use_camera.ts";

const WIDEST_NAME = 200;
const PADDING = 9;
// With no threshold chosen, the first of these numbers of functions that fits is drawn.
const FITTED_COUNTS = [24, 19, 15, 12, 9, 7];
const FITTED_THRESHOLD = 0.01;

// Around a function with less than this, shares of the whole would all round to nothing.
const LEAST_IN_SHARES = 0.02;

function lay({ view, calls, index }: Subject, reach: Reach, theme: Theme) {
  const { measure, sharesByCalls } = calls.graph;
  const names = new Ruler(`600 ${theme.get("--small")} ${theme.get("--sans")}`);
  const figures = new Ruler(`11px ${theme.get("--sans")}`);
  const shown = neighbourhood(calls, index, reach);
  const isMinor = Math.abs(share(calls.costOf(index).total, measure.total)) < LEAST_IN_SHARES;
  const amount = (value: number) =>
    isMinor ? formatValue(value, measure) : formatShare(value, measure.total);
  const nameOf = (f: number) => names.fit(view.functions.shortName[f], WIDEST_NAME);
  const figureOf = (f: number) => {
    const { self, total } = calls.costOf(f);
    const parts = [
      amount(total),
      self !== 0 && `self ${amount(self)}`,
      shown.recursive.has(f) && "recursive",
    ];
    return parts.filter(Boolean).join(" · ");
  };
  const labelOf = ({ value, calls }: Arc) => {
    if (sharesByCalls && value === 0) return `${formatCount(calls ?? 0)}×`;
    const cost = sharesByCalls ? amount(value).replace(/^\d/, "~$&") : amount(value);
    return calls === null ? cost : `${cost} · ${formatCount(calls)}×`;
  };
  const drawing = draw(shown, {
    box: (f) =>
      Math.ceil(Math.max(names.width(nameOf(f)), figures.width(figureOf(f)))) + 2 * PADDING,
    label: (arc) => figures.width(labelOf(arc)) + 4,
  });
  return { shown, drawing, nameOf, figureOf, labelOf };
}

export function useDrawing(subject: Subject, size: { width: number; height: number }) {
  const theme = useTheme();
  const { reach, isFitted } = reachOf(subject.view.own);
  const { callers, callees, threshold } = reach;
  return useMemo(() => {
    if (!isFitted) return lay(subject, reach, theme);
    const withMost = (most: number) =>
      lay(subject, { ...reach, threshold: FITTED_THRESHOLD, most }, theme);
    if (size.width === 0) return withMost(1);
    let laid = withMost(FITTED_COUNTS[0]);
    for (const most of FITTED_COUNTS) {
      const { width, height } = laid.drawing;
      // Depth that was asked for is not given up for the sake of height.
      const isTooTall = height * LEAST_LEGIBLE > size.height && callers + callees <= USUAL_LEVELS;
      if (width * LEAST_LEGIBLE <= size.width && !isTooTall) break;
      if (most < laid.shown.functions.length) laid = withMost(most);
    }
    return laid;
  }, [subject.calls, subject.index, callers, callees, threshold, isFitted && size]);
}
