import type { ComponentChildren } from "preact";
import type { ViewProps } from "../app/view_props.ts";

/** A row that opens. The view's own state holds, under `name`, the ids of those that were turned. */
export function Fold(props: {
  view: ViewProps;
  name: string;
  id: string;
  startsOpen?: boolean;
  /** The row's class, and its cells after the arrow's. */
  class: string;
  summary: ComponentChildren;
  children: () => ComponentChildren;
}) {
  const { view, name, id, startsOpen = false } = props;
  const turned = view.own[name]?.split(" ") ?? [];
  const isOpen = startsOpen !== turned.includes(id);
  const toggle = (event: MouseEvent) => {
    if ((event.target as Element).closest("a")) return;
    event.preventDefault();
    const next = turned.includes(id) ? turned.filter((other) => other !== id) : [...turned, id];
    view.go({ own: { [name]: next.join(" ") }, history: "replace" });
  };
  return (
    <details class="fold" open={isOpen}>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: a summary is a control. */}
      <summary class={`row ${props.class}`} onClick={toggle}>
        {props.summary}
      </summary>
      {isOpen && <div class="fold-body">{props.children()}</div>}
    </details>
  );
}
