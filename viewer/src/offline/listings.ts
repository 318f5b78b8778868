// Gives costs to what src/server/offline_listings.h writes: the hottest source and instructions.
import type { Assembly, Functions, Instruction, Jumps, LineRow, Listing } from "../data/answers.ts";
import { NONE, sumByKey } from "../trees/sums.ts";
import type { InstructionCounts } from "./counts.ts";
import { Tally } from "./origins.ts";
import { type Packed, unpack, unpackIdSums, unpackIds, unpackSums } from "./parts.ts";
import type { Costs } from "./selection.ts";
import type { Stacks } from "./stacks.ts";

const CONTEXT_LINES = 2;
const LONGEST_FUNCTION = 5000;
const MOST_HOSTS = 20;

export const NOT_A_FUNCTION = "Only a function has a listing. Group by function.";
const NO_LINES =
  "This code has no source lines. Build it with -g, or install its debug symbols, and record again.";

function leftOut(what: string, isAll: boolean): string {
  return isAll
    ? `This page was exported without ${what}. \`sonde view\` shows the code.`
    : `This page holds the ${what} of only the hottest functions. \`sonde view\` shows the rest.`;
}

export interface SourcePart {
  extents: { function: number; file: number; last: number; note: string; noteOfLack: string }[];
  module: Packed;
  file: Packed;
  line: Packed;
  texts: { text: string }[];
}

export type SourceTexts = ReturnType<typeof readSource>;

export function readSource(part: SourcePart) {
  const [module, file, line] = [unpack(part.module), unpack(part.file), unpackSums(part.line)];
  const texts = new Map(
    part.texts.map(({ text }, i) => [`${module[i]} ${file[i]} ${line[i]}`, text]),
  );
  return { extents: part.extents, texts };
}

export interface LineCost {
  file: number;
  line: number;
  self: number;
  total: number;
  jumps?: Jumps;
}

export function linesFromArcs(part: Record<string, Packed>, id: number): LineCost[] {
  const [ids, file, line] = [part.function, part.file, part.line].map(unpackSums);
  const [self, callees] = [part.self, part.callees].map(unpack);
  return [...ids.keys()]
    .filter((i) => ids[i] === id)
    .map((i) => ({ file: file[i], line: line[i], self: self[i], total: self[i] + callees[i] }));
}

export function linesFromStacks(stacks: Stacks, { own }: Costs, id: number): LineCost[] {
  const { places, lines, firstLine } = stacks;
  const totals = stacks.totals(own);
  const costs = new Map<number, LineCost & { countedUntil: number }>();
  const ends = stacks.ends();
  for (let stack = 1; stack < stacks.count; stack++) {
    if (totals[stack] === 0) continue;
    const first = firstLine[stacks.frame[stack]];
    for (let i = first; i < firstLine[stacks.frame[stack] + 1]; i++) {
      if (places.function[lines[i]] !== id) continue;
      const cost = costs.get(lines[i]) ?? {
        ...stacks.place(lines[i]),
        self: 0,
        total: 0,
        countedUntil: 0,
      };
      costs.set(lines[i], cost);
      if (i === first) cost.self += own[stack];
      if (stack < cost.countedUntil) continue;
      cost.total += totals[stack];
      cost.countedUntil = ends[stack];
    }
  }
  return [...costs.values()];
}

/** The whole function where its extent is known, and the lines around each that has a cost. */
function linesToShow(costly: number[], heading: number, last: number): number[] {
  const numbers = new Set<number>();
  const add = (first: number, end: number) => {
    if (first === 0 || end - first > LONGEST_FUNCTION) return;
    for (let line = first; line <= end; line++) numbers.add(line);
  };
  add(heading, heading);
  add(heading, Math.max(heading, last));
  for (const line of costly) {
    add(Math.max(line - CONTEXT_LINES, line >= heading ? heading : 0, 1), line + CONTEXT_LINES);
  }
  return [...numbers].sort((a, b) => a - b);
}

/** `source` is null if the page was exported without it. */
export function listing(
  functions: Functions,
  source: SourceTexts | null,
  { measure, inUnit }: Costs,
  id: number,
  lineCosts: LineCost[],
  isCounted: boolean,
): Listing {
  const costly = lineCosts.filter(({ file, line }) => file !== 0 && line !== 0);
  const totals = new Tally(functions.file[id] === 0 ? [] : [[functions.file[id], 0]]);
  for (const { file, total } of costly) totals.add(file, total);
  const files = [...totals]
    .sort((a, b) => b[1] - a[1] || a[0] - b[0])
    .map(([file]) => {
      const extent = source?.extents.find((each) => each.function === id && each.file === file);
      const costs = new Map(
        costly.filter((cost) => cost.file === file).map((cost) => [cost.line, cost]),
      );
      const heading = functions.file[id] === file ? functions.line[id] : 0;
      // With counts, lines past the function's end are those of code that it inlines.
      const ends = isCounted ? [] : [...costs.keys()];
      const last = ends.reduce((a, b) => Math.max(a, b), extent?.last ?? 0);
      const jumpsOn = (line: number, jumps = costs.get(line)?.jumps) => jumps && { jumps };
      const lines = linesToShow([...costs.keys()], heading, last)
        .map(
          (line): LineRow => ({
            line,
            text: source?.texts.get(`${functions.module[id]} ${file} ${line}`) ?? null,
            self: inUnit(costs.get(line)?.self ?? 0),
            total: inUnit(costs.get(line)?.total ?? 0),
            ...jumpsOn(line),
          }),
        )
        .filter(({ text, total }) => text !== null || total !== 0);
      const lacksText = lines.length === 0 || lines.some(({ text }) => text === null);
      const note = extent ? extent[lacksText ? "noteOfLack" : "note"] : leftOut("source", !source);
      return { file, note, lines };
    });
  return { measure, files: files.length > 0 ? files : [{ file: 0, note: NO_LINES, lines: [] }] };
}

