// Reads the page's frame and cards.

import assert from "node:assert/strict";
import { TIMEOUT } from "./harness.js";

/** Waits until `read` gives `expected`, or text that matches it. */
export async function eventually(read, expected) {
  const deadline = Date.now() + TIMEOUT;
  for (let pause = 20; ; pause = Math.min(2 * pause, 250)) {
    const actual = await read();
    try {
      if (expected instanceof RegExp) return assert.match(actual, expected);
      return assert.deepEqual(actual, expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await new Promise((wake) => setTimeout(wake, pause));
  }
}

export const card = (page, name) => page.locator(`section[aria-label="${name}"]`);
export const button = (scope, name) => scope.getByRole("button", { name, exact: true });

/** Each element's text, with single spaces. */
export async function texts(locator) {
  return (await locator.allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim());
}

export const chips = (page) => texts(page.locator(".chip"));

export function addressWord(page, name) {
  return page.evaluate((key) => new URLSearchParams(location.hash.slice(1)).get(key), name);
}

/** A value as `sonde report` rounds it: to three digits, unless it is a count. */
export function spell(value, unit) {
  const units = { ns: ["ns", "µs", "ms", "s"], bytes: ["B", "kB", "MB", "GB"] }[unit];
  if (!units) return value.toLocaleString("en-US");
  const step = units.findIndex((_, at) => value / 1000 ** at < 999.5);
  return `${step === 0 ? value : (value / 1000 ** step).toPrecision(3)} ${units[step]}`;
}

/** Waits until the overview's total for the chosen metric is that of a `report --json`. */
export function showsTotal(page, { total, unit }) {
  const shown = card(page, "Totals").locator("[aria-current=true] b");
  return eventually(() => texts(shown), [spell(total, unit)]);
}

/** Drags between two parts of an element's width. */
export async function drag(page, locator, from, to) {
  const { x, y, width, height } = await locator.boundingBox();
  await page.mouse.move(x + from * width, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + to * width, y + height / 2, { steps: 3 });
  await page.mouse.up();
}
