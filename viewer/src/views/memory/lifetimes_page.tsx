import { Answered, useAnswer } from "../../app/use_answer.tsx";
import type { ViewProps } from "../../app/view_props.ts";
import type { Lifetime, Lifetimes } from "../../data/answers.ts";
import { Card, CardPage } from "../../ui/card.tsx";
import { Empty, Segmented } from "../../ui/controls.tsx";
import { LineAndVia, rowClass } from "../../ui/cost_lines.tsx";
import { formatBytes, formatShare, formatValue, share } from "../../ui/format.ts";
import { tip } from "../../ui/tooltip.tsx";
import { heapMeasure } from "./heap_measure.ts";

/** The share of a row's blocks in each class, on a ground that deepens with it. */
function Shares({ view, row, classes }: { view: ViewProps; row: Lifetime; classes: number[] }) {
  const all = row.freed.reduce((sum, blocks) => sum + blocks, row.alive);
  const measure = heapMeasure(view, "allocations", all);
  const cell = (blocks: number, colour: string) => (
    <span
      class="number"
      style={{
        background: `color-mix(in srgb, var(${colour}) ${100 * share(blocks, all)}%, transparent)`,
      }}
      {...(blocks > 0 &&
        tip(() => `${formatValue(blocks, measure)} of ${formatValue(all, measure)} blocks`))}
    >
      {blocks > 0 ? formatShare(blocks, all).replace("100.0", "100") : <span class="muted">·</span>}
    </span>
  );
  return (
    <span class="memory-shares">
      {classes.map((at) => cell(row.freed[at], "--less"))}
      {cell(row.alive, "--code-own")}
    </span>
  );
}

function Table({ view, lifetimes, rank }: { view: ViewProps; lifetimes: Lifetimes; rank: Rank }) {
  const { all } = lifetimes;
  const count = heapMeasure(view, "allocations", all.allocations);
  const bytes = heapMeasure(view, "allocated", all.allocated);
  const classes = [...all.freed.keys()].slice(
    0,
    all.freed.findLastIndex((blocks) => blocks > 0) + 1,
  );
  const cells = (row: Lifetime) => (
    <>
      <span class="number">{formatValue(row.allocations, count)}</span>
      <span class="number">{formatValue(row.allocated, bytes)}</span>
      <span class="number muted">
        {row.allocations > 0 && formatBytes(row.allocated / row.allocations)}
      </span>
      <Shares view={view} row={row} classes={classes} />
    </>
  );
  return (
    <Card
      title="How long blocks live"
      detail="each line's blocks, by their age when they were freed"
    >
      <ol class="columns memory-lifetimes">
        <li class="row heading">
          <span class="number">Blocks</span>
          <span class="number">Bytes</span>
          <span class="number">Mean</span>
          <span class="memory-shares">
            {classes.map((at) => (
              <span class="number">{lifetimes.classes[at]}</span>
            ))}
            <span class="number">Alive</span>
          </span>
          <span>Line</span>
        </li>
        <li class="row">
          {cells(all)}
          <b>All lines</b>
        </li>
        {lifetimes.sites
          .toSorted((a, b) => b[rank] - a[rank])
          .map((site) => (
            <li class={rowClass(view, site.place)}>
              {cells(site)}
              <LineAndVia view={view} line={site.place} metric={rank} />
            </li>
          ))}
      </ol>
    </Card>
  );
}

type Rank = "allocations" | "allocated";

export function LifetimesPage({ view }: { view: ViewProps }) {
  const reply = useAnswer(view, (source, query) => source.lifetimes(query));
  const rank = view.query.metric === "allocated" ? "allocated" : "allocations";
  return (
    <>
      <div class="toolbar memory-options">
        <span class="spacer" />
        <Segmented<Rank>
          label="Order"
          choices={[
            ["allocations", "By blocks"],
            ["allocated", "By bytes"],
          ]}
          value={rank}
          onChange={(metric) => view.go({ query: { metric } })}
        />
      </div>
      <Answered reply={reply}>
        {(lifetimes, view) =>
          lifetimes.sites.length > 0 ? (
            <CardPage name="lifetimes" class="cards">
              <Table view={view} lifetimes={lifetimes} rank={rank} />
            </CardPage>
          ) : (
            <Empty title="No allocations" text="Nothing was allocated in what is chosen." />
          )
        }
      </Answered>
    </>
  );
}
