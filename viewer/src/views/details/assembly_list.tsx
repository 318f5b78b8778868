import type { ComponentChildren } from "preact";
import { useMemo, useRef } from "preact/hooks";
import type { Move, ViewProps } from "../../app/view_props.ts";
import type { Assembly, Functions, Instruction } from "../../data/answers.ts";
import { toFunction } from "../../trees/function_keys.ts";
import { Prose } from "../../ui/controls.tsx";
import { fileName } from "../../ui/format.ts";
import { Link } from "../../ui/link.tsx";
import { CodeList, type CodeRow, GAP, hotRows, NO_COST } from "./code_list.tsx";
import { linkedLine } from "./source_list.tsx";

// No instruction of x86-64 is longer, so a larger step between addresses passes over some.
const LONGEST_INSTRUCTION = 15n;
const COLUMNS = 90;
const DIRECT_JUMP = /^(?:\w+ )?(?:j\w+|call|loop\w*) +0x([\da-f]+)$/i;

interface AssemblyRow extends CodeRow {
  instruction?: Instruction;
  /** The row that it jumps to, or the function that it calls. */
  jump?: number;
  callee?: number;
}

const plain = (address: string) => address.toLowerCase().replace(/^(0x)?0*/, "");

/** The function's own line, if that is known. */
function ownLine(instruction: Instruction) {
  return instruction.outer.line ? instruction.outer : instruction.source;
}

function isSameLine(a: { file: string; line: number }, b: typeof a | undefined): boolean {
  return a.line === b?.line && a.file === b.file;
}

function sourceRow(instruction: Instruction, name: string): AssemblyRow {
  const { source } = instruction;
  const own = ownLine(instruction);
  const content = () => (
    <>
      <span class="clip">
        {source.text?.trim()}
        <span class="code-where">
          {fileName(source.file)}:{source.line}
          {source.function !== name && source.function && ` in ${source.function}`}
        </span>
      </span>
      {!isSameLine(own, source) && (
        <span class="code-own">
          from {fileName(own.file)}:{own.line}
        </span>
      )}
    </>
  );
  return { ...NO_COST, kind: "aside", content };
}

function resolveTargets(rows: AssemblyRow[], functions: Functions) {
  const byAddress = new Map(rows.map((row, at) => [row.instruction ? plain(row.label) : "", at]));
  const byName = new Map<string, number>();
  // A name that several functions have leads to none of them.
  for (const [f, name] of functions.name.entries()) {
    for (const each of new Set([name, functions.shortName[f]])) {
      byName.set(each, byName.has(each) ? -1 : f);
    }
  }
  for (const row of rows) {
    if (!row.instruction) continue;
    const address = DIRECT_JUMP.exec(row.instruction.text)?.[1];
    row.jump = address ? byAddress.get(plain(address)) : undefined;
    const callee = byName.get(row.instruction.target.replace(/@plt$/, "")) ?? -1;
    if (row.jump === undefined && callee >= 0) row.callee = callee;
  }
}

/** The address also gets the line, so that the source opens there. */
function moveTo({ instruction, label }: AssemblyRow, functions: Functions, index: number): Move {
  const { line = 0, file = "" } = instruction ? ownLine(instruction) : {};
  const isOwnFile = file === functions.files[functions.file[index]];
  return {
    chosen: index,
    own: { address: label, line: line ? String(line) : "", file: isOwnFile ? "" : file },
  };
}

function follow(
  row: AssemblyRow,
  rows: AssemblyRow[],
  functions: Functions,
  index: number,
): Move | null {
  if (row.jump !== undefined) return moveTo(rows[row.jump], functions, index);
  if (row.callee === undefined) return null;
  return toFunction({ functions }, row.callee);
}

function assemblyRows(
  { parts }: Assembly,
  index: number,
  latest: { current: ViewProps },
): AssemblyRow[] {
  const { functions } = latest.current;
  const rows: AssemblyRow[] = [];
  const text = (at: number, { text, target, isTarget }: Instruction) => {
    const { jump } = rows[at];
    const move = follow(rows[at], rows, functions, index);
    const [, mnemonic, operands] = /^(\S*)\s*(.*)$/s.exec(text) ?? [];
    const whither = jump === undefined ? target : `${jump > at ? "↓" : "↑"} ${target}`;
    return (
      <>
        <span class={`code-mnemonic ${isTarget ? "is-target" : ""}`}>{mnemonic} </span>
        {operands}
        {move && (
          <Link view={latest.current} move={move} class="code-target" tabIndex={-1}>
            {whither}
          </Link>
        )}
        {!move && target && <span class="code-target muted">{target}</span>}
      </>
    );
  };
  for (const { function: host, instructions } of parts) {
    if (parts.length > 1 || host !== index) {
      const title = host === index ? "Its own copy" : `Inlined in ${functions.shortName[host]}`;
      rows.push({ ...NO_COST, kind: "title", content: () => title });
    }
    for (const [i, instruction] of instructions.entries()) {
      const { address, source, self, total, jumps } = instruction;
      const previous = instructions[i - 1];
      const step = previous
        ? BigInt(`0x0${plain(address)}`) - BigInt(`0x0${plain(previous.address)}`)
        : 0n;
      if (step > LONGEST_INSTRUCTION) rows.push(GAP);
      const isNewLine =
        !isSameLine(source, previous?.source) ||
        !isSameLine(ownLine(instruction), ownLine(previous));
      if (isNewLine && source.line > 0) {
        rows.push(sourceRow(instruction, functions.shortName[index]));
      }
      const at = rows.length;
      rows.push({
        kind: "code",
        instruction,
        label: address,
        self,
        total,
        jumps,
        content: () => text(at, instruction),
      });
    }
  }
  resolveTargets(rows, functions);
  return rows;
}

/** The instruction in the address, or else the hottest of its line, or else the hottest. */
function findCursor(rows: AssemblyRow[], view: ViewProps, index: number): number {
  const { path, line } = linkedLine(view, index);
  const isOfLine = ({ instruction }: AssemblyRow) =>
    instruction && isSameLine(ownLine(instruction), { file: path, line });
  const addressed = rows.findIndex((row) => row.instruction && row.label === view.own.address);
  if (addressed >= 0 && (!line || isOfLine(rows[addressed]))) return addressed;
  const hot = hotRows(rows);
  const candidates = [hot.find((at) => isOfLine(rows[at])), rows.findIndex(isOfLine), hot[0]];
  return candidates.find((at) => at !== undefined && at >= 0) ?? -1;
}

export function AssemblyList(props: {
  view: ViewProps;
  index: number;
  assembly: Assembly;
  controls: ComponentChildren;
}) {
  const { view, index, assembly } = props;
  const { functions } = view;
  const latest = useRef(view);
  latest.current = view;
  const rows = useMemo(() => assemblyRows(assembly, index, latest), [assembly]);
  const cursor = findCursor(rows, view, index);
  const onCursor = (at: number) =>
    view.go({ ...moveTo(rows[at], functions, index), history: "replace" });
  const onEnter = (at: number) => {
    const move = rows[at] && follow(rows[at], rows, functions, index);
    if (move) view.go(move);
  };
  return (
    <>
      <CodeList
        label="Assembly"
        labelTitle="Address"
        measure={assembly.measure}
        caveat={assembly.caveat}
        columns={COLUMNS}
        related={rows[cursor]?.jump}
        controls={props.controls}
        {...{ rows, cursor, onCursor, onEnter }}
      />
      {assembly.note && (
        <p class="note">
          <Prose text={assembly.note} />
        </p>
      )}
    </>
  );
}
