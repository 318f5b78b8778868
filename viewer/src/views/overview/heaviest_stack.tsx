import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Card } from "../../ui/card.tsx";
import { CostCells, isOwn, More, moreRows, rowClass } from "../../ui/cost_lines.tsx";
import { PlaceLink } from "../../ui/function_name.tsx";
import { Link } from "../../ui/link.tsx";
import type { PartProps } from "./part.ts";

/** In a flat profile the path ends in a sample or two, which say nothing. */
const leastShare = 0.01;
const mostRows = 12;

/** The calls to show at first: the innermost, the user's, and where the cost divides most. */
function tellingCalls({ view, overview }: PartProps, count: number): Set<number> {
  const path = overview.heaviestStack;
  const interest = (at: number) => {
    if (at === count - 1) return Infinity;
    const lost = (path[at].total - path[at + 1].total) / overview.measure.total;
    const isOwnCall = isOwn(view.functions, path[at]);
    const isEntry = at > 0 && isOwn(view.functions, path[at - 1]);
    const isRepeat = at > 0 && path[at].function === path[at - 1].function;
    return lost + (isRepeat ? 0 : isOwnCall ? 1 : isEntry ? 0.5 : 0);
  };
  const calls = Array.from({ length: count }, (_, at) => ({ at, interest: interest(at) }));
  const telling = calls.filter((call) => call.interest >= leastShare);
  telling.sort((a, b) => b.interest - a.interest || b.at - a.at);
  return new Set(telling.slice(0, mostRows).map((call) => call.at));
}

export function HeaviestStack({ view, overview }: PartProps) {
  const { measure, heaviestStack: path } = overview;
  const [opened, setOpened] = useState<number[]>([]);
  const count = path.findLastIndex((call) => call.total >= leastShare * measure.total) + 1;
  if (count < 2) return null;

  const telling = tellingCalls({ view, overview }, count);
  const isShown = (at: number) =>
    telling.has(at) || opened.some((start) => at >= start && at < start + moreRows);
  const rows: ComponentChildren[] = [];
  for (let at = 0; at < count; ) {
    const start = at;
    while (!isShown(at)) at++;
    at = Math.max(at, start + 1);
    rows.push(
      at - start > 1 ? (
        <li class="row overview-skipped">
          <More count={at - start} noun="call" onClick={() => setOpened([...opened, start])} />
        </li>
      ) : (
        <li class={rowClass(view, path[start])}>
          <CostCells value={path[start].total} measure={measure} />
          <PlaceLink view={view} place={path[start]} />
        </li>
      ),
    );
  }
  return (
    <Card
      title="Heaviest stack"
      detail={`${measure.label}, from the outermost call`}
      link={
        <Link view={view} move={{ view: "tree" }}>
          Call tree
        </Link>
      }
    >
      <ol class="columns cost-lines">{rows}</ol>
    </Card>
  );
}
