import type { ViewProps } from "../../app/view_props.ts";
import type { Finding } from "../../data/answers.ts";
import { Card } from "../../ui/card.tsx";
import { Prose } from "../../ui/controls.tsx";
import { LineAndVia } from "../../ui/cost_lines.tsx";
import { Fold } from "../../ui/fold.tsx";
import { formatShare, formatValue } from "../../ui/format.ts";
import { PlaceLink } from "../../ui/function_name.tsx";
import type { PartProps } from "./part.ts";

function Item({ view, finding, isFirst }: { view: ViewProps; finding: Finding; isFirst: boolean }) {
  const { cost, places } = finding;
  const measure = {
    ...finding.measure,
    isEstimate: finding.isEstimate || finding.measure.isEstimate,
  };
  // A finding can be counted in what is no metric, such as page faults.
  const metric = view.about.measures.find(({ name }) => name === measure.name)?.name;
  const summary = (
    <>
      <b>{finding.title}</b>
      <span class="clip">
        {places.length > 0 && <PlaceLink view={view} place={places[0]} metric={metric} />}
      </span>
      <span class="number">
        {formatValue(cost, measure)} {measure.unit === "count" && measure.name}
      </span>
    </>
  );
  const body = () => (
    <dl class="overview-evidence">
      <dt>Try</dt>
      <dd>
        <Prose text={finding.remedy} />
      </dd>
      <dt>Evidence</dt>
      <dd>
        <Prose text={finding.evidence} />
      </dd>
      <dt>At stake</dt>
      <dd>
        {formatShare(cost, measure.total)} of {formatValue(measure.total, finding.measure)}{" "}
        <span class="muted">({measure.label})</span>
      </dd>
      {places.length > 1 && <dt>Where</dt>}
      {places.length > 1 && (
        <dd class="overview-places">
          {places.map((place) => (
            <>
              <span class="number">{formatValue(place.value, measure)}</span>
              <LineAndVia view={view} line={place} metric={metric} />
            </>
          ))}
        </dd>
      )}
    </dl>
  );
  return (
    <Fold
      view={view}
      name="advice"
      id={finding.id}
      startsOpen={isFirst}
      class="overview-finding"
      summary={summary}
    >
      {body}
    </Fold>
  );
}

export function Advice({ view, overview }: PartProps) {
  if (overview.advice.length === 0) return null;
  return (
    <Card title="Advice" detail={overview.isAdviceUnfiltered && "for the whole run"}>
      {overview.advice.map((finding, at) => (
        <Item key={finding.id} view={view} finding={finding} isFirst={at === 0} />
      ))}
    </Card>
  );
}
