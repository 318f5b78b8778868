import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { test } from "node:test";
import { open, openAddress, profiles, report, SONDE, scratchFile, startServer } from "./harness.js";
import { addressWord, button, card, chips, eventually, showsTotal, texts } from "./page_parts.js";

const currentView = (page) => () => page.locator("nav [aria-current]").innerText();

test("the filters agree with the command that the page offers", async (t) => {
  const file = profiles.recording();
  const page = await open(t, "served", [file, "--prune", "app::build_index"], {
    permissions: ["clipboard-read", "clipboard-write"],
    expected: /status of 400/,
  });
  await showsTotal(page, report(file, "--prune", "app::build_index"));

  await page.keyboard.press("f");
  const editor = page.getByRole("dialog", { name: "Filters" });
  const field = (name) => editor.getByLabel(name, { exact: true });
  await field("thread").fill("nobody's");
  await field("thread").press("Enter");
  assert.match(await editor.getByRole("alert").innerText(), /no thread matches 'nobody's'/);
  await field("thread").fill("pars*");
  await field("to").fill("indexed");
  await field("focus").fill("app::checksum(unsigned int, int)");
  await editor.getByLabel("Only my own code").check();
  await button(editor, "Apply").click();
  const all = [
    "thread pars*",
    "to indexed",
    "focus app::checksum(unsigned int, int)",
    "prune app::build_index",
    "own-code",
  ];
  await eventually(() => chips(page), all);

  await button(page, "Copy command").click();
  const command = await page.evaluate(() => navigator.clipboard.readText());
  const script = `${command.replace(/^sonde /, '"$0" ')} --json`;
  const filtered = JSON.parse(execFileSync("sh", ["-c", script, SONDE], { encoding: "utf8" }));
  assert.ok(filtered.total > 0 && filtered.total < report(file).total);
  await showsTotal(page, filtered);

  await page.reload();
  await eventually(() => chips(page), all);
  await button(page, "Remove own-code").click();
  await eventually(() => chips(page), all.slice(0, -1));
  await button(page, "Clear").click();
  await page.reload();
  await showsTotal(page, report(file));

  await page.evaluate(() => location.assign("#view=tree&from=never"));
  assert.match(await page.getByRole("alert").innerText(), /--from never: expected a time/);
  await button(page, "Reset the metric and filters").click();
  await page.getByRole("treeitem").first().waitFor();
});

test("an exported page keeps its state in the address, and works by keyboard", async (t) => {
  const page = await open(t, "exported", profiles.recording(), { colorScheme: "dark" });
  await card(page, "Totals").waitFor();
  const steps = await page.evaluate(() => history.length);
  await page.keyboard.press("4");
  await page.keyboard.press("/");
  await page.keyboard.insertText("c");
  await page.keyboard.insertText("heck");
  await eventually(() => addressWord(page, "search"), "check");
  assert.equal(await page.evaluate(() => history.length), steps + 2, "typing is one step");
  await page.keyboard.press("Enter");
  await page.keyboard.press("M");
  await eventually(() => addressWord(page, "metric"), "samples");

  const theme = () => page.evaluate(() => getComputedStyle(document.body).colorScheme);
  assert.equal(await theme(), "dark");
  await page.keyboard.press("D");
  await page.reload();
  await eventually(currentView(page), "Functions");
  assert.equal(await theme(), "light");
  assert.equal(await page.getByRole("searchbox").inputValue(), "check");
  for (let step = 0; step < 3; step++) await page.goBack();
  await eventually(currentView(page), "Overview");

  await page.keyboard.press("?");
  assert.match(await page.getByRole("dialog").innerText(), /Everywhere.*Timeline/s);
  await page.keyboard.press("Escape");
  await button(page, "Filters").click();
  assert.match(await page.getByRole("dialog").innerText(), /need sonde view/);
  assert.ok(await page.getByLabel("focus", { exact: true }).isDisabled());
  assert.ok(await page.getByLabel("thread", { exact: true }).isEnabled());
});

test("a growing recording is followed, and a lost server is noticed", async (t) => {
  const file = scratchFile("growing.sonde", "");
  const work = "while read n; do while [ $((n -= 1)) -gt 0 ]; do :; done; done";
  const recorder = spawn(SONDE, ["record", "-q", "--cpu", "-o", file, "--", "sh", "-c", work]);
  t.after(() => recorder.stdin.end());
  await eventually(() => statSync(file).size > 0, true);
  const { address, server } = await startServer(file);
  const page = await openAddress(t, address, { expected: /net::ERR_|status of 409/ });
  const total = async () => (await texts(card(page, "Totals").locator("b")))[0];

  const live = page.getByRole("switch", { name: "Follow the recording" });
  await card(page, "The run").waitFor();
  await card(page, "The run").evaluate((element) => element.setAttribute("data-kept", ""));
  const before = await total();
  recorder.stdin.write("100000\n");
  await eventually(async () => (await total()) === before, false);

  await live.click();
  await eventually(() => live.innerText(), "Paused");
  recorder.stdin.end("100000\n");
  await once(recorder, "close");
  await live.click();
  await live.waitFor({ state: "detached" });
  await showsTotal(page, report(file));
  assert.equal(await page.locator("[data-kept]").count(), 1, "the page was updated in place");

  await page.context().setOffline(true);
  await page.keyboard.press("3");
  assert.match(await page.getByRole("alert").innerText(), /The server is lost/);
  await page.context().setOffline(false);
  await page.getByRole("treeitem").first().waitFor();
  assert.equal(await page.getByRole("alert").count(), 0);

  server.kill();
  await page.getByText("The server is lost").waitFor();
  assert.ok(await page.getByRole("treeitem").first().isVisible());
});
