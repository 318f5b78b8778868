import { createStore } from "./store.ts";

const shown = createStore("");
let timer = 0;

/** Says briefly that something happened which the page does not otherwise show. */
export function toast(text: string): void {
  shown.set(text);
  clearTimeout(timer);
  timer = setTimeout(() => shown.set(""), 2500);
}

/** `what` ends the sentence "Copied …". */
export async function copyText(text: string, what: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    toast(`Copied ${what}`);
  } catch {
    // A page that came over plain HTTP has no clipboard, and a browser can refuse it.
    prompt(`Copy ${what}:`, text);
  }
}

export function ToastLayer() {
  const text = shown.use();
  return <div role="status">{text && <div class="toast">{text}</div>}</div>;
}
