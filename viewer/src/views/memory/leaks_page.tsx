import { functionKey } from "../../app/function_key.ts";
import { Answered, useAnswer } from "../../app/use_answer.tsx";
import type { ViewProps } from "../../app/view_props.ts";
import type { LeakSite, Leaks, Measure } from "../../data/answers.ts";
import { Card, CardPage } from "../../ui/card.tsx";
import { Prose } from "../../ui/controls.tsx";
import { CostCells, LineAndVia, rowClass, Stack } from "../../ui/cost_lines.tsx";
import { Fold } from "../../ui/fold.tsx";
import { formatPlural, formatValue, toSentence } from "../../ui/format.ts";
import { Link } from "../../ui/link.tsx";
import { leakMeanings, lostMetrics } from "./leak_kinds.ts";

function Site(props: { view: ViewProps; site: LeakSite; measure: Measure; isFirst: boolean }) {
  const { view, site, measure } = props;
  const { place } = site;
  return (
    <Fold
      view={view}
      name={measure.name}
      id={`${functionKey(view.functions, place.function)}-${place.line}`}
      startsOpen={props.isFirst}
      class={`${rowClass(view, place)} memory-leak`}
      summary={
        <>
          <CostCells value={place.value} measure={measure} />
          <span class="number muted">
            {site.blocks !== null && formatPlural(site.blocks, "block")}
          </span>
          <LineAndVia view={view} line={place} metric={measure.name} />
        </>
      }
    >
      {() => (
        <>
          {site.notes.map((note) => (
            <p>{toSentence(note)}</p>
          ))}
          <div class="memory-stacks">
            {site.stacks.map(({ value, stack }) => (
              <div>
                <h3>{formatValue(value, measure)} from this stack</h3>
                <Stack view={view} stack={stack} metric={measure.name} />
              </div>
            ))}
          </div>
        </>
      )}
    </Fold>
  );
}

function Kind({ view, kind }: { view: ViewProps; kind: Leaks["kinds"][0] }) {
  const { measure, sites, others } = kind;
  return (
    <Card
      title={measure.label}
      detail={leakMeanings[measure.name]}
      link={
        <Link view={view} move={{ view: "flame", query: { metric: measure.name } }}>
          Flame graph
        </Link>
      }
    >
      {sites.length === 0 && <p class="muted">There are none.</p>}
      {sites.map((site, at) => (
        <Site
          key={`${measure.name} ${at}`}
          view={view}
          site={site}
          measure={measure}
          isFirst={at === 0}
        />
      ))}
      {others.count > 0 && (
        <p class="muted">
          And {formatValue(others.value, measure)} from {formatPlural(others.count, "other line")}.
        </p>
      )}
    </Card>
  );
}

function Kinds({ view, leaks }: { view: ViewProps; leaks: Leaks }) {
  const { kinds, notes } = leaks;
  const shown =
    kinds.find(({ measure }) => measure.name === view.own.kind) ??
    kinds.find(({ measure }) => measure.total > 0) ??
    kinds[0];
  return (
    <CardPage name="leaks" class="cards">
      {notes.length > 0 && (
        <div class="memory-notes">
          {notes.map((note) => (
            <p>
              <Prose text={toSentence(note)} />
            </p>
          ))}
        </div>
      )}
      <fieldset class="memory-kinds" aria-label="Kind">
        {kinds.map(({ measure }) => (
          <button
            key={measure.name}
            type="button"
            aria-pressed={measure === shown.measure}
            onClick={() => view.go({ own: { kind: measure.name } })}
          >
            <span class="clip">{measure.label}</span>
            <b class={lostMetrics.includes(measure.name) && measure.total > 0 ? "lost" : ""}>
              {formatValue(measure.total, measure)}
            </b>
          </button>
        ))}
      </fieldset>
      {shown && <Kind view={view} kind={shown} />}
    </CardPage>
  );
}

export function LeaksPage({ view }: { view: ViewProps }) {
  return (
    <Answered reply={useAnswer(view, (source, query) => source.leaks({ ...query, metric: "" }))}>
      {(leaks, view) => <Kinds view={view} leaks={leaks} />}
    </Answered>
  );
}
