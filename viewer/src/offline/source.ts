import type { Source } from "../data/source.ts";

/** The source of an exported page, or null if the page holds no data. */
export function offlineSource(): Source | null {
  return null;
}
