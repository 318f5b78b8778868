// The answers of an exported page, from the parts that src/server/offline.cpp puts in it.
import type {
  About,
  Activity,
  Errors,
  Functions,
  Leaks,
  Overview,
  Query,
  Shape,
} from "../data/answers.ts";
import type { Source } from "../data/source.ts";
import { leaks, lifetimes, sizes } from "./blocks.ts";
import { graph, order } from "./calls.ts";
import { type Run, readHeap, readLifetimes, readSamples } from "./costs.ts";
import { type CountsPart, countedInstructions, countedLines, type JumpsPart } from "./counts.ts";
import { filteredErrors } from "./errors.ts";
import { keepsAll } from "./filter.ts";
import { heapChart, liveAt } from "./heap_chart.ts";
import {
  assembly,
  countedAssembly,
  type InstructionsPart,
  linesFromArcs,
  linesFromStacks,
  listing,
  NOT_A_FUNCTION,
  readSource,
} from "./listings.ts";
import { overview } from "./overview.ts";
import { hasPart, type Packed, readPart } from "./parts.ts";
import { Paths } from "./paths.ts";
import { Selection } from "./selection.ts";
import { Stacks, type StacksPart } from "./stacks.ts";

function once<Value>(make: () => Promise<Value>): () => Promise<Value> {
  let value: Promise<Value> | undefined;
  return () => (value ??= make());
}

function part<Part, Value = Part>(name: string, read?: (part: Part) => Value) {
  return once(() => readPart<Part>(name).then(read));
}

const about = part<About>("about");
const functions = part<Functions>("functions");
const run = part<Run>("run");
const errors = part<Errors>("errors");
const sourceTexts = part("source", readSource);
const instructions = part<InstructionsPart>("instructions");

function filterKey({ process, thread, from, to }: Query): string {
  return JSON.stringify([process, thread, from, to]);
}

async function checkShape(shape: Shape): Promise<void> {
  const { start } = await about();
  const names = Object.keys(start.shape) as (keyof Shape)[];
  if (names.every((name) => JSON.stringify(shape[name]) === JSON.stringify(start.shape[name])))
    return;
  throw new Error(
    "an exported page keeps the filters on stacks that it was made with. To change them, open " +
      "the profile with `sonde view`, or export it again.",
  );
}

/** The costs under one shape. Several views ask about the same filter, so the last is kept. */
function openCosts(prefix: string) {
  const stacks = part(`${prefix}stacks`, (data: StacksPart) => new Stacks(data));
  const samples = part(`${prefix}samples`, readSamples);
  const heap = part(`${prefix}heap`, readHeap);
  let last: { key: string; selection: Selection } | undefined;
  return {
    paths: once(async () => new Paths(await stacks(), (await functions()).name)),
    lifetimes: once(async () => readLifetimes(await readPart(`${prefix}lifetimes`), await heap())),
    async select(query: Query): Promise<Selection> {
      await checkShape(query.shape);
      const data = {
        about: await about(),
        run: await run(),
        stacks: await stacks(),
        samples,
        heap,
      };
      const key = filterKey(query);
      if (last?.key !== key) last = { key, selection: new Selection(data, query) };
      return last.selection;
    },
  };
}

/** The name of the part that holds an answer as it is, if there is one. */
async function readyPart(topic: string, query: Query): Promise<string | null> {
  await checkShape(query.shape);
  const isStart = filterKey(query) === filterKey((await about()).start);
  const filter = keepsAll(query) ? "whole" : isStart ? "start" : "other";
  const { metrics } = await run();
  const metric = metrics.findIndex(({ measure }) => !query.metric || measure.name === query.metric);
  return [`${topic}-${filter}-${metric}`, `${topic}-${filter}`].find(hasPart) ?? null;
}

async function readyOr<Answer>(topic: string, query: Query, addUp: () => Promise<Answer>) {
  const name = await readyPart(topic, query);
  return name ? readPart<Answer>(name) : addUp();
}

