// What a source answers. Costs are in the measure's unit, with its decimals applied. Times are in
// the unit of `About.clock`, from the start of the run.

export interface Measure {
  name: string;
  /** "ns", "bytes", "count", or an imported file's own. */
  unit: string;
  /** For people, such as "CPU time". */
  label: string;
  total: number;
  /** It was scaled up from a sample of the allocations. */
  isEstimate: boolean;
}

export interface Warning {
  id: string;
  text: string;
  remedy: string;
}

export interface Process {
  pid: number;
  name: string;
  command: string[];
  start: number;
  end: number;
}

export interface Thread {
  /** Into `About.processes`. */
  process: number;
  tid: number;
  name: string;
}

/** The opened profile, whatever the filters. */
export interface About {
  /** It rises whenever a growing recording has been read again. */
  version: number;
  isGrowing: boolean;
  files: string[];
  /** The older side's files, if there is one to compare with. */
  baseline: string[];
  /** The command line's options that change figures but are no part of a `Query`. */
  options: string[];
  command: string[];
  /** How the run ended or which tool's file this is, the host, the sampler and so on. */
  facts: { label: string; text: string }[];
  /** "sonde", or the imported format's name. */
  format: string;
  clock: "ns" | "instructions" | "bytes" | "none";
  begin: number;
  end: number;
  /** False where the source has only arcs, so that its trees are estimates. */
  hasStacks: boolean;
  /** It was made by `sonde count`. Its stacks then have no inlined functions. */
  isCounted: boolean;
  /** It was made by `sonde check`. */
  isChecked: boolean;
  processes: Process[];
  threads: Thread[];
  /** `word` is how `from` and `to` name the mark, such as "load#2". */
  marks: { time: number; name: string; word: string }[];
  /** The default first. */
  measures: Measure[];
  /** For each view that has no data, a sentence that says what would record it. */
  lacks: Partial<Record<"order" | "heap" | "sizes" | "lifetimes" | "leaks", string>>;
  /** The options that the command was given, which the page starts from. */
  start: Query;
}

/** The run in equal slices of time, from `About.begin` to `About.end`. */
export interface Activity {
  slices: number;
  /** The sampled metric that `threads` holds, if there is one. */
  measure: Measure | null;
  /** By `About.threads`, for those with any cost: the slices that have some, and how much. */
  threads: { thread: number; slices: Uint32Array; values: Float64Array }[];
  /** By `About.processes`: the most bytes in each slice. Either can be empty. */
  memory: { process: number; heap: Float64Array; resident: Float64Array }[];
}

/** The command line's filters on stacks. */
export interface Shape {
  module: string[];
  focus: string[];
  prune: string[];
  hide: string[];
  ownCode: boolean;
  foldRecursion: boolean;
  byThread: boolean;
  group: "function" | "line" | "file" | "module";
}

/** In the command line's words. Empty text keeps everything, or means the default. */
export interface Query {
  metric: string;
  /** Ids or names with wildcards, separated by commas. */
  process: string;
  thread: string;
  /** A time such as "1.5s", or a mark. */
  from: string;
  to: string;
  shape: Shape;
}

/** Every function under one shape. All other answers refer to functions by their index here. */
export interface Functions {
  name: string[];
  shortName: string[];
  /** Into `modules` and `files`. File 0 is unknown. */
  module: Uint32Array;
  file: Uint32Array;
  line: Uint32Array;
  /** 1 for the user's own code, 2 for the kernel, 3 for the runtime's start-up, otherwise 0. */
  origin: Uint8Array;
  modules: string[];
  files: string[];
}

/** A line of source. Line 0 is unknown. */
export interface Place {
  function: number;
  file: number;
  line: number;
}

export interface PlaceCost extends Place {
  value: number;
  /** The library function through which most of the value came. */
  via: number | null;
  viaValue: number;
}

export interface Finding {
  id: string;
  title: string;
  evidence: string;
  remedy: string;
  measure: Measure;
  cost: number;
  isEstimate: boolean;
  places: PlaceCost[];
}

/** A fault of the program, such as a crash or an invalid write. Stacks are innermost first. */
export interface Fault {
  kind: string;
  text: string;
  count: number;
  stack: Place[];
  related: { text: string; stack: Place[] }[];
}

/** What `sonde check` found, but for leaks. */
export interface Errors {
  /** What was not checked, what was suppressed and so on. */
  notes: string[];
  /** In the order in which they first happened. Each process that made one has an occasion. */
  errors: (Fault & { occasions: { thread: number; time: number; count: number }[] })[];
  descriptors: { process: number; time: number; number: number; name: string; stack: Place[] }[];
  /** Around the user's lines in those stacks, and around those that allocated lost blocks. */
  sources: { file: number; note: string; lines: { line: number; text: string }[] }[];
}

export interface Overview {
  measure: Measure;
  /** Every metric's total under the filters. */
  measures: Measure[];
  warnings: Warning[];
  advice: Finding[];
  /** The warnings and advice are of the whole run, since the page cannot judge a part. */
  isAdviceUnfiltered: boolean;
  faults: Fault[];
  /** By self cost. `origin` is the user's line behind a library's function. */
  hottest: { self: number; total: number; line: Place; origin: PlaceCost | null }[];
  /**
   * The user's lines, each with the library code that it calls. Where a stack has none of theirs,
   * the nearest named function outside the C runtime stands in.
   */
  ownLines: PlaceCost[];
  /** False where the source does not tell what each line's calls cost. */
  linesHaveCalls: boolean;
  /** Outermost first. */
  heaviestStack: (Place & { total: number })[];
}

