import type { ViewProps } from "../../app/view_props.ts";

export function MemoryView(_: ViewProps) {
  return null;
}
