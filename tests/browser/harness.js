// What the browser tests share: one browser, one set of profiles, and their servers and exports.
// The environment variable SONDE names the program under test.
//
// Each NAME.test.js runs alone (`node tests/browser/NAME.test.js`). `node tests/browser/all.js` runs
// them all in one process, which is what lets them share.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { CALLGRIND, FOLDED, MASSIF, NEWER_FOLDED } from "./harness_files.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const SONDE = resolve(process.env.SONDE ?? join(ROOT, "build/bin/sonde"));
export const MODES = ["served", "exported"];
/** Milliseconds. Only a hang should reach it, however loaded the machine is. */
export const TIMEOUT = 1000 * Number(process.env.SONDE_TEST_TIMEOUT ?? 60);

const PROGRAM = join(ROOT, "tests/programs/viewed.cpp");
const folder = mkdtempSync(join(tmpdir(), "sonde-browser-"));
const settings = { cwd: folder, env: { ...process.env, DEBUGINFOD_URLS: "" } };
const made = new Map();
const servers = [];

function once(key, make) {
  const text = JSON.stringify(key);
  if (!made.has(text)) made.set(text, make());
  return made.get(text);
}

/** Runs Sonde in the scratch folder, and returns what it printed. A failure throws. */
export function sonde(...words) {
  const result = spawnSync(SONDE, words, { ...settings, encoding: "utf8", maxBuffer: 2 ** 30 });
  assert.equal(result.status, 0, `sonde ${words.join(" ")}: ${result.error ?? result.stderr}`);
  return result.stdout;
}

/** What `sonde report --json` prints for a file and options. */
export function report(...words) {
  return once(["report", words], () => JSON.parse(sonde("report", "--json", ...words)));
}

