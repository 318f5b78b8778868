import type { ViewProps } from "../../app/view_props.ts";

export function TreeView(_: ViewProps) {
  return null;
}
