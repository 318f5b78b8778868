import { Card } from "../../ui/card.tsx";
import { CostLines, isOwn, rowClass } from "../../ui/cost_lines.tsx";
import { formatShare, formatValue, share } from "../../ui/format.ts";
import { PlaceLink } from "../../ui/function_name.tsx";
import { Link } from "../../ui/link.tsx";
import { tip } from "../../ui/tooltip.tsx";
import { leading, type PartProps } from "./part.ts";

/** One of many callers in a library says little about a function. */
const leastTellingCaller = 0.25;

export function OwnLines({ view, overview }: PartProps) {
  const { measure } = overview;
  const lines = leading(overview.ownLines, Infinity, (line) => line.value)
    .filter((line) => isOwn(view.functions, line))
    .slice(0, 6);
  // Without lines or libraries, this would only repeat the top functions.
  if (!lines.some((line) => line.line > 0 || line.via !== null)) return null;
  const counted = overview.linesHaveCalls
    ? "with the library calls that they make"
    : "without their calls: this file has no stacks";
  return (
    <Card
      title="Your lines"
      detail={`${measure.label}, ${counted}`}
      link={
        <Link view={view} move={{ view: "flame" }}>
          Flame graph
        </Link>
      }
    >
      <CostLines view={view} measure={measure} lines={lines} />
    </Card>
  );
}

export function Hottest({ view, overview }: PartProps) {
  const { measure } = overview;
  const rows = leading(overview.hottest, 12, (row) => row.self).map((row) => {
    const { origin } = row;
    const tells =
      origin &&
      (isOwn(view.functions, origin) || share(origin.value, row.self) >= leastTellingCaller);
    return { ...row, origin: tells ? origin : null };
  });
  const hasOrigins = rows.some((row) => row.origin);
  const shareCell = (value: number, style: string) => (
    <span class={`number ${style}`} {...tip(() => formatValue(value, measure))}>
      {formatShare(value, measure.total)}
    </span>
  );
  return (
    <Card
      title="Top functions"
      detail={`${measure.label}: ${formatValue(measure.total, measure)}`}
      link={
        <Link view={view} move={{ view: "functions" }}>
          All functions
        </Link>
      }
    >
      {rows.length === 0 && <p class="muted">No function has any of this metric.</p>}
      <ol class={`columns overview-hottest ${hasOrigins ? "traced" : ""}`}>
        {rows.length > 0 && (
          <li class="row heading">
            <span class="number">Self</span>
            <span class="number">Total</span>
            <span>Function, at its hottest line</span>
            {hasOrigins && <span>Reached from</span>}
          </li>
        )}
        {rows.map(({ self, total, line, origin }) => (
          <li class={rowClass(view, line)}>
            {shareCell(self, "")}
            {shareCell(total, "muted")}
            <PlaceLink view={view} place={line} />
            {origin && (
              <span class="overview-origin">
                <PlaceLink view={view} place={origin} />
                {share(origin.value, self) < 0.9 && (
                  <span class="muted" {...tip(() => "This caller's part of the row")}>
                    ({Math.round(100 * share(origin.value, self))}%)
                  </span>
                )}
              </span>
            )}
          </li>
        ))}
      </ol>
    </Card>
  );
}