/** Writes a file in the scratch folder, and returns its path. */
export function scratchFile(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

/** The number of the line of tests/programs/viewed.cpp that ends in `// <- MARK`. */
export function markedLine(mark) {
  const lines = readFileSync(PROGRAM, "utf8").split("\n");
  return 1 + lines.findIndex((line) => line.endsWith(`// <- ${mark}`));
}

function record(name, ...flags) {
  const build = ["-O1", "-g", "-pthread", `-I${join(ROOT, "include")}`, PROGRAM, "-o", "viewed"];
  once("program", () => execFileSync("g++", build, settings));
  sonde("record", "-q", "-o", name, ...flags, "--", "./viewed");
  return join(folder, name);
}

/** The first and the last part of a run, without those between. */
function recordOuterParts() {
  record("part.sonde", "--heap", "--rotate", "0.1s");
  const parts = readdirSync(folder).filter((name) => name.startsWith("part."));
  return [parts.sort()[0], parts.at(-1)].map((name) => join(folder, name));
}

function count(name, ...flags) {
  const source = join(ROOT, "tests/programs/counted-views.c");
  const build = ["-O1", "-g", "-pthread", `-I${join(ROOT, "include")}`, source, "-o", "counted"];
  once("counted program", () => execFileSync("gcc", build, settings));
  sonde("count", "-q", "-o", name, ...flags, "--", "./counted");
  return join(folder, name);
}

function check(name) {
  const source = join(ROOT, "tests/programs/checked-views.c");
  execFileSync("gcc", ["-g", "-w", "-pthread", source, "-o", "checked"], settings);
  const flags = ["--undef-value-errors=no", "--track-fds=yes", "--error-exitcode=0"];
  sonde("check", "-q", "-o", name, ...flags, "--", "./checked");
  return join(folder, name);
}

const shared = (name, make) => () => once(name, () => make(name));

/** Each returns a file's path, and makes the file when it is first asked for. */
export const profiles = {
  /** tests/programs/viewed.cpp with CPU and heap: threads, processes, marks and leaks. */
  recording: shared("viewed.sonde", (name) => record(name)),
  /** Another run of it, which also has `wall`, `blocked` and `mapped`. */
  fullRecording: shared("full.sonde", (name) => record(name, "--cpu", "--wall", "--pages")),
  /** Two paths, which make a run with a gap. */
  outerParts: shared("parts", recordOuterParts),
  /** tests/programs/counted-views.c, with branches and times. */
  counted: shared("counted.sonde", (name) => count(name, "--branches", "--time")),
  /** The same with nearly all of its contexts as leftover arcs. */
  countedArcs: shared("arcs.sonde", (name) => count(name, "--max-contexts", "4")),
  /** tests/programs/checked-views.c: errors in two processes, leaks and a descriptor. */
  checked: shared("checked.sonde", check),
  /** Stacks without times, some with names that look like markup. */
  folded: shared("old.folded", (name) => scratchFile(name, FOLDED)),
  /** The same after a change, to compare with. */
  newerFolded: shared("new.folded", (name) => scratchFile(name, NEWER_FOLDED)),
  /** Only arcs, with calls and a cycle. */
  callgrind: shared("callgrind.out.1", (name) => scratchFile(name, CALLGRIND)),
  /** Only snapshots, of which some have no stacks. */
  massif: shared("massif.out.1", (name) => scratchFile(name, MASSIF)),
};

/** The address of `sonde view` with these files and options. It runs until the tests end. */
export function serve(...words) {
  return once(["serve", words], () => startServer(...words).then(({ address }) => address));
}

/** A server that is not shared, for a test that ends it. */
export function startServer(...words) {
  const server = spawn(SONDE, ["view", "--no-open", ...words], settings);
  servers.push(server);
  return new Promise((found, fail) => {
    let text = "";
    for (const stream of [server.stdout, server.stderr]) {
      stream.on("data", (piece) => {
        text += piece;
        const address = /http:\/\/\S+(?=\s)/.exec(text)?.[0];
        if (address) found({ address, server });
      });
    }
    server.on("error", fail);
    server.on("close", () => fail(new Error(`sonde view ${words.join(" ")}: ${text}`)));
  });
}

/** The address of the page that `sonde export` writes for these files and options. */
export function exportPage(...words) {
  return once(["export", words], () => {
    const path = join(folder, `page-${made.size}.html`);
    sonde("export", ...words, "-o", path);
    return pathToFileURL(path).href;
  });
}

export function browser() {
  return once("browser", () => {
    const paths = (process.env.PATH ?? "").split(delimiter).map((each) => join(each, "chromium"));
    const executablePath = paths.find(existsSync) ?? assert.fail("chromium is not on the PATH");
    return chromium.launch({ executablePath });
  });
}

/**
 * Opens an address in a new page, which closes with the test `t`. That test then fails if the page
 * logged an error that `expected` does not match, or asked another host for anything.
 */
export async function openAddress(t, address, { expected, ...context } = {}) {
  const page = await (await browser()).newPage({
    viewport: { width: 1280, height: 800 },
    ...context,
  });
  page.setDefaultTimeout(TIMEOUT);
  const errors = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.stack ?? error.message));
  page.on("request", (request) => {
    const { host } = new URL(request.url());
    if (host && host !== new URL(address).host) errors.push(`it asked for ${request.url()}`);
  });
  t.after(async () => {
    await page.close();
    assert.deepEqual(
      errors.filter((text) => !expected?.test(text)),
      [],
    );
  });
  await page.goto(address);
  return page;
}

/**
 * Opens a profile in one of `MODES`. `words` is a file, or files and options. `hash` ends the
 * address, and the other options are those of `openAddress` and of Playwright's `newPage`.
 */
export async function open(t, mode, words, { hash = "", ...options } = {}) {
  const address = await (mode === "served" ? serve : exportPage)(...[words].flat());
  return openAddress(t, address + hash, options);
}

after(async () => {
  if (made.has('"browser"')) await (await browser()).close();
  for (const server of servers) server.kill();
});

process.on("exit", () => {
  for (const server of servers) server.kill();
  rmSync(folder, { recursive: true, force: true });
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