/** Null for other sources than a counted recording. */
async function readCounts(query: Query) {
  if (!(await about()).isCounted) return null;
  const [counts, jumps] = [await readyPart("counts", query), await readyPart("jumps", query)];
  if (!counts || !jumps) {
    throw new Error(
      "an exported page has counts by line and instruction for the whole run, or the part that " +
        "it was made with. Clear the filters on threads and time, or use `sonde view`.",
    );
  }
  const parts = [await readPart<CountsPart>(counts), await readPart<JumpsPart>(jumps)] as const;
  return { parts, caveat: parts[0].caveat ? { caveat: parts[0].caveat } : {} };
}

async function checkFunction(index: number): Promise<Functions> {
  const all = await functions();
  if (index in all.name) return all;
  throw new Error(`'function' must be the index of one of the ${all.name.length} functions`);
}

/** The source of an exported page, or null if the page holds no data. */
export function offlineSource(): Source | null {
  if (!hasPart("about")) return null;
  const shaped = openCosts("");
  const unfolded = hasPart("unfolded-stacks") ? openCosts("unfolded-") : shaped;
  const { select, paths } = shaped;
  const functionCount = async () => (await functions()).name.length;

  return {
    isExported: true,
    about,
    refresh: about,
    activity: part<Activity>("activity"),
    functions: (shape) => checkShape(shape).then(functions),

    overview: (query) =>
      readyOr("overview", query, async () => {
        const whole = await readPart<Overview>("overview-whole-0");
        return overview(
          await select(query),
          await paths(),
          await functionCount(),
          whole,
          query.metric,
        );
      }),
    errors: async (query) => filteredErrors(await errors(), (await select(query)).filter),
    tree: async (query) => (await paths()).tree(await (await select(query)).costs(query.metric)),
    order: async (query) => order(await select(query), await paths(), query.metric),
    graph: (query) =>
      readyOr("graph", query, async () =>
        graph(await select(query), await paths(), await functionCount(), query.metric),
      ),

    async listing(query, index) {
      const names = await checkFunction(index);
      const selection = await unfolded.select(query);
      const costs = await selection.costs(query.metric);
      if (query.shape.group === "file" || query.shape.group === "module") {
        return { measure: costs.measure, files: [{ file: 0, note: NOT_A_FUNCTION, lines: [] }] };
      }
      const texts = hasPart("source") ? await sourceTexts() : null;
      const counted = await readCounts(query);
      if (counted) {
        const lines = countedLines(...counted.parts, index);
        return { ...listing(names, texts, costs, index, lines, true), ...counted.caveat };
      }
      const exact = await readyPart("lines", query);
      const lines = exact
        ? linesFromArcs(await readPart<Record<string, Packed>>(exact), index)
        : linesFromStacks(selection.data.stacks, costs, index);
      return listing(names, texts, costs, index, lines, false);
    },
    async assembly(query, index) {
      const { name } = await checkFunction(index);
      const selection = await unfolded.select(query);
      const costs = await selection.costs(query.metric);
      if (query.shape.group !== "function")
        return { measure: costs.measure, note: NOT_A_FUNCTION, parts: [] };
      const code = hasPart("instructions") ? await instructions() : null;
      const counted = await readCounts(query);
      if (counted) {
        const counts = countedInstructions(...counted.parts);
        return { ...countedAssembly(code, counts, costs, index), ...counted.caveat };
      }
      return assembly(selection.data.stacks, name.length, code, costs, index);
    },

    heapChart: async (query) => heapChart(await select(query), query.metric),
    heapAt: async (query, moment) =>
      (await paths()).tree(await liveAt(await select(query), query.metric, moment)),
    sizes: async (query) => sizes(await select(query)),
    lifetimes: async (query) => lifetimes(await select(query), shaped.lifetimes, query.metric),
    leaks: (query) => readyOr<Leaks>("leaks", query, async () => leaks(await select(query))),

    comparison: (query) =>
      readyOr("comparison", query, async () => {
        if ((await about()).baseline.length === 0) {
          throw new Error("there is nothing to compare with: give --baseline FILE");
        }
        await (await select(query)).metric(query.metric);
        throw new Error(
          "an exported page compares whole runs, or the part that it was made with. Clear the " +
            "filters on threads and time, or use `sonde view --baseline`.",
        );
      }),
  };
}
