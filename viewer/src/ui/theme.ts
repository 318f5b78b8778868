// Light or dark, and the theme's colours for what is drawn on a canvas.

import { createStore } from "./store.ts";

export interface Theme {
  isDark: boolean;
  /** The value of a variable of styles/theme.css, such as "--text". Colours are "#rrggbb[aa]". */
  get(variable: string): string;
}

const system = matchMedia("(prefers-color-scheme: dark)");
const storageKey = "sonde-theme";

// A browser can deny a page its storage. The choice then lasts until the page is closed.
function recall(): boolean | null {
  try {
    const choice = localStorage.getItem(storageKey);
    return choice === null ? null : choice === "dark";
  } catch {
    return null;
  }
}

function remember(isDark: boolean): void {
  try {
    if (isDark === system.matches) localStorage.removeItem(storageKey);
    else localStorage.setItem(storageKey, isDark ? "dark" : "light");
  } catch {}
}

function apply(isDark: boolean): Theme {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  const values = new Map<string, string>();
  const get = (variable: string) => {
    const value =
      values.get(variable) ||
      getComputedStyle(document.documentElement)
        .getPropertyValue(variable)
        .trim()
        // The bundler shortens #ffffff to #fff.
        .replace(/^#\w{3,4}$/, (short) => short.replace(/\w/g, "$&$&"));
    values.set(variable, value);
    return value;
  };
  return { isDark, get };
}

const current = createStore(apply(recall() ?? system.matches));
system.addEventListener("change", () => current.set(apply(recall() ?? system.matches)));

/** A new object whenever the theme changes. */
export const useTheme = current.use;

/** Switching to the system's theme follows the system again. */
export function switchTheme(): void {
  const isDark = !current.get().isDark;
  remember(isDark);
  current.set(apply(isDark));
}

export const seriesCount = 8;

/** The variable of a chart's nth colour. */
export function series(index: number): string {
  return `--series-${(index % seriesCount) + 1}`;
}
