// An exported page answers as the server does, and works from a file.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import {
  exportPage,
  markedLine,
  open,
  openAddress,
  profiles,
  report,
  scratchFile,
} from "./harness.js";
import { MARKUP } from "./harness_files.js";
import {
  askBoth,
  compareAnswers,
  exportedSource,
  randomFilter,
  seededPicker,
  servedSource,
} from "./offline_sources.js";

const NO_FILTER = { process: "", thread: "", from: "", to: "" };

async function bothSources(...words) {
  return { exported: exportedSource(...words), served: await servedSource(...words) };
}

/** Every metric of the whole run, and then under as many random filters as `rounds` says. */
async function compareSources(rounds, ...words) {
  const sources = await bothSources(...words);
  const about = await askBoth(sources, "about");
  await askBoth(sources, "activity");
  await askBoth(sources, "functions", about.start.shape);
  const pick = seededPicker(rounds);
  for (const { name: metric } of about.measures) {
    const query = { ...about.start, ...NO_FILTER, metric };
    assert.ok((await compareAnswers(sources, query, pick)) >= 3, metric);
  }
  let answered = 0;
  for (let round = 0; round < rounds; round++) {
    const { name: metric } = about.measures[round % about.measures.length];
    const query = { ...about.start, ...randomFilter(about, pick), metric };
    answered += (await compareAnswers(sources, query, pick)) > 0 ? 1 : 0;
  }
  assert.ok(answered >= rounds / 3, `only ${answered} filters kept anything`);
}

/** Stacks with times and a second event, in two processes. */
function perfScript() {
  const pick = seededPicker(3);
  const samples = Array.from({ length: 300 }, (_, i) => {
    const calls = Array.from({ length: pick([1, 2, 3, 5]) }, () => pick(["walk", "hash", "copy"]));
    const frames = [...calls, "main"].map((name) => `\t4011 ${name}+0x1 (/opt/app)\n`).join("");
    const task = pick(["app 7/7", "pool 7/8", "a,b 7/9", "helper 12/12"]);
    return `${task} ${(5 + i / 100).toFixed(6)}: ${pick([100, 250])} ${pick(["cycles", "calls"])}:\n${frames}\n`;
  });
  return scratchFile("script.txt", samples.join(""));
}

test("a recording's answers are the server's under any filter", () =>
  compareSources(60, profiles.recording()));

test("so are those of waiting and of mapped pages", () =>
  compareSources(12, profiles.fullRecording()));

test("so are those of a run with missing parts", () => compareSources(4, ...profiles.outerParts()));

test("so are those under filters on stacks, with suppressions", async () => {
  const suppressions = scratchFile("known.supp", "leak:lose_list\n");
  const recording = profiles.recording();
  await compareSources(12, recording, "--prune", "*split_words*", "--fold-recursion");
  await compareSources(12, recording, "--own-code", "--by-thread", "--suppressions", suppressions);
});

test("so are those of other tools' stacks, arcs and snapshots", async () => {
  await compareSources(20, perfScript());
  await compareSources(4, scratchFile("fractions.folded", "a;b 0.1\na;b;c 0.2\na;c 0.7\na 0.3\n"));
  await compareSources(6, profiles.callgrind());
  await compareSources(20, profiles.massif());
});

test("a filtered page has the figures of report --json", async () => {
  const source = exportedSource(profiles.recording());
  const { start, measures } = await source.about();
  const { name } = await source.functions(start.shape);
  const filter = { thread: "indexer,viewed", from: "request#2", to: "end" };
  const flags = Object.entries(filter).flatMap(([option, text]) => [`--${option}`, text]);
  for (const { name: metric } of measures) {
    const wanted = report(profiles.recording(), "--metric", metric, ...flags);
    const { measure, nodes } = await source.graph({ ...start, ...filter, metric });
    assert.equal(measure.total, wanted.total, metric);
    assert.deepEqual(
      Array.from(
        nodes.function,
        (id, i) => `${name[id]} ${nodes.self[i]} ${nodes.total[i]}`,
      ).sort(),
      wanted.functions.map((row) => `${row.name} ${row.self} ${row.total}`).sort(),
    );
  }
});

