import type { ViewProps } from "../../app/view_props.ts";

export function DetailsView(_: ViewProps) {
  return null;
}
