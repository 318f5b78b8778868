// What a reader of any view must know to trust it: faults, warnings, and estimated trees.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Overview, Warning } from "../data/answers.ts";
import { Prose } from "../ui/controls.tsx";
import { Dialog, openDialog } from "../ui/dialog.tsx";
import { formatPlural, toSentence } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { Link } from "../ui/link.tsx";
import { tip } from "../ui/tooltip.tsx";
import type { Connection } from "./connection.ts";
import { useKeys } from "./keys.ts";
import { useLatest } from "./use_latest.ts";
import type { FrameProps } from "./view_props.ts";

const estimatedTrees: Warning = {
  id: "estimated-trees",
  text: "This file has only callers and callees, so its trees and flame graphs are estimates",
  remedy: "They share a function's cost among its callers in proportion. Self costs are exact",
};

export function WarningText({ warning }: { warning: Warning }) {
  return (
    <p>
      <Prose text={toSentence(warning.text)} />{" "}
      <span class="remedy">
        <Prose text={toSentence(warning.remedy)} />
      </span>
    </p>
  );
}

/** Milliseconds. Judging a filter takes the source a while, which the views' questions need more. */
const settlingTime = 500;

/** The overview under the latest filters that were valid, once they have settled. */
function useJudgement({ source, query }: FrameProps, connection: Connection): Partial<Overview> {
  const [settled, setSettled] = useState(query);
  useLayoutEffect(() => {
    const timer = setTimeout(() => setSettled(query), settlingTime);
    return () => clearTimeout(timer);
  }, [query]);
  const { value } = useLatest(
    () => connection.whenIdle().then(() => source.overview({ ...settled, metric: "" })),
    [source, settled],
  );
  const known = useRef<Partial<Overview>>({});
  known.current = value ?? known.current;
  return known.current;
}

export function Cautions({ frame, connection }: { frame: FrameProps; connection: Connection }) {
  const { about } = frame;
  const { warnings = [], faults = [], isAdviceUnfiltered } = useJudgement(frame, connection);
  const all = about.hasStacks ? warnings : [estimatedTrees, ...warnings];

  const open = () => openDialog.set("cautions");
  useKeys("Everywhere", [{ keys: ["W"], does: "The warnings", run: open }]);
  const isOpen = openDialog.use() === "cautions";
  const pill = (text: string, first: Warning) => (
    <button
      type="button"
      class="pill"
      aria-haspopup="dialog"
      onClick={open}
      {...tip(() => toSentence(first.text))}
    >
      <Icon name="warning" />
      <span class="clip">{text}</span>
    </button>
  );
  return (
    <div class="cautions">
      {faults.length > 0 && (
        <Link view={frame} move={{ view: "overview" }} class="pill danger">
          {formatPlural(faults.length, "fault")}
        </Link>
      )}
      {!about.hasStacks && pill("Trees are estimates", estimatedTrees)}
      {warnings.length > 0 && pill(formatPlural(warnings.length, "warning"), warnings[0])}
      {isOpen && (
        <Dialog title="Warnings" class="warnings">
          {all.length === 0 && <p class="muted">There are none.</p>}
          {all.map((warning) => (
            <div class="warning">
              <WarningText warning={warning} />
              <code class="muted">{warning.id}</code>
            </div>
          ))}
          {isAdviceUnfiltered && <p class="muted">These are of the whole run.</p>}
        </Dialog>
      )}
    </div>
  );
}
