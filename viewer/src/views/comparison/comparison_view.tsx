import type { ViewProps } from "../../app/view_props.ts";

export function ComparisonView(_: ViewProps) {
  return null;
}
