// A library's function is mostly called by others of its kind, so its callers alone seldom say
// which of the user's functions are behind it.
import { useAnswer } from "../../app/use_answer.tsx";
import type { Tree } from "../../data/answers.ts";
import type { Subject } from "../../trees/chosen.tsx";
import { toFunction } from "../../trees/function_keys.ts";
import { outermost } from "../../trees/stacks.ts";
import { formatCount, formatShare } from "../../ui/format.ts";
import { FunctionName } from "../../ui/function_name.tsx";

const MOST_NAMED = 4;

/** The function's total, and its parts by the nearest own function above it, the largest first. */
function ownCallers(tree: Tree, origin: Uint8Array, index: number) {
  const nearest = new Uint32Array(tree.parent.length);
  for (let node = 1; node < nearest.length; node++) {
    nearest[node] = origin[tree.function[node]] === 1 ? node : nearest[tree.parent[node]];
  }
  const parts = new Map<number, number>();
  let total = 0;
  for (const node of outermost(tree, (f) => f === index)) {
    total += tree.total[node];
    const caller = tree.function[nearest[node]];
    if (nearest[node] !== 0) parts.set(caller, (parts.get(caller) ?? 0) + tree.total[node]);
  }
  return { total, parts: [...parts].sort((a, b) => b[1] - a[1]) };
}

export function OwnCallers({ subject }: { subject: Subject }) {
  const { index } = subject;
  const { origin } = subject.view.functions;
  const { value, view } = useAnswer(
    subject.view,
    async (source, query) => ownCallers(await source.tree(query), origin, index),
    [index],
  );
  const parts = value?.parts ?? [];
  return (
    <p class="details-own">
      <span class="muted">
        {value && parts.length === 0 ? "None of your functions leads to it" : "From your code"}
      </span>
      {parts.slice(0, MOST_NAMED).map(([caller, part]) => (
        <span key={caller}>
          <FunctionName view={view} index={caller} move={toFunction(view, caller)} />
          {formatShare(part, value?.total ?? 0)}
        </span>
      ))}
      {parts.length > MOST_NAMED && (
        <span class="muted">and {formatCount(parts.length - MOST_NAMED)} more</span>
      )}
    </p>
  );
}
