import type { ComponentType } from "preact";
import { ComparisonView } from "../views/comparison/comparison_view.tsx";
import { DetailsView } from "../views/details/details_view.tsx";
import { ErrorsView } from "../views/errors/errors_view.tsx";
import { FlameView } from "../views/flame/flame_view.tsx";
import { FunctionsView } from "../views/functions/functions_view.tsx";
import { GraphView } from "../views/graph/graph_view.tsx";
import { MemoryView } from "../views/memory/memory_view.tsx";
import { OverviewView } from "../views/overview/overview_view.tsx";
import { TreeView } from "../views/tree/tree_view.tsx";
import type { ViewId } from "./state.ts";
import type { ViewProps } from "./view_props.ts";

export const views: Record<ViewId, { title: string; component: ComponentType<ViewProps> }> = {
  errors: { title: "Errors", component: ErrorsView },
  overview: { title: "Overview", component: OverviewView },
  flame: { title: "Flame graph", component: FlameView },
  tree: { title: "Call tree", component: TreeView },
  functions: { title: "Functions", component: FunctionsView },
  details: { title: "Details", component: DetailsView },
  graph: { title: "Call graph", component: GraphView },
  memory: { title: "Memory", component: MemoryView },
  comparison: { title: "Comparison", component: ComparisonView },
};
