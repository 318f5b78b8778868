// Names for functions that last across shapes, reloads and versions, as their indexes do not.

import type { Functions } from "../data/answers.ts";

/** Two 32-bit FNV-1a hashes with different primes, cut to the 53 bits that a number holds. */
export function hashText(text: string): string {
  let high = 0x811c9dc5;
  let low = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    high = Math.imul(high ^ code, 0x01000193);
    low = Math.imul(low ^ code, 0x5bd1e995);
  }
  return ((high >>> 11) * 2 ** 32 + (low >>> 0)).toString(36);
}

export function functionKey(functions: Functions, index: number): string {
  const module = functions.modules[functions.module[index]];
  const file = functions.files[functions.file[index]];
  return hashText(`${functions.name[index]}\n${module}\n${file}`);
}

const indexes = new WeakMap<Functions, Map<string, number>>();

export function findFunction(functions: Functions, key: string): number | null {
  if (key === "") return null;
  let byKey = indexes.get(functions);
  if (!byKey) {
    byKey = new Map();
    for (let index = functions.name.length - 1; index >= 0; index--) {
      byKey.set(functionKey(functions, index), index);
    }
    indexes.set(functions, byKey);
  }
  return byKey.get(key) ?? null;
}
