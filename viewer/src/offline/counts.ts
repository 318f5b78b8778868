// Reads what src/server/offline_counts.h writes: a counted recording's lines and instructions.
import type { Jumps } from "../data/answers.ts";
import { type LineCost, linesFromArcs } from "./listings.ts";
import { type Packed, unpack, unpackSums } from "./parts.ts";

type Columns = Record<string, Packed>;

export interface CountsPart {
  caveat: string;
  lines: Columns;
  instructions: Columns;
}

export type JumpsPart = Omit<CountsPart, "caveat">;

/** By the numbers that instructions have through all of the page's hosts. */
export interface InstructionCounts {
  self: Float64Array;
  total: Float64Array;
  jumpsAt(index: number): { jumps?: Jumps };
}

function readJumps(columns: Columns): InstructionCounts["jumpsAt"] {
  const [executed, taken] = [columns.executed, columns.taken].map(unpack);
  return (i) => (executed[i] > 0 ? { jumps: { executed: executed[i], taken: taken[i] } } : {});
}

export function countedLines(counts: CountsPart, { lines }: JumpsPart, id: number): LineCost[] {
  const [ids, file, line] = [lines.function, lines.file, lines.line].map(unpackSums);
  const jumpsAt = readJumps(lines);
  const jumps = new Map(
    [...ids.keys()].filter((i) => ids[i] === id).map((i) => [`${file[i]} ${line[i]}`, jumpsAt(i)]),
  );
  return linesFromArcs(counts.lines, id).map((cost) => ({
    ...cost,
    ...jumps.get(`${cost.file} ${cost.line}`),
  }));
}

export function countedInstructions(counts: CountsPart, jumps: JumpsPart): InstructionCounts {
  const [self, callees] = [counts.instructions.self, counts.instructions.callees].map(unpack);
  return {
    self,
    total: self.map((value, i) => value + callees[i]),
    jumpsAt: readJumps(jumps.instructions),
  };
}
