// Times one viewer on one profile in headless Chromium, and prints the figures as JSON.
// Usage: node viewer.js served SONDE FILE | exported SONDE FILE | speedscope INDEX.HTML FILE
//
// Both viewers write their flame graphs' labels with `fillText`, so that is how a picture is seen.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [kind, program, file] = process.argv.slice(2);
const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();

// This and the next three run in the page.
function watchLabels() {
  const { fillText } = CanvasRenderingContext2D.prototype;
  let labels = "";
  globalThis.picture = "";
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
    if (labels === "") {
      queueMicrotask(() => {
        if (labels.includes("stage")) globalThis.picture = labels;
        labels = "";
      });
    }
    labels += `${text} ${x} ${y}\n`;
    fillText.call(this, text, x, y);
  };
}

async function untilPicture(old) {
  while (globalThis.picture === old) await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
}

/** Turns the wheel at every frame, there and back, and counts the frames that show a change. */
async function wheelRate({ x = 0, y = 0, ctrlKey = false }) {
  const at = { clientX: innerWidth / 2, clientY: innerHeight * 0.7 };
  const start = performance.now();
  let changes = 0;
  for (let frame = 0, old = globalThis.picture; performance.now() < start + 3000; frame++) {
    const sign = frame % 40 < 20 ? 1 : -1;
    const turn = {
      ...at,
      deltaX: sign * x,
      deltaY: sign * y,
      ctrlKey,
      bubbles: true,
      cancelable: true,
    };
    document.elementFromPoint(at.clientX, at.clientY).dispatchEvent(new WheelEvent("wheel", turn));
    await new Promise(requestAnimationFrame);
    changes += globalThis.picture === old ? 0 : 1;
    old = globalThis.picture;
  }
  return (1000 * changes) / (performance.now() - start);
}

async function scrollRate() {
  const findList = () =>
    [...document.querySelectorAll("div")].find(
      (each) => each.scrollHeight > 10000 && /auto|scroll/.test(getComputedStyle(each).overflowY),
    );
  while (!findList()) await new Promise(requestAnimationFrame);
  const list = findList();
  const start = performance.now();
  let changes = 0;
  for (let old = list.textContent; performance.now() < start + 3000; ) {
    list.scrollTop += 150;
    await new Promise(requestAnimationFrame);
    changes += list.textContent === old ? 0 : 1;
    old = list.textContent;
  }
  return (1000 * changes) / (performance.now() - start);
}

async function timed(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

async function newPage() {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(300_000);
  await page.addInitScript(watchLabels);
  return page;
}

async function timeChange(page, change) {
  await page.waitForTimeout(1500);
  const old = await page.evaluate(() => globalThis.picture);
  return timed(() => change().then(() => page.evaluate(untilPicture, old)));
}

async function rates(page, showTable) {
  const zoom = await page.evaluate(wheelRate, { y: -25, ctrlKey: true });
  await page.mouse.move(720, 630);
  await page.keyboard.down("Control");
  for (let i = 0; i < 5; i++) await page.mouse.wheel(0, -40);
  await page.keyboard.up("Control");
  await page.waitForTimeout(500);
  const pan = await page.evaluate(wheelRate, { x: 15 });
  await showTable();
  return { zoom, pan, scroll: await page.evaluate(scrollRate) };
}

async function startSonde() {
  if (kind === "exported") {
    execFileSync(program, ["export", file, "-o", "page.html"], { stdio: "ignore" });
    return { address: pathToFileURL("page.html").href };
  }
  const server = spawn(program, ["view", "--no-open", file], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  const [text] = await once(server.stdout, "data");
  return { address: /http:\S+/.exec(text)[0], server };
}

/** Each first picture has a server of its own, which remembers nothing. */
async function openSonde(view, untilShown, more) {
  const page = await newPage();
  let started;
  const command = await timed(async () => {
    started = await startSonde();
  });
  try {
    const opening = await timed(async () => {
      await page.goto(`${started.address}#view=${view}`, { waitUntil: "commit" });
      await untilShown(page);
    });
    return {
      [`${view}-page`]: opening,
      [`${view}-command`]: command + opening,
      ...(await more?.(page)),
    };
  } finally {
    started.server?.kill();
    await page.close();
  }
}

async function useSonde(page) {
  const go = (words) => page.evaluate((hash) => location.assign(hash), `#view=${words}`);
  const figures = {
    thread: await timeChange(page, () => go("flame&thread=worker-1")),
    time: await timeChange(page, () => go("flame&from=1s")),
    metric: await timeChange(page, () => go("flame&metric=samples")),
  };
  return { ...figures, ...(await rates(page, () => go("functions"))) };
}

async function measureSonde() {
  const hasHottest = () => document.querySelector("main")?.textContent.includes("stage<");
  return {
    ...(await openSonde("overview", (page) => page.waitForFunction(hasHottest))),
    ...(await openSonde("flame", (page) => page.evaluate(untilPicture, ""), useSonde)),
  };
}

/** It shows one thread at a time. Its keys are 2 for merged stacks, n for the next thread. */
async function measureSpeedscope() {
  const page = await newPage();
  const opening = await timed(async () => {
    await page.goto(`${pathToFileURL(program)}#view=left-heavy`);
    await page.setInputFiles("input[type=file]", file);
    await page.evaluate(untilPicture, "");
  });
  const thread = await timeChange(page, () => page.keyboard.press("n"));
  return { "flame-page": opening, thread, ...(await rates(page, () => page.keyboard.press("3"))) };
}

const browser = await chromium.launch({ executablePath });
try {
  console.log(JSON.stringify(await (kind === "speedscope" ? measureSpeedscope() : measureSonde())));
} finally {
  await browser.close();
}
