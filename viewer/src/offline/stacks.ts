// Reads what src/server/offline_stacks.h writes: the tree of stacks.
import type { Place } from "../data/answers.ts";
import { NONE } from "../trees/sums.ts";
import { type Packed, unpackIdSums, unpackIds, unpackStarts } from "./parts.ts";

export interface StacksPart {
  places: Record<string, Packed>;
  frames: Record<string, Packed>;
  returns: Packed;
  choices: Packed;
  newCallees: Packed;
  /** The calls by which the runtime starts `main` or a thread. */
  starts: [caller: number, callee: number][];
}

/** Stack 0 is empty, and the others follow in preorder. A place is a line of source. */
export class Stacks {
  readonly places: Record<"function" | "file" | "line" | "isOwn" | "isOwnLine", Int32Array>;
  /** A frame's places, innermost first, are those of `lines` from its `firstLine` to the next's. */
  readonly lines: Int32Array;
  readonly firstLine: Int32Array;
  /** A frame is there once for each origin that it can give. This is the first of those. */
  readonly sameAddress: Int32Array;
  readonly caller: Int32Array;
  readonly frame: Int32Array;
  /** The place that a stack's cost is traced to, and the function that it called on the way. */
  readonly origin: Int32Array;
  readonly via: Int32Array;
  readonly count: number;
  private readonly starts: Set<string>;

  constructor(part: StacksPart) {
    this.places = {
      function: unpackIdSums(part.places.function),
      file: unpackIds(part.places.file),
      line: unpackIdSums(part.places.line),
      isOwn: unpackIds(part.places.isOwn),
      isOwnLine: unpackIds(part.places.isOwnLine),
    };
    this.starts = new Set(part.starts.map(String));
    this.lines = unpackIdSums(part.frames.places);
    this.firstLine = unpackStarts(part.frames.size);
    this.sameAddress = unpackIds(part.frames.sameAddress).map((back, frame) => frame - back);
    const choices = unpackIds(part.choices);
    this.count = choices.length + 1;
    this.caller = new Int32Array(this.count);
    this.frame = new Int32Array(this.count);
    this.origin = new Int32Array(this.count).fill(NONE);
    this.via = this.origin.slice();
    this.readTree(unpackIds(part.returns), choices, unpackIds(part.newCallees));
    this.findOrigins(unpackIds(part.frames.origin));
  }

  private readTree(returns: Int32Array, choices: Int32Array, newCallees: Int32Array) {
    const { caller, frame } = this;
    const callees = Array.from(this.firstLine, (): number[] => []);
    frame[0] = callees.length - 1;
    for (let stack = 1, next = 0, seen = 0; stack < this.count; stack++) {
      let from = stack - 1;
      for (let i = returns[from]; i > 0; i--) from = caller[from];
      const known = callees[frame[from]];
      const choice = choices[stack - 1] || known.push(seen - newCallees[next++]);
      caller[stack] = from;
      frame[stack] = known[choice - 1];
      seen = Math.max(seen, frame[stack] + 1);
    }
  }

  private findOrigins(positions: Int32Array) {
    const { caller, frame, origin, via, lines, firstLine, places } = this;
    for (let stack = 1; stack < this.count; stack++) {
      const position = positions[frame[stack]];
      const at = firstLine[frame[stack]] + position - 1;
      origin[stack] = position > 0 ? lines[at] : origin[caller[stack]];
      if (position > 1) via[stack] = places.function[lines[at - 1]];
      if (position > 0) continue;
      const outermost = places.function[lines[firstLine[frame[stack] + 1] - 1]];
      via[stack] = via[caller[stack]] === NONE ? outermost : via[caller[stack]];
    }
  }

  /** A stack's innermost place. */
  leaf(stack: number): number {
    return this.lines[this.firstLine[this.frame[stack]]];
  }

  /** A stack's places from its origin outwards, without the runtime's start-up code. */
  fromOrigin(stack: number, most: number): number[] {
    const places: number[] = [];
    const functions = this.places.function;
    for (let at = stack; at !== 0; at = this.caller[at]) {
      const frame = this.frame[at];
      for (let i = this.firstLine[frame]; i < this.firstLine[frame + 1]; i++) {
        const place = this.lines[i];
        const callee = places.at(-1);
        if (callee === undefined && place !== this.origin[stack]) continue;
        if (places.length === most) return places;
        if (callee !== undefined && this.starts.has(`${functions[place]},${functions[callee]}`))
          return places;
        places.push(place);
      }
    }
    return places;
  }

  place(index: number): Place {
    const { places } = this;
    return { function: places.function[index], file: places.file[index], line: places.line[index] };
  }

  /** For each stack, the first that is neither it nor among its callees. */
  ends(): Int32Array {
    const ends = this.caller.map((_, stack) => stack + 1);
    for (let stack = this.count - 1; stack > 0; stack--) {
      ends[this.caller[stack]] = Math.max(ends[this.caller[stack]], ends[stack]);
    }
    return ends;
  }

  /** From each stack's own cost to its cost with its callees. */
  totals(own: Float64Array): Float64Array {
    const totals = own.slice();
    for (let stack = this.count - 1; stack > 0; stack--)
      totals[this.caller[stack]] += totals[stack];
    return totals;
  }
}
