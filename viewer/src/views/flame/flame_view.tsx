import type { ViewProps } from "../../app/view_props.ts";

export function FlameView(_: ViewProps) {
  return null;
}
