// Reads and works the views of stacks.

import { scratchFile } from "./harness.js";
import { eventually, spell, texts } from "./page_parts.js";

const FRAME_HEIGHT = 19;

export const percent = (part, whole) => `${((100 * part) / whole).toFixed(1)}%`;

/** "12.5% 1.20 s", for a value of a `report --json`. */
export const figure = (value, { total, unit }) => `${percent(value, total)} ${spell(value, unit)}`;

export const named = ({ functions }, name) => functions.find((each) => each.name.startsWith(name));

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

export async function search(page, text) {
  await page.getByRole("searchbox").fill(text);
  await press(page, "Enter");
}

/** Waits for the texts of what a locator finds, with bars between them. They can be SVG. */
export function shows(locator, expected) {
  // biome-ignore lint/performance/useDomNodeTextContent: only `innerText` parts a row's cells.
  const textsOf = (all) => all.map((each) => each.innerText ?? each.textContent);
  const read = async () =>
    (await locator.evaluateAll(textsOf)).map((text) => text.replace(/\s+/g, " ").trim());
  return eventually(async () => (await read()).join(" | "), expected);
}

export const marked = (page) => page.locator("main [aria-selected=true]");
export const flameStatus = (page) => page.locator(".flame-status");

/** The point in a flame graph's row, counted from the top of the canvas, at a part of its width. */
export async function flamePoint(page, row, across) {
  const { x, y, width } = await page.locator(".flame canvas").boundingBox();
  return [x + across * width, y + (row + 0.5) * FRAME_HEIGHT];
}

/** Waits for the tooltip of the frame at that point. */
export function hovers(page, row, across, expected) {
  return eventually(async () => {
    const [x, y] = await flamePoint(page, row, across);
    await page.mouse.move(x + 1, y);
    await page.mouse.move(x, y);
    return (await texts(page.getByRole("tooltip"))).join();
  }, expected);
}

/** Red, green, blue and opacity at the top of that frame, where no letter reaches. */
export function flameColour(page, row, across) {
  const read = (canvas, [part, top]) => [
    ...canvas.getContext("2d").getImageData(part * canvas.width, top * devicePixelRatio, 1, 1).data,
  ];
  return page.locator(".flame canvas").evaluate(read, [across, row * FRAME_HEIGHT + 2]);
}

export const DEPTH = 100_000;

export function deepProfile() {
  const frames = Array.from({ length: DEPTH }, (_, at) => ["ping", "pong"][at % 2]);
  return scratchFile("deep_stack.folded", `main;${frames.join(";")};bottom 95\nmain;other 5\n`);
}

/** A pprof file of differences: under `main`, `grew` costs 30 and `shrank` -20. */
export function negativeProfile() {
  const varint = (value) => {
    const bytes = [];
    let rest = BigInt.asUintN(64, BigInt(value));
    for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
    return [...bytes, Number(rest)];
  };
  const number = (field, value) => [field * 8, ...varint(value)];
  const message = (field, ...parts) => [field * 8 + 2, parts.flat().length, ...parts.flat()];
  const strings = ["", "main", "grew", "shrank", "space", "bytes"];
  const fields = [
    message(1, number(1, 4), number(2, 5)),
    message(2, number(1, 2), number(1, 1), number(2, 30)),
    message(2, number(1, 3), number(1, 1), number(2, -20)),
    ...[1, 2, 3].map((id) => message(4, number(1, id), message(4, number(1, id)))),
    ...[1, 2, 3].map((id) => message(5, number(1, id), number(2, id))),
    ...strings.map((text) => message(6, [...Buffer.from(text)])),
  ];
  return scratchFile("negative.pb", Buffer.from(fields.flat()));
}
