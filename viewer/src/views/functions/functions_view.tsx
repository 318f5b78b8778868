import type { ViewProps } from "../../app/view_props.ts";

export function FunctionsView(_: ViewProps) {
  return null;
}
