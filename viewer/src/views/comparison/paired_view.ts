// A comparison has functions of its own, from both sides. Other views know only the newer side's.
import { findFunction, functionKey } from "../../app/function_key.ts";
import type { Move, ViewProps } from "../../app/view_props.ts";
import type { Functions } from "../../data/answers.ts";
import { toast } from "../../ui/toast.tsx";

function twinOf(index: number, from: Functions, to: Functions): number | null {
  const twin = findFunction(to, functionKey(from, index)) ?? to.name.indexOf(from.name[index]);
  return twin < 0 ? null : twin;
}

/** The props for the comparison's functions. It keeps its own chosen one, as `pair`. */
export function pairedView(view: ViewProps, functions: Functions): ViewProps {
  const translate = (move: Move): Move | null => {
    if (move.chosen === undefined || move.chosen === null) return move;
    const twin = twinOf(move.chosen, functions, view.functions);
    if (move.view) return twin === null ? null : { ...move, chosen: twin };
    const own = { ...move.own, pair: functionKey(functions, move.chosen) };
    return { ...move, own, chosen: twin ?? view.chosen };
  };
  return {
    ...view,
    functions,
    chosen: findFunction(functions, view.own.pair ?? ""),
    href: (move) => view.href(translate(move) ?? {}),
    go(move) {
      const translated = translate(move);
      if (translated) view.go(translated);
      else toast("Only the baseline has this function");
    },
  };
}
