import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { Link } from "../ui/link.tsx";
import { focusView, useKeys } from "./keys.ts";
import { type ViewId, viewIds } from "./state.ts";
import type { FrameProps } from "./view_props.ts";
import { views } from "./views.ts";

/** Gives a new view the keyboard once it has drawn, unless the user has put the focus elsewhere. */
function useFocusOnArrival(current: ViewId): void {
  useLayoutEffect(() => {
    const main = document.querySelector("main") as HTMLElement;
    const offer = () => {
      if (!main.querySelector('[tabindex="0"]')) return;
      observer.disconnect();
      const holder = document.activeElement;
      if (holder === document.body || holder === main || holder?.closest("nav")) focusView();
    };
    const observer = new MutationObserver(offer);
    observer.observe(main, { childList: true, subtree: true });
    offer();
    return () => observer.disconnect();
  }, [current]);
}

export function Navigation(props: {
  frame: FrameProps;
  current: ViewId;
  children: ComponentChildren;
}) {
  const { frame, current } = props;
  const { about } = frame;
  useFocusOnArrival(current);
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
