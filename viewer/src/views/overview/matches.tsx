import { useMemo } from "preact/hooks";
import { matchFunctions } from "../../app/search.ts";
import { useAnswer } from "../../app/use_answer.tsx";
import type { ViewProps } from "../../app/view_props.ts";
import { Card } from "../../ui/card.tsx";
import { CostCells } from "../../ui/cost_lines.tsx";
import { formatPlural, placeOf } from "../../ui/format.ts";
import { PlaceLink } from "../../ui/function_name.tsx";
import { Link } from "../../ui/link.tsx";

const mostRows = 8;

/** The costliest functions that the search finds, since the other cards name only a few. */
export function Matches(props: { view: ViewProps }) {
  const { value: graph, view } = useAnswer(props.view, (source, query) => source.graph(query));
  const { functions, search } = view;
  const rows = useMemo(() => {
    if (!graph) return [];
    const matches = matchFunctions(functions, search);
    const { function: index, total } = graph.nodes;
    return [...index.keys()]
      .filter((row) => matches?.[index[row]])
      .sort((a, b) => total[b] - total[a]);
  }, [graph, functions, search]);
  if (!graph) return null;
  return (
    <Card
      title="Search"
      detail={`${formatPlural(rows.length, "function")}, by total cost`}
      link={
        <Link view={view} move={{ view: "functions" }}>
          All matches
        </Link>
      }
    >
      <ol class="columns cost-lines">
        {rows.slice(0, mostRows).map((row) => (
          <li class="row">
            <CostCells value={graph.nodes.total[row]} measure={graph.measure} />
            <PlaceLink view={view} place={placeOf(functions, graph.nodes.function[row])} />
          </li>
        ))}
      </ol>
    </Card>
  );
}
