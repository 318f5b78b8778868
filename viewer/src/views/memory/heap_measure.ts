import type { ViewProps } from "../../app/view_props.ts";
import type { Measure } from "../../data/answers.ts";

/** One of the heap's metrics with another total, for an answer that carries no measure. */
export function heapMeasure({ about }: ViewProps, name: string, total: number): Measure {
  const unit = name === "allocations" ? "count" : "bytes";
  const known = about.measures.find((measure) => measure.name === name);
  return { name, unit, label: name, isEstimate: false, ...known, total };
}