/** Stacks merged by function from the top down, in preorder. Node 0 stands for the total. */
export interface Tree {
  measure: Measure;
  function: Uint32Array;
  parent: Uint32Array;
  self: Float64Array;
  total: Float64Array;
}

/** Samples by thread and then time, with neighbours of one path and thread joined. */
export interface Order {
  tree: Tree;
  node: Uint32Array;
  /** Into `About.threads`. */
  thread: Uint32Array;
  time: Float64Array;
  value: Float64Array;
}

/** Each function that has a cost, and each pair that calls. Recursion counts once in a total. */
export interface Graph {
  measure: Measure;
  /** Totals and arcs were shared out by call count. */
  sharesByCalls: boolean;
  /** `calls` is empty where the source counts none. */
  nodes: {
    function: Uint32Array;
    self: Float64Array;
    total: Float64Array;
    calls: Float64Array;
    /** With the metric `elapsed`, of the calls that returned. -1 where none did. */
    callTimes?: Record<"shortest" | "mean" | "longest", Float64Array>;
  };
  arcs: { caller: Uint32Array; callee: Uint32Array; value: Float64Array; calls: Float64Array };
}

/** Conditional jumps, which a counted recording has. */
export interface Jumps {
  executed: number;
  taken: number;
}

export interface LineRow {
  line: number;
  /** Null where the source is missing. */
  text: string | null;
  self: number;
  total: number;
  jumps?: Jumps;
}

/** One function's source. A file's lines are in order, and can have gaps. */
export interface Listing {
  measure: Measure;
  /** A sentence on costs that are not exact. */
  caveat?: string;
  /** `note` says why text is missing or may not be what ran. */
  files: { file: number; note: string; lines: LineRow[] }[];
}

export interface Instruction {
  /** In hexadecimal. */
  address: string;
  text: string;
  /** The name of what it jumps to or calls, or empty. */
  target: string;
  isTarget: boolean;
  /** The innermost line that it was compiled from, and its text. */
  source: { function: string; file: string; line: number; text: string | null };
  /** The line of the function that was asked for, into which `source` may be inlined. */
  outer: { file: string; line: number };
  self: number;
  total: number;
  jumps?: Jumps;
}

/** A function's instructions, or those of its inlined copies in each function that has one. */
export interface Assembly {
  measure: Measure;
  caveat?: string;
  /** Why instructions are missing, or empty. */
  note: string;
  parts: { function: number; instructions: Instruction[] }[];
}

/** One process's live bytes at some moments, among them the peak and both ends. */
export interface HeapChart {
  /** `peak` or `mapped`. */
  measure: Measure;
  process: number;
  time: Float64Array;
  total: Float64Array;
  /** What `Source.heapAt` takes for each moment. */
  moment: Uint32Array;
  /** Whether the source knows the sites at each moment. Massif knows them only at some. */
  isDetailed: Uint8Array;
  /** An index into the moments. */
  peak: number;
  /** The lines that ever hold the most, largest first. The rest of `total` is all the others. */
  sites: { place: Place; bytes: Float64Array }[];
}

export interface SizeClass {
  smallest: number;
  largest: number;
  allocations: number;
  allocated: number;
  atPeak: number;
  /** The top lines, by allocations. */
  sites: PlaceCost[];
}

export interface Lifetime {
  allocations: number;
  allocated: number;
  /** Blocks, by `Lifetimes.classes`. */
  freed: number[];
  /** Blocks that were live at the end. */
  alive: number;
}

export interface Lifetimes {
  classes: string[];
  all: Lifetime;
  sites: (Lifetime & { place: PlaceCost })[];
}

export interface LeakSite {
  place: PlaceCost;
  /** Null where only bytes are known. */
  blocks: number | null;
  /** Sentences on what it holds, and what keeps it alive. */
  notes: string[];
  /** The costliest few, each from `place` up to `main`, or to 60 callers. */
  stacks: { value: number; stack: Place[] }[];
}

export interface Leaks {
  /** Why a process was not scanned, what was suppressed and so on. */
  notes: string[];
  /** Those of `definite`, `indirect`, `possible`, `reachable` and `unfreed` that are known. */
  kinds: { measure: Measure; sites: LeakSite[]; others: { count: number; value: number } }[];
}

export interface Changes {
  before: Float64Array;
  after: Float64Array;
  /** Chance explains a change of up to this size. 0 where costs are exact. */
  noise: Float64Array;
}

/** The baseline against the opened profile. Its functions are its own, from both sides. */
export interface Comparison {
  measure: Measure;
  warnings: Warning[];
  total: { before: number; after: number; noise: number };
  functions: Functions;
  /** The largest change first. */
  rows: { function: Uint32Array; self: Changes; total: Changes };
  /** As a `Tree` is. */
  tree: { function: Uint32Array; parent: Uint32Array; self: Changes; total: Changes };
}
