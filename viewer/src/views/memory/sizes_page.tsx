import { Answered, useAnswer } from "../../app/use_answer.tsx";
import type { ViewProps } from "../../app/view_props.ts";
import type { Measure, SizeClass } from "../../data/answers.ts";
import { Card, CardPage } from "../../ui/card.tsx";
import { Bar, Empty } from "../../ui/controls.tsx";
import { CostLines } from "../../ui/cost_lines.tsx";
import { Fold } from "../../ui/fold.tsx";
import { formatBytes, formatCount, formatShare, formatValue } from "../../ui/format.ts";
import { PlaceLink } from "../../ui/function_name.tsx";
import { heapMeasure } from "./heap_measure.ts";

const columns = [
  ["allocations", "allocations", "Allocations"],
  ["allocated", "allocated", "Bytes allocated"],
  ["atPeak", "peak", "Live at the peak"],
] as const;

/** Small sizes are exact, since a few bytes matter there. */
function describeSizes({ smallest, largest }: SizeClass): string {
  if (smallest === largest) return `${formatCount(smallest)} B`;
  if (largest < 10000) return `${formatCount(smallest)} – ${formatCount(largest)} B`;
  return `${formatBytes(smallest)} – ${formatBytes(largest)}`;
}

/** `measures` are those of `columns`, with the totals of all sizes. */
function SizeRow(props: { view: ViewProps; size: SizeClass; measures: Measure[] }) {
  const { view, size, measures } = props;
  const [count, bytes] = measures;
  const cells = (
    <>
      <span class="number">{describeSizes(size)}</span>
      {columns.map(([field], at) => (
        <>
          <span class="number">{formatValue(size[field], measures[at])}</span>
          <Bar part={size[field]} whole={measures[at].total} />
        </>
      ))}
      {size.sites.length > 0 && <PlaceLink view={view} place={size.sites[0]} metric={count.name} />}
    </>
  );
  if (size.sites.length === 0) {
    return (
      <div class="row memory-size muted">
        <span />
        {cells}
      </div>
    );
  }
  return (
    <Fold view={view} name="size" id={String(size.smallest)} class="memory-size" summary={cells}>
      {() => (
        <>
          <p class="muted">
            {formatShare(size.allocations, count.total)} of the allocations, and{" "}
            {formatShare(size.allocated, bytes.total)} of their bytes. Most come from:
          </p>
          <CostLines
            view={view}
            measure={{ ...count, total: size.allocations }}
            lines={size.sites}
          />
        </>
      )}
    </Fold>
  );
}

function Sizes({ view, sizes }: { view: ViewProps; sizes: SizeClass[] }) {
  const measures = columns.map(([field, metric]): Measure => {
    return heapMeasure(
      view,
      metric,
      sizes.reduce((sum, size) => sum + size[field], 0),
    );
  });
  const [count, bytes] = measures;
  const mean = formatBytes(bytes.total / count.total);
  return (
    <CardPage name="sizes" class="cards">
      <Card
        title="Allocations by size"
        detail={`${formatValue(count.total, count)} blocks, ${formatValue(bytes.total, bytes)} in all, ${mean} on average`}
      >
        <div class="row heading memory-size">
          <span />
          <span class="number">Size</span>
          {columns.map(([, , title]) => (
            <span class="memory-triple">{title}</span>
          ))}
          <span>Most from</span>
        </div>
        {sizes.map((size) => (
          <SizeRow key={size.smallest} view={view} size={size} measures={measures} />
        ))}
      </Card>
    </CardPage>
  );
}

export function SizesPage({ view }: { view: ViewProps }) {
  const reply = useAnswer(view, (source, query) => source.sizes({ ...query, metric: "" }));
  return (
    <Answered reply={reply}>
      {(sizes, view) =>
        sizes.some((size) => size.allocations > 0) ? (
          <Sizes view={view} sizes={sizes} />
        ) : (
          <Empty title="No allocations" text="Nothing was allocated in what is chosen." />
        )
      }
    </Answered>
  );
}
