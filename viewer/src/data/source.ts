import type {
  About,
  Activity,
  Assembly,
  Comparison,
  Errors,
  Functions,
  Graph,
  HeapChart,
  Leaks,
  Lifetimes,
  Listing,
  Order,
  Overview,
  Query,
  Shape,
  SizeClass,
  Tree,
} from "./answers.ts";

/** The server has gone. */
export class LostServer extends Error {}

/** Another page has had the recording read again. Call `refresh`, and ask for everything anew. */
export class OldVersion extends Error {}

/**
 * Where the views get their figures: the server of `sonde view`, or an exported page's own data.
 * A promise fails with one of those two, or with an `Error` whose message is for the user.
 */
export interface Source {
  /** An exported page takes no other shape than `About.start.shape`. */
  readonly isExported: boolean;

  about(): Promise<About>;
  /** Has a growing recording read again. Other answers keep to one version until this is called. */
  refresh(): Promise<About>;
  activity(): Promise<Activity>;
  functions(shape: Shape): Promise<Functions>;

  overview(query: Query): Promise<Overview>;
  errors(query: Query): Promise<Errors>;
  tree(query: Query): Promise<Tree>;
  order(query: Query): Promise<Order>;
  graph(query: Query): Promise<Graph>;
  listing(query: Query, functionIndex: number): Promise<Listing>;
  assembly(query: Query, functionIndex: number): Promise<Assembly>;

  /** Of mapped pages if the metric is `mapped`, and otherwise of the heap. */
  heapChart(query: Query): Promise<HeapChart>;
  /** What was live at one of `HeapChart.moment`. */
  heapAt(query: Query, moment: number): Promise<Tree>;
  sizes(query: Query): Promise<SizeClass[]>;
  lifetimes(query: Query): Promise<Lifetimes>;
  leaks(query: Query): Promise<Leaks>;

  comparison(query: Query): Promise<Comparison>;
}
