import { useState } from "preact/hooks";
import { WarningText } from "../../app/cautions.tsx";
import type { ViewProps } from "../../app/view_props.ts";
import type { Fault, Warning } from "../../data/answers.ts";
import { Card } from "../../ui/card.tsx";
import { isOwn, More, moreRows, Stack } from "../../ui/cost_lines.tsx";
import { openDialog } from "../../ui/dialog.tsx";
import { Fold } from "../../ui/fold.tsx";
import { formatCount } from "../../ui/format.ts";
import { PlaceLink } from "../../ui/function_name.tsx";
import { Icon } from "../../ui/icon.tsx";

function Item({ view, fault, at }: { view: ViewProps; fault: Fault; at: number }) {
  const place = fault.stack.find((each) => isOwn(view.functions, each)) ?? fault.stack[0];
  const summary = (
    <>
      <b class="clip">{fault.text || fault.kind}</b>
      <span class="clip">{place && <PlaceLink view={view} place={place} />}</span>
      <span class="number">{fault.count > 1 && `${formatCount(fault.count)} times`}</span>
    </>
  );
  return (
    <Fold
      view={view}
      name="faults"
      id={String(at)}
      startsOpen={at === 0}
      class="overview-finding"
      summary={summary}
    >
      {() => (
        <>
          <Stack view={view} stack={fault.stack} />
          {fault.related.map(({ text, stack }) => (
            <>
              <h3>{text}</h3>
              <Stack view={view} stack={stack} />
            </>
          ))}
        </>
      )}
    </Fold>
  );
}

export function Faults({ view, faults }: { view: ViewProps; faults: Fault[] }) {
  const [shown, setShown] = useState(5);
  if (faults.length === 0) return null;
  return (
    <Card title="Faults" detail="innermost call first" class="overview-faults">
      {faults.slice(0, shown).map((fault, at) => (
        <Item view={view} fault={fault} at={at} />
      ))}
      {faults.length > shown && (
        <p>
          <More
            count={faults.length - shown}
            noun="more fault"
            onClick={() => setShown(shown + moreRows)}
          />
        </p>
      )}
    </Card>
  );
}

/** More would push the user's lines off the first screen. */
const mostWarnings = 2;

export function Warnings({ warnings }: { warnings: Warning[] }) {
  if (warnings.length === 0) return null;
  return (
    <section class="overview-warnings" aria-label="Warnings">
      {warnings.slice(0, mostWarnings).map((warning) => (
        <>
          <Icon name="warning" />
          <WarningText warning={warning} />
        </>
      ))}
      {warnings.length > mostWarnings && (
        <More
          count={warnings.length - mostWarnings}
          noun="more warning"
          onClick={() => openDialog.set("cautions")}
        />
      )}
    </section>
  );
}
