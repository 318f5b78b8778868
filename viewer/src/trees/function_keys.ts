import { type Key, useKeys } from "../app/keys.ts";
import type { Move, ViewProps } from "../app/view_props.ts";
import { showFunctionMenu, toDetails, toFilter } from "../ui/function_name.tsx";
import type { MenuItem } from "../ui/menu.tsx";
import { copyText, toast } from "../ui/toast.tsx";
import { below, type Point } from "../ui/tooltip.tsx";

/** The move to a function's details, at its hottest line. */
export function toFunction({ functions }: Pick<ViewProps, "functions">, index: number): Move {
  return toDetails(functions, { function: index, file: 0, line: 0 });
}

export function openDetails(view: ViewProps, index: number): void {
  view.go(toFunction(view, index));
}

/** Where a menu opens for the marked row or frame within an element. */
export function besideMark(element: Element | null): Point {
  const mark = element?.querySelector("[aria-selected=true] .name, .flame-cursor") ?? element;
  return mark ? below(mark) : { clientX: 0, clientY: 0 };
}

/** The keys that act on the function under a view's cursor. `index` is negative for none. */
export function useFunctionKeys(
  view: ViewProps,
  index: number,
  element: { current: Element | null },
  moreItems: () => MenuItem[] = () => [],
): void {
  const key = (name: string, does: string, run: () => void): Key => ({
    keys: [name],
    does,
    run: () => (index >= 0 ? run() : toast("Choose a function first")),
  });
  const filter = (name: "focus" | "prune" | "hide") => () => {
    if (view.source.isExported) toast("Filters on stacks need sonde view");
    else if (view.query.shape.group === "line") toast("Filters on stacks take no lines");
    else view.go(toFilter(view, name, index));
  };
  useKeys("The chosen function", [
    key("m", "Its menu", () =>
      showFunctionMenu(besideMark(element.current), view, index, moreItems()),
    ),
    key("s", "Its details and source", () => openDetails(view, index)),
    key("g", "Its call graph", () => view.go({ view: "graph", chosen: index })),
    key("c", "Copy its full name", () => copyText(view.functions.name[index], "the name")),
    key("F", "Focus: keep only its stacks", filter("focus")),
    key("P", "Prune: drop its stacks", filter("prune")),
    key("H", "Hide: charge its callers", filter("hide")),
  ]);
}
