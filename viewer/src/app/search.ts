import type { Functions } from "../data/answers.ts";

/** Null for plain text. It throws for an expression that is not valid. */
function toExpression(search: string): RegExp | null {
  const between = /^\/(.+)\/$/.exec(search);
  return between && new RegExp(between[1], "i");
}

/** What is wrong with a search, or empty. */
export function searchError(search: string): string {
  try {
    toExpression(search);
    return "";
  } catch (error) {
    return (error as Error).message;
  }
}

/** Text matches any part of a name, in either case. Between slashes it is a regular expression. */
export function toMatcher(search: string): (name: string) => boolean {
  if (searchError(search)) return () => false;
  const expression = toExpression(search);
  const part = search.toLowerCase();
  return (name) => expression?.test(name) ?? name.toLowerCase().includes(part);
}

/** 1 for each function whose short or full name matches. Null if nothing is searched for. */
export function matchFunctions(functions: Functions, search: string): Uint8Array | null {
  if (search === "") return null;
  const matches = toMatcher(search);
  return Uint8Array.from(functions.name, (name, index) =>
    matches(functions.shortName[index]) || matches(name) ? 1 : 0,
  );
}
