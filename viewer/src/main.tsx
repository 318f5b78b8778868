import "./styles/theme.css";
import "./styles/base.css";
import "./styles/layers.css";
import { render } from "preact";
import { Address } from "./app/address.ts";
import { App } from "./app/app.tsx";
import { Connection } from "./app/connection.ts";
import { servedSource } from "./data/served.ts";
import { offlineSource } from "./offline/source.ts";
import { Empty } from "./ui/controls.tsx";

async function start(root: HTMLElement): Promise<void> {
  render(<p class="waiting">Opening the profile…</p>, root);
  try {
    const source = (await offlineSource()) ?? servedSource();
    const about = await source.about();
    render(<App connection={new Connection(source, about)} address={new Address(about)} />, root);
  } catch (error) {
    render(<Empty title="The profile cannot be opened" text={(error as Error).message} />, root);
  }
}

start(document.getElementById("app") as HTMLElement);
