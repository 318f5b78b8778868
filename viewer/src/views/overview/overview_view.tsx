import "./overview.css";
import { Answered, useAnswer } from "../../app/use_answer.tsx";
import type { ViewProps } from "../../app/view_props.ts";
import { CardPage } from "../../ui/card.tsx";
import { Advice } from "./advice.tsx";
import { Faults, Warnings } from "./faults.tsx";
import { HeaviestStack } from "./heaviest_stack.tsx";
import { Hottest, OwnLines } from "./hottest.tsx";
import { Matches } from "./matches.tsx";
import { OtherMetrics } from "./other_metrics.tsx";
import { Processes, Run, Totals } from "./run.tsx";

export function OverviewView(view: ViewProps) {
  return (
    <Answered reply={useAnswer(view, (source, query) => source.overview(query))}>
      {(overview, view) => (
        <CardPage name="overview" class="overview">
          <div class="cards">
            {view.search !== "" && <Matches view={view} />}
            <Faults view={view} faults={overview.faults} />
            <Warnings warnings={overview.warnings} />
            <OwnLines view={view} overview={overview} />
            <Advice view={view} overview={overview} />
            <Hottest view={view} overview={overview} />
            <OtherMetrics view={view} overview={overview} />
            <HeaviestStack view={view} overview={overview} />
          </div>
          <div class="cards">
            <Totals view={view} overview={overview} />
            <Run view={view} />
            <Processes view={view} />
          </div>
        </CardPage>
      )}
    </Answered>
  );
}
