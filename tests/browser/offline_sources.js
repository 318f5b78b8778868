// The viewer's two sources outside a browser, and a comparison of their answers.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { buildSync } from "esbuild";
import { exportPage, ROOT, serve } from "./harness.js";

const contents = `export { offlineSource } from "./viewer/src/offline/source.ts";
  export { servedSource } from "./viewer/src/data/served.ts";`;
const [{ text: script }] = buildSync({
  stdin: { contents, resolveDir: ROOT },
  bundle: true,
  write: false,
  globalName: "sources",
}).outputFiles;
const load = new Function("document", "fetch", `${script}; return sources;`);

/** The source of the page that these files and options export. */
export function exportedSource(...words) {
  const html = readFileSync(new URL(exportPage(...words)), "utf8");
  const parts = [...html.matchAll(/<script [^>]*id="([^"]*)">([^<]*)/g)];
  const elements = new Map(parts.map(([, id, textContent]) => [id, { textContent }]));
  return load({ getElementById: (id) => elements.get(id) ?? null }).offlineSource();
}

export async function servedSource(...words) {
  const address = await serve(...words);
  return load(null, (route, options) => fetch(new URL(route, address), options)).servedSource();
}

const indices = (column) => [...column.keys()];

/** Each takes out of an answer what the two sources need not agree on. */
const ESSENCES = {
  // Judging needs the analyses, so under a filter a page keeps that of the whole run.
  overview: ({ warnings, advice, isAdviceUnfiltered, ...rest }) => rest,
  // A page has the source of every error, and the notes of the whole run.
  errors: ({ errors, descriptors }) => ({ errors, descriptors }),
  graph: ({ nodes, ...rest }) => ({
    ...rest,
    nodes: indices(nodes.function)
      .map((i) => [nodes.function[i], nodes.self[i], nodes.total[i], nodes.calls[i]])
      .sort((a, b) => a[0] - b[0]),
  }),
  // Stacks of equal cost can come in any order.
  leaks: ({ kinds }) =>
    kinds.map((kind) => ({
      ...kind,
      sites: kind.sites.map(({ notes, stacks, ...site }) => ({
        ...site,
        stacks: stacks.map((each, i) =>
          i === 2 || stacks.filter(({ value }) => value === each.value).length > 1
            ? each.value
            : each,
        ),
      })),
    })),
  // Where a function ends, and whether its text is there, depends on the code that has been read.
  listing: ({ measure, files }) => ({
    measure,
    lines: files
      .flatMap(({ file, lines }) =>
        lines.map(({ line, self, total, jumps }) => [file, line, self, total, jumps]),
      )
      .filter(([, , , total]) => total !== 0)
      .sort((a, b) => a[0] - b[0] || a[1] - b[1]),
  }),
  // So do the instructions that have no cost.
  assembly: ({ measure, parts }) => ({
    measure,
    instructions: parts.flatMap((part) =>
      part.instructions
        .filter(({ total }) => total !== 0)
        .map((instruction) => ({ ...instruction, isTarget: null, host: part.function })),
    ),
  }),
};

/** Asks both, and returns the server's answer, or null if both refused. */
export async function askBoth({ served, exported }, topic, ...question) {
  const label = `${topic} ${JSON.stringify(question)}`;
  const [wanted, got] = await Promise.allSettled(
    [served, exported].map((source) => source[topic](...question)),
  );
  const causes = `${label}\nserver: ${wanted.reason}\npage: ${got.reason?.stack}`;
  assert.equal(got.status, wanted.status, causes);
  if (wanted.status === "rejected") {
    assert.equal(got.reason.name, "Error", causes);
    return null;
  }
  // A page holds the instructions of only some functions, and must then say so.
  if (topic === "assembly" && got.value.note.includes("only the hottest")) return wanted.value;
  const essence = ESSENCES[topic] ?? ((answer) => answer);
  const difference = findDifference(essence(got.value), essence(wanted.value));
  assert.equal(difference, null, `${label}: at ${difference}`);
  return wanted.value;
}

// The assertions' own account of two large answers is too long to read.
function findDifference(got, wanted) {
  if (!(got instanceof Object && wanted instanceof Object)) {
    return got === wanted ? null : `: ${JSON.stringify(got)} and not ${JSON.stringify(wanted)}`;
  }
  if (got.constructor !== wanted.constructor) return `: a ${got.constructor.name}`;
  const keys = ArrayBuffer.isView(got)
    ? (got.length > wanted.length ? got : wanted).keys()
    : new Set([...Object.keys(got), ...Object.keys(wanted)]);
  for (const key of keys) {
    const difference = findDifference(got[key], wanted[key]);
    if (difference !== null) return `.${key}${difference}`;
  }
  return null;
}

/** Compares every answer to a query. `pick` chooses one of a list. Returns how many there were. */
export async function compareAnswers(sources, query, pick) {
  let count = 0;
  const ask = async (topic, ...more) => {
    const answer = await askBoth(sources, topic, query, ...more);
    count += answer ? 1 : 0;
    return answer;
  };
  for (const topic of ["overview", "tree", "order", "sizes", "lifetimes", "leaks"])
    await ask(topic);
  const chart = await ask("heapChart");
  if (chart) await ask("heapAt", pick(chart.moment));
  const { function: ids = [], self } = (await ask("graph"))?.nodes ?? {};
  if (ids.length === 0) return count;
  for (const id of [ids[self.indexOf(self.reduce((a, b) => Math.max(a, b)))], pick(ids)]) {
    await ask("listing", id);
    await ask("assembly", id);
  }
  return count;
}

/** Returns a function that picks one of a list, the same way in every run. */
export function seededPicker(seed) {
  let state = seed;
  return (list) => {
    state = (state * 48271) % 2147483647; // Park and Miller's generator.
    return list[state % list.length];
  };
}

/** Filters of every kind that people type, of which a few select nothing. */
export function randomFilter(about, pick) {
  const unit = { ns: "ns", instructions: "i", bytes: "B", none: "" }[about.clock];
  const tenths = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10];
  const [first, second] = [pick(tenths), pick(tenths)].sort((a, b) => a - b);
  const time = (tenth) =>
    `${Math.round(about.begin + ((about.end - about.begin) * tenth) / 10)}${unit}`;
  const mark = () => (about.marks.length > 0 ? pick(about.marks)[pick(["word", "name"])] : "");
  const [thread, process] = [pick(about.threads), pick(about.processes)];
  const isTimed = about.clock !== "none" || pick(tenths) === 0;
  return {
    process: pick(["", "", "", `${process.pid}`, process.name]),
    thread: pick([
      "",
      "",
      "",
      `${thread.tid}`,
      `${thread.tid},${pick(about.threads).tid}`,
      `${thread.name.slice(0, 3)}*`,
    ]),
    from: isTimed ? pick(["", "start", time(first), time(first), mark()]) : "",
    to: isTimed ? pick(["", "end", time(second + 1), time(second + 1), mark()]) : "",
  };
}
