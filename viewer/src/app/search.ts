import type { Functions } from "../data/answers.ts";

/** Text matches any part of a name, in either case. Between slashes it is a regular expression. */
export function toMatcher(search: string): (name: string) => boolean {
  const expression = /^\/(.+)\/$/.exec(search);
  if (!expression) {
    const part = search.toLowerCase();
    return (name) => name.toLowerCase().includes(part);
  }
  try {
    const pattern = new RegExp(expression[1], "i");
    return (name) => pattern.test(name);
  } catch {
    return () => false;
  }
}

/** 1 for each function whose short or full name matches. Null if nothing is searched for. */
export function matchFunctions(functions: Functions, search: string): Uint8Array | null {
  if (search === "") return null;
  const matches = toMatcher(search);
  return Uint8Array.from(functions.name, (name, index) =>
    matches(functions.shortName[index]) || matches(name) ? 1 : 0,
  );
}