test("it holds source and instructions, unless they are left out", async () => {
  const sources = await bothSources(profiles.recording());
  const { start } = await sources.served.about();
  const id = (await sources.served.functions(start.shape)).shortName.indexOf("app::checksum");
  const query = { ...start, thread: "parser" };
  const listing = await sources.exported.listing(query, id);
  assert.deepEqual(listing, await sources.served.listing(query, id));
  const hot = listing.files[0].lines.find(({ line }) => line === markedLine("checksum"));
  assert.match(hot.text, /seed = mix/);
  assert.deepEqual(
    await sources.exported.assembly(query, id),
    await sources.served.assembly(query, id),
  );

  const bare = exportedSource(profiles.recording(), "--no-source");
  const [file] = (await bare.listing(query, id)).files;
  assert.match(file.note, /exported without source/);
  assert.deepEqual(
    file.lines.find(({ line }) => line === hot.line),
    { ...hot, text: null },
  );
  assert.match((await bare.assembly(query, id)).note, /exported without instructions/);
});

test("it says what it cannot give under a filter", async () => {
  const words = [
    profiles.recording(),
    "--baseline",
    profiles.fullRecording(),
    "--thread",
    "indexer",
  ];
  const { exported, served } = await bothSources(...words);
  const { start } = await exported.about();
  for (const query of [start, { ...start, thread: "", metric: "peak" }]) {
    for (const topic of ["overview", "leaks", "comparison"]) {
      assert.deepEqual(await exported[topic](query), await served[topic](query), topic);
    }
  }
  const other = { ...start, thread: "parser" };
  assert.equal((await exported.overview(other)).isAdviceUnfiltered, true);
  assert.match((await exported.leaks(other)).notes.join(), /cannot say what holds/);
  await assert.rejects(exported.comparison(other), /compares whole runs.*sonde view/);
  await assert.rejects(
    exported.tree({ ...start, shape: { ...start.shape, ownCode: true } }),
    /sonde view/,
  );
  await assert.rejects(
    exported.tree({ ...start, thread: "nobody" }),
    /no thread matches 'nobody'.*indexer/,
  );
  await assert.rejects(
    exported.tree({ ...start, from: "soon" }),
    /The marks are: request, indexed/,
  );
  await assert.rejects(
    exported.tree({ ...start, metric: "wall" }),
    /no metric 'wall'. It has: cpu/,
  );
});

test("a stack of 100,000 frames is added up", async () => {
  const frames = Array.from({ length: 100_000 }, (_, i) => `f${i % 7}`);
  const source = exportedSource(scratchFile("deep.folded", `${frames.join(";")} 5\nf0;other 2\n`));
  const { start, processes } = await source.about();
  const query = { ...start, process: `${processes[0].pid}` };
  assert.equal((await source.overview(query)).heaviestStack.length, 100_000);
  assert.deepEqual([...(await source.graph(query)).nodes.total], [7, 5, 5, 5, 5, 5, 5, 2]);
});

test("names stay text in a page that is opened from a file", async (t) => {
  const page = await open(t, "exported", profiles.folded(), { hash: "#view=functions" });
  await page.getByText(MARKUP.slice(0, 17)).first().waitFor();
  assert.equal(await page.locator("img").count(), 0);
  assert.doesNotMatch(await page.title(), /injected/);
});

test("a damaged page says so", async (t) => {
  const html = readFileSync(new URL(exportPage(profiles.folded())), "utf8");
  const path = scratchFile("damaged.html", html.replace(/(id="part:about">.{40}).{8}/, "$1"));
  const page = await openAddress(t, pathToFileURL(path).href);
  assert.match(await page.getByText("is damaged").textContent(), /'about' cannot be read/);
});