interface Host
  extends Record<"address" | "jump" | "line" | "frames" | "instructionOfFrame", Packed> {
  function: number;
  note: string;
  start: string;
  text: string[];
  target: string[];
}

export interface InstructionsPart {
  hosts: Host[];
  /** Each lies within the line `caller`. They are numbered from 1. */
  lines: { caller: number; id: number; source: Instruction["source"] }[];
}

/** The costs of the frames that hold a function, and of their out-of-line functions. */
function sumFrames(stacks: Stacks, { own }: Costs, id: number, functionCount: number) {
  const { places, lines, firstLine, frame } = stacks;
  const hostOf = firstLine.map((first, i) => {
    const ids = lines.subarray(first, firstLine[i + 1]).map((place) => places.function[place]);
    return ids.includes(id) ? ids[ids.length - 1] : NONE;
  });
  const tree = { parent: stacks.caller, total: stacks.totals(own) };
  const self = new Float64Array(hostOf.length);
  for (let stack = 1; stack < stacks.count; stack++) {
    if (hostOf[frame[stack]] !== NONE) self[frame[stack]] += own[stack];
  }
  // Frames that differ only in their origin are one address.
  const addresses = frame.map((each) => (hostOf[each] === NONE ? NONE : stacks.sameAddress[each]));
  return {
    self,
    total: sumByKey(tree, addresses, hostOf.length),
    hosts: sumByKey(
      tree,
      frame.map((each) => hostOf[each]),
      functionCount,
    ),
  };
}

/** The costs of one host's instructions. */
type HostCosts = InstructionCounts & { isWhole: boolean };

function costsFromFrames(host: Host, sums: ReturnType<typeof sumFrames>): HostCosts {
  const [self, total] = [0, 1].map(() => new Float64Array(host.text.length));
  const instructionOf = unpackIds(host.instructionOfFrame);
  let isWhole = true;
  for (const [i, frame] of unpackIdSums(host.frames).entries()) {
    if (instructionOf[i] === NONE) {
      isWhole &&= sums.self[frame] === 0;
      continue;
    }
    self[instructionOf[i]] += sums.self[frame];
    total[instructionOf[i]] += sums.total[frame];
  }
  return { self, total, isWhole, jumpsAt: () => ({}) };
}

function listHost(
  part: InstructionsPart,
  host: Host,
  id: number,
  { self, total, isWhole, jumpsAt }: HostCosts,
  costs: Costs,
) {
  const [address, jump, line] = [
    unpackSums(host.address),
    unpack(host.jump),
    unpackIdSums(host.line),
  ];
  const outer = Array.from(line, (innermost) => {
    let found: Instruction["outer"] | undefined;
    for (let at = innermost; at !== 0; at = part.lines[at - 1].caller) {
      const { id: each, source } = part.lines[at - 1];
      if (each === id) found = { file: source.file, line: source.line };
    }
    return found;
  });
  const listed = [...line.keys()].filter((i) => outer[i]);
  const targets = new Set(listed.flatMap((i) => (jump[i] === 0 ? [] : address[i] + jump[i])));
  const instructions = listed.map((i) => ({
    address: (BigInt(host.start) + BigInt(address[i])).toString(16),
    text: host.text[i],
    target: host.target[i],
    isTarget: targets.has(address[i]),
    source: part.lines[line[i] - 1].source,
    outer: outer[i] ?? { file: "", line: 0 },
    self: costs.inUnit(self[i]),
    total: costs.inUnit(total[i]),
    ...jumpsAt(i),
  }));
  const lack = isWhole ? "" : "Some of the cost is in code that the recording does not have.";
  return { note: host.note || lack, instructions };
}

/** `part` is null if the page was exported without it. */
export function assembly(
  stacks: Stacks,
  functionCount: number,
  part: InstructionsPart | null,
  costs: Costs,
  id: number,
): Assembly {
  const sums = sumFrames(stacks, costs, id, functionCount);
  const costly = [...sums.hosts.keys()]
    .filter((host) => sums.hosts[host] !== 0)
    .sort((a, b) => sums.hosts[b] - sums.hosts[a]);
  const answer: Assembly = { measure: costs.measure, note: "", parts: [] };
  for (const each of costly.length > 0 ? costly.slice(0, MOST_HOSTS) : [id]) {
    const host = part?.hosts.find((row) => row.function === each);
    const { note, instructions } =
      part && host
        ? listHost(part, host, id, costsFromFrames(host, sums), costs)
        : { note: leftOut("instructions", !part), instructions: [] };
    answer.note ||= note;
    if (instructions.length > 0) answer.parts.push({ function: each, instructions });
  }
  return answer;
}

/** The same for a counted recording, whose functions are all out of line. */
export function countedAssembly(
  part: InstructionsPart | null,
  counts: InstructionCounts,
  costs: Costs,
  id: number,
): Assembly {
  const { measure } = costs;
  const at = part?.hosts.findIndex((row) => row.function === id) ?? -1;
  if (!part || at < 0) return { measure, note: leftOut("instructions", !part), parts: [] };
  const first = part.hosts.slice(0, at).reduce((sum, { text }) => sum + text.length, 0);
  const own = {
    self: counts.self.subarray(first),
    total: counts.total.subarray(first),
    isWhole: true,
    jumpsAt: (i: number) => counts.jumpsAt(first + i),
  };
  const { note, instructions } = listHost(part, part.hosts[at], id, own, costs);
  return { measure, note, parts: instructions.length > 0 ? [{ function: id, instructions }] : [] };
}
