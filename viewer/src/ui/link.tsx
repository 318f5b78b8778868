import type { HTMLAttributes } from "preact";
import type { Move, ViewProps } from "../app/view_props.ts";

type Props = { view: Pick<ViewProps, "go" | "href">; move: Move };

/** A real link, so that it can also be copied or opened in a new tab. */
export function Link({
  view,
  move,
  ...rest
}: Props & Omit<HTMLAttributes<HTMLAnchorElement>, "role">) {
  const onClick = (event: MouseEvent) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    view.go(move);
  };
  return <a {...rest} href={view.href(move)} onClick={onClick} />;
}
