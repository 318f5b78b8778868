import type { ViewProps } from "../../app/view_props.ts";

export function GraphView(_: ViewProps) {
  return null;
}
