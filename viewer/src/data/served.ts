// The answers of `sonde view`. docs/viewer-server.md describes its routes.
import type { About, Query, Shape } from "./answers.ts";
import { decode } from "./decode.ts";
import { LostServer, OldVersion, type Source } from "./source.ts";
import { patternOptions, switchOptions, wordOptions } from "./words.ts";

type Words = [name: string, value: string][];

const FORBIDDEN = 403;
const CONFLICT = 409;
const URI_TOO_LONG = 414;

function shapeWords(shape: Shape): Words {
  const words: Words = [];
  for (const name of patternOptions) {
    for (const pattern of shape[name]) words.push([name, pattern]);
  }
  for (const [field, name] of switchOptions) {
    if (shape[field]) words.push([name, "1"]);
  }
  if (shape.group !== "function") words.push(["group", shape.group]);
  return words;
}

function queryWords(query: Query): Words {
  const words: Words = wordOptions.filter((name) => query[name]).map((name) => [name, query[name]]);
  return [...words, ...shapeWords(query.shape)];
}

/** Routes are relative to the page, whose path holds the token. */
async function request<Answer>(route: string, method = "GET"): Promise<Answer> {
  let response: Response;
  let body: ArrayBuffer;
  try {
    response = await fetch(route, { method });
    body = await response.arrayBuffer();
  } catch {
    throw new LostServer("sonde view is no longer running.");
  }
  if (response.ok) return decode(body);
  const cause = new TextDecoder().decode(body).trim() || response.statusText;
  if (response.status === CONFLICT) throw new OldVersion(cause);
  // Another `sonde view` has taken the port, and has a token of its own.
  if (response.status === FORBIDDEN) throw new LostServer(cause);
  if (response.status === URI_TOO_LONG) {
    throw new Error("The filters are too long to send. Wildcards can make them shorter.");
  }
  throw new Error(cause);
}

export function servedSource(): Source {
  let about: Promise<About> | undefined;

  function currentAbout(): Promise<About> {
    about ??= request<About>("api/about").catch((error) => {
      about = undefined;
      throw error;
    });
    return about;
  }

  async function ask<Answer>(topic: string, words: Words, ...more: Words): Promise<Answer> {
    const { version } = await currentAbout();
    const search = new URLSearchParams([...words, ...more, ["version", `${version}`]]);
    return request(`api/${topic}?${search}`);
  }

  return {
    isExported: false,
    about: currentAbout,
    async refresh() {
      const fresh = await request<About>("api/refresh", "POST");
      about = Promise.resolve(fresh);
      return fresh;
    },
    activity: () => ask("activity", []),
    functions: (shape) => ask("functions", shapeWords(shape)),
    overview: (query) => ask("overview", queryWords(query)),
    errors: (query) => ask("errors", queryWords(query)),
    tree: (query) => ask("tree", queryWords(query)),
    order: (query) => ask("order", queryWords(query)),
    graph: (query) => ask("graph", queryWords(query)),
    listing: (query, index) => ask("listing", queryWords(query), ["function", `${index}`]),
    assembly: (query, index) => ask("assembly", queryWords(query), ["function", `${index}`]),
    heapChart: (query) => ask("heap-chart", queryWords(query)),
    heapAt: (query, moment) => ask("heap-at", queryWords(query), ["moment", `${moment}`]),
    sizes: (query) => ask("sizes", queryWords(query)),
    lifetimes: (query) => ask("lifetimes", queryWords(query)),
    leaks: (query) => ask("leaks", queryWords(query)),
    comparison: (query) => ask("comparison", queryWords(query)),
  };
}
