import assert from "node:assert/strict";
import { test } from "node:test";
import { MODES, open, profiles, report } from "./harness.js";
import { addressWord, button, drag, eventually, spell } from "./page_parts.js";
import {
  DEPTH,
  deepProfile,
  figure,
  flameColour,
  flamePoint,
  flameStatus,
  hovers,
  marked,
  named,
  press,
  search,
  shows,
} from "./stack_parts.js";

const hash = "#view=flame";

test("a flame graph zooms, searches and turns over", async (t) => {
  const page = await open(t, "exported", profiles.folded(), { hash, deviceScaleFactor: 2 });
  await hovers(page, 2, 0.3, /^parse Total 60.0% 600 Self 5.0% 50/);
  await hovers(
    page,
    4,
    0.1,
    /std::vector<Token, std::allocator<Token> >::push_back\(Token const&\)/,
  );
  await hovers(page, 3, 0.975, /^<\/script><img/);
  const density = (canvas) => canvas.width / canvas.clientWidth;
  assert.equal(await page.locator(".flame canvas").evaluate(density), 2);

  await page.mouse.click(...(await flamePoint(page, 2, 0.7)));
  await hovers(page, 2, 0.02, /^evaluate Total 36.0% 360/);
  await eventually(() => addressWord(page, "flame.zoom"), /^\w+\.\w+$/);
  await page.reload();
  await hovers(page, 2, 0.02, /^evaluate/);
  await press(page, "ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight");
  await shows(flameStatus(page), "lookup: 100 · 10.0%");
  await press(page, "z");
  await shows(page.getByRole("button", { name: "Reset zoom" }), "Reset zoom 10.0%");
  await press(page, "Backspace");
  await shows(page.getByRole("button", { name: "Reset zoom" }), "Reset zoom 36.0%");
  await page.goBack();
  await hovers(page, 4, 0.02, /^lookup/);
  await press(page, "Escape");
  await hovers(page, 2, 0.02, /^parse/);

  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -400);
  await page.keyboard.up("Control");
  await hovers(page, 2, 0.9, /^parse/);
  await eventually(() => addressWord(page, "flame.span"), /^0\.0\d*_0\.[2-5]/);
  await drag(page, page.locator(".flame canvas"), 0.9, 0.1);
  await eventually(() => addressWord(page, "flame.span"), /^0\.[2-4]/);
  await press(page, "Escape");

  // `walk` calls itself, and holds `lookup`.
  await search(page, "/^(walk|lookup)$/");
  await shows(page.locator(".matched output"), "Matched 36.0% 360");
  assert.deepEqual(await flameColour(page, 3, 0.7), await flameColour(page, 6, 0.7));
  assert.notDeepEqual(await flameColour(page, 3, 0.7), await flameColour(page, 2, 0.7));
  await press(page, "n", "n");
  await shows(flameStatus(page), "walk: 200 · 20.0%");

  await button(page, "Inverted").click();
  await hovers(page, 1, 0.5, /^lookup This way 30.0% 300/);
  await hovers(page, 3, 0.65, /^evaluate This way 10.0% 100/);
  await page.mouse.click(...(await flamePoint(page, 2, 0.5)), { button: "right" });
  await page.getByRole("menuitem", { name: "Callees of all its calls" }).click();
  await hovers(page, 0, 0.5, /^walk Total 36.0% 360 Self 6.0% 60/);
  await page.mouse.dblclick(...(await flamePoint(page, 1, 0.7)));
  await shows(page.locator(".details-heading h2"), "lookup");
});

for (const mode of MODES) {
  test(`a flame graph has the report's figures, in every form (${mode})`, async (t) => {
    const file = profiles.recording();
    const page = await open(t, mode, file, { hash: `${hash}&search=app::descend` });
    const matched = (expected) =>
      `Matched ${figure(named(expected, "app::descend").total, expected)}`;
    await shows(page.locator(".matched output"), matched(report(file)));

    await search(page, "app::build_index");
    await press(page, "n", "z");
    await page.getByLabel("Metric").selectOption("allocations");
    const allocations = report(file, "--metric", "allocations");
    const count = spell(named(allocations, "app::build_index").total, "count");
    await shows(flameStatus(page), new RegExp(`^app::build_index: ${count} `));

    await page.getByLabel("Metric").selectOption("cpu");
    await search(page, "");
    await page.getByLabel("Colour").selectOption("module");
    await shows(page.locator(".picture-legend"), /libc\.so/);
    await button(page, "Time order").click();
    await shows(flameStatus(page), /^Click|^$/);
    await page.locator(".flame-scroller").evaluate((element) => element.scrollTo(0, 0));
    const { total, unit } = report(file, "--thread", "parser");
    await eventually(
      async () => {
        await press(page, "ArrowUp");
        return flameStatus(page).innerText();
      },
      new RegExp(`^parser \\(\\d+\\): ${spell(total, unit)}`),
    );
    await press(page, "z");
    await eventually(() => addressWord(page, "flame.zoom"), /_0$/);
    await page.reload();
    await shows(flameStatus(page), /^parser/);
  });
}

test("a frame's keys filter the stacks, and the zoom outlasts that", async (t) => {
  const page = await open(t, "served", profiles.folded(), { hash });
  await hovers(page, 3, 0.3, /^read_token/);
  await page.mouse.click(...(await flamePoint(page, 3, 0.3)));
  await press(page, "ArrowUp", "H");
  await hovers(page, 2, 0.9, /^read_token Total 55.0% 550/);
  await press(page, "ArrowDown", "ArrowDown", "P");
  await hovers(page, 2, 0.9, /^read_token Total 47.1% 400/);
  await press(page, "F");
  await hovers(page, 0, 0.9, /^All Total 100.0% 400/);
});

test("trees of a file without stacks are called estimates, and it has no order", async (t) => {
  const page = await open(t, "served", profiles.callgrind(), { hash });
  await shows(page.locator(".flame .estimate"), "Estimate");
  await button(page, "Time order").click();
  await shows(page.locator("main .empty h2"), "There is no order of time");
  await press(page, "3");
  await shows(page.locator(".tree .estimate"), "Estimate");
});

test("every view of stacks takes a stack of 100,000 frames", async (t) => {
  const page = await open(t, "exported", deepProfile(), { hash });
  await hovers(page, 10, 0.5, /^p[io]ng Total 95.0%/);
  await search(page, "bottom");
  await press(page, "n", "z");
  await shows(flameStatus(page), "bottom: 95 · 95.0%");
  await eventually(() => addressWord(page, "flame.zoom"), /^\*\d+[.\w]{1,300}$/);
  await button(page, "Inverted").click();
  await shows(page.locator(".flame .note"), /1,000 nearest callers/);

  await press(page, "3");
  await shows(marked(page), /bottom/);
  assert.equal(await marked(page).getAttribute("aria-level"), String(DEPTH + 2));
  const { x, width } = await marked(page).locator(".name").boundingBox();
  assert.ok(x + width < page.viewportSize().width, "the deepest name is in sight");
  await press(page, "ArrowUp", "g");
  await shows(page.locator(".graph-box.is-centre"), /^pong/);
  await button(page, "Treemap").click();
  await shows(page.locator(".treemap-tile").first(), /^pong/);
});
