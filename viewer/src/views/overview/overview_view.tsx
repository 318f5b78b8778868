import type { ViewProps } from "../../app/view_props.ts";

export function OverviewView(_: ViewProps) {
  return null;
}
