// A function between its callers and its callees, each as tall as its cost.
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { Arc } from "../../trees/calls.ts";
import type { Subject } from "../../trees/chosen.tsx";
import { toFunction } from "../../trees/function_keys.ts";
import { Figure, useMatches } from "../../trees/parts.tsx";
import { formatCount, formatPlural, formatShare, formatValue, share } from "../../ui/format.ts";
import { FunctionTip, originNames, showFunctionMenu } from "../../ui/function_name.tsx";
import { Link } from "../../ui/link.tsx";
import { tip } from "../../ui/tooltip.tsx";

const MOST_BLOCKS = 200;

/** Large blocks give up some height to the least that small ones need, and then the list scrolls. */
function sized(part: number, whole: number) {
  const percent = 100 * Math.max(0, Math.min(1, share(part, whole)));
  return {
    "--share": `${percent}%`,
    flexBasis: `${percent}%`,
    minHeight: `max(22px, ${0.4 * percent}%)`,
  };
}

function Amount({ subject, value }: { subject: Subject; value: number }) {
  const { calls, index } = subject;
  return (
    <>
      <span class="number">{formatValue(value, calls.graph.measure)}</span>
      <b class="number details-share">{formatShare(value, calls.costOf(index).total)}</b>
    </>
  );
}

function Pile(props: { title: string; aside?: string; children: ComponentChildren }) {
  return (
    <section class="details-pile" aria-label={props.title}>
      <h3>
        {props.title} <span class="muted">{props.aside}</span>
      </h3>
      <div class="details-blocks">{props.children}</div>
    </section>
  );
}

function Neighbours({
  subject,
  arcs,
  end,
}: {
  subject: Subject;
  arcs: Arc[];
  end: "caller" | "callee";
}) {
  const { view, calls, index } = subject;
  const { functions } = view;
  const { measure } = calls.graph;
  const { total } = calls.costOf(index);
  const matches = useMatches(view);
  const isMatch = (arc: Arc) => matches?.[arc[end]] === 1;
  const shown = arcs.filter(
    (arc, at) => at < MOST_BLOCKS || (isMatch(arc) && at < 50 * MOST_BLOCKS),
  );
  const block = (arc: Arc) => (
    <Link
      key={arc[end]}
      view={view}
      move={toFunction(view, arc[end])}
      class="details-block"
      style={{
        ...sized(arc.value, total),
        "--fill": isMatch(arc)
          ? "var(--match)"
          : `var(--code-${originNames[functions.origin[arc[end]]]})`,
      }}
      {...tip(() => (
        <FunctionTip functions={functions} index={arc[end]}>
          <dl class="figures">
            <Figure label="These calls, of the whole" value={arc.value} measure={measure} />
            <Figure label="All its calls" value={calls.costOf(arc[end]).total} measure={measure} />
          </dl>
        </FunctionTip>
      ))}
      onContextMenu={(event) => {
        event.preventDefault();
        showFunctionMenu(event, view, arc[end]);
      }}
    >
      <span class="clip">{functions.shortName[arc[end]]}</span>
      {arc.calls !== null && <span class="number details-calls">{formatCount(arc.calls)}×</span>}
      <Amount subject={subject} value={arc.value} />
    </Link>
  );
  const title = end === "caller" ? "Callers" : "Callees";
  return (
    <Pile title={title} aside={arcs.length > 1 ? formatCount(arcs.length) : ""}>
      {shown.map(block)}
      {arcs.length > shown.length && (
        <p class="muted">and {formatPlural(arcs.length - shown.length, `cheaper ${end}`)}</p>
      )}
      {arcs.length === 0 && (
        <p class="details-nobody">
          {end === "caller" ? "Stacks start here" : "No callee has any cost"}
        </p>
      )}
    </Pile>
  );
}

export function Blocks({ subject }: { subject: Subject }) {
  const { view, calls, index } = subject;
  const { self, total } = calls.costOf(index);
  const [inward, outward] = useMemo(
    () => (["callee", "caller"] as const).map((end) => calls.arcsWith(end, new Set([index]))),
    [calls, index],
  );
  const isForeign = (arc: Arc) => arc.caller !== arc.callee;
  const recursion = inward.find((arc) => !isForeign(arc));
  const times = recursion?.calls ? ` ${formatPlural(recursion.calls, "time")}` : "";
  const fill = `var(--code-${originNames[view.functions.origin[index]]})`;
  return (
    <div class="details-piles" key={index}>
      <Neighbours subject={subject} arcs={inward.filter(isForeign)} end="caller" />
      <Pile title="This function" aside={recursion ? `calls itself${times}` : ""}>
        <div class="details-block" style={{ ...sized(self, total), "--fill": fill }}>
          <span class="clip">Its own body</span>
          <Amount subject={subject} value={self} />
        </div>
        {total !== self && (
          <div
            class="details-block"
            style={{ ...sized(total - self, total), "--fill": "var(--neutral)" }}
          >
            <span class="clip">What it calls</span>
            <Amount subject={subject} value={total - self} />
          </div>
        )}
      </Pile>
      <Neighbours subject={subject} arcs={outward.filter(isForeign)} end="callee" />
    </div>
  );
}
