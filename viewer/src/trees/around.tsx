// The choices of a tree's form, and of one function to merge it around, which is kept as `around`.
import { findFunction, functionKey } from "../app/function_key.ts";
import type { ViewProps } from "../app/view_props.ts";
import { Segmented } from "../ui/controls.tsx";
import type { MenuItem } from "../ui/menu.tsx";
import { tip } from "../ui/tooltip.tsx";

/** Clears what names a place in one form of a tree. */
const NO_PLACE = { zoom: "", span: "", row: "" };

/** The choice among a view's forms, which the address keeps as `form`. */
export function FormChoice(props: {
  view: ViewProps;
  forms: readonly (readonly [value: string, label: string])[];
  value: string;
}) {
  const onChange = (form: string) => props.view.go({ own: { ...NO_PLACE, form } });
  return <Segmented label="Form" choices={props.forms} value={props.value} onChange={onChange} />;
}

export function aroundOf(view: ViewProps): number | null {
  return findFunction(view.functions, view.own.around ?? "");
}

export function aroundItems(view: ViewProps, index: number): MenuItem[] {
  const around = functionKey(view.functions, index);
  const item = (label: string, form: string) => ({
    label,
    run: () => view.go({ chosen: index, own: { ...NO_PLACE, around, form } }),
  });
  return [item("Callees of all its calls", ""), item("Callers of all its calls", "inverted")];
}

export function AroundButton({ view }: { view: ViewProps }) {
  const around = aroundOf(view);
  const index = around ?? view.chosen;
  if (index === null) return null;
  const key = around === null ? functionKey(view.functions, index) : "";
  const name = view.functions.shortName[index];
  return (
    <button
      type="button"
      class="around"
      aria-pressed={around !== null}
      {...tip(() => (key ? `Start from all the calls of ${name}, merged` : "Show the whole tree"))}
      onClick={() => view.go({ own: { ...NO_PLACE, around: key } })}
    >
      <span class="clip">Only {name}</span>
      {around !== null && "×"}
    </button>
  );
}
