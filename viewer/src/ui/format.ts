// Numbers and places as text, spelled as the terminal spells them.

import type { About, Functions, Measure, Place } from "../data/answers.ts";

/** `units` rise by factors of a thousand. The first is indivisible. */
function formatScaled(value: number, units: string[]): string {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  const size = Math.abs(value);
  const decimals = unit === 0 || size >= 99.95 ? 0 : size < 9.995 ? 2 : 1;
  return `${value.toFixed(decimals)} ${units[unit]}`;
}

export function formatBytes(bytes: number): string {
  return formatScaled(bytes, ["B", "kB", "MB", "GB", "TB", "PB"]);
}

export function formatDuration(nanoseconds: number): string {
  return formatScaled(nanoseconds, ["ns", "µs", "ms", "s"]);
}

const counts = new Intl.NumberFormat("en-US", { maximumFractionDigits: 6 });

export function formatCount(count: number): string {
  return counts.format(count);
}

export function formatPlural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : nouns}`;
}

export function formatValue(value: number, measure: Pick<Measure, "unit" | "isEstimate">): string {
  const about = measure.isEstimate ? "~" : "";
  if (measure.unit === "ns") return about + formatDuration(value);
  if (measure.unit === "bytes") return about + formatBytes(value);
  return about + formatCount(value);
}

export function formatPerCall(
  value: number,
  calls: number,
  measure: Pick<Measure, "unit">,
): string {
  if (calls <= 0 || value === 0) return "";
  const each = value / calls;
  if (measure.unit === "ns") return formatDuration(each);
  if (each >= 99.95 || Number.isInteger(each)) return formatCount(Math.round(each));
  return each < 0.005 ? "<0.01" : each.toFixed(each < 9.995 ? 2 : 1);
}

export function share(part: number, whole: number): number {
  return whole === 0 ? 0 : part / whole;
}

export function formatShare(part: number, whole: number): string {
  const percent = 100 * share(part, whole);
  return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/** A moment or a stretch of the run. */
export function formatTime(time: number, clock: About["clock"]): string {
  if (clock === "bytes") return formatBytes(time);
  if (clock !== "ns") return formatScaled(time, ["i", "ki", "Mi", "Gi", "Ti"]);
  const minutes = time / 60e9;
  if (minutes >= 1000) return `${(minutes / 60).toFixed(1)} h`;
  if (minutes >= 15) return `${minutes.toFixed(1)} min`;
  return time === 0 ? "0 s" : formatDuration(time);
}

export function fileName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** "parse.c:10", or as much of it as is known, or else the module. */
export function formatPlace(functions: Functions, place: Place): string {
  if (place.file === 0) return fileName(functions.modules[functions.module[place.function]] ?? "");
  const file = fileName(functions.files[place.file]);
  return place.line > 0 ? `${file}:${place.line}` : file;
}

/** The same for beside the function's name, which for stripped code and groups says it already. */
export function formatPlaceBeside(functions: Functions, place: Place): string {
  const name = functions.shortName[place.function];
  const where = formatPlace(functions, place);
  const isSaid =
    [where, `[${where}]`].includes(name) ||
    name.startsWith(`${where}+`) ||
    name.endsWith(` ${where}`);
  return isSaid ? "" : where;
}

/** Where a function is defined. */
export function placeOf(functions: Functions, index: number): Place {
  return { function: index, file: functions.file[index], line: functions.line[index] };
}

/** Words as a shell must be given them. */
export function formatCommand(words: string[]): string {
  const quote = (word: string) =>
    /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  return words.map(quote).join(" ");
}

/** Sonde's messages follow a label in the terminal, so they can lack a capital and a full stop. */
export function toSentence(text: string): string {
  // A name at the start, such as a program's, keeps its spelling.
  const opening =
    /^(the|an?|only|no|some|this|these|its?|all|there|most|holds|kept|nothing|with|in|on|at|of|for)\b/;
  const capital = text.replace(opening, (word) => word[0].toUpperCase() + word.slice(1));
  return /[\w)%]$/.test(capital) ? `${capital}.` : capital;
}
