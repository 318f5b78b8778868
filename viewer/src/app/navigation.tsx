import type { ComponentChildren } from "preact";
import { Link } from "../ui/link.tsx";
import { useKeys } from "./keys.ts";
import { type ViewId, viewsOf } from "./state.ts";
import type { FrameProps } from "./view_props.ts";
import { views } from "./views.ts";

export function Navigation(props: {
  frame: FrameProps;
  current: ViewId;
  children: ComponentChildren;
}) {
  const { frame, current } = props;
  const { about } = frame;
  const viewIds = viewsOf(about);
  useKeys("Everywhere", [
    {
      keys: viewIds.map((_, at) => String(at + 1)),
      does: "The views, from the left",
      run: (key) => frame.go({ view: viewIds[Number(key) - 1] }),
    },
  ]);
  const { heap, sizes, lifetimes, leaks } = about.lacks;
  const isEmpty = (id: ViewId) =>
    id === "memory"
      ? heap && sizes && lifetimes && leaks
      : id === "comparison" && about.baseline.length === 0;
  return (
    <div class="tabs">
      <nav aria-label="Views">
        {viewIds.map((id) => (
          <Link
            key={id}
            view={frame}
            move={{ view: id }}
            class={isEmpty(id) ? "vacant" : undefined}
            aria-current={id === current ? "page" : undefined}
          >
            {views[id].title}
          </Link>
        ))}
      </nav>
      {props.children}
    </div>
  );
}
