// Reads what src/server/offline_parts.h writes: named parts, each a reply that is compressed and
// coded as text in an element of its own.
import { decode } from "../data/decode.ts";

function elementOf(name: string): HTMLElement | null {
  return document.getElementById(`part:${name}`);
}

export function hasPart(name: string): boolean {
  return elementOf(name) !== null;
}

function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return bytes;
}

// A Blob or a Response would be shorter, but they wait for another process. A headless browser
// that skips idle time then takes its picture of the page too early.
async function decompress(packed: Uint8Array<ArrayBuffer>): Promise<ArrayBuffer> {
  const size = new DataView(packed.buffer).getUint32(packed.length - 4, true);
  const stream = new DecompressionStream("gzip");
  const writer = stream.writable.getWriter();
  // The reader is told of a failure too.
  Promise.allSettled([writer.write(packed), writer.close()]);
  const reader = stream.readable.getReader();
  const bytes = new Uint8Array(size);
  for (let at = 0; ; ) {
    const { value } = await reader.read();
    if (!value) return bytes.buffer;
    bytes.set(value, at);
    at += value.length;
  }
}

export async function readPart<Part>(name: string): Promise<Part> {
  let part: Part | { error: string };
  try {
    part = decode(await decompress(fromBase64(elementOf(name)?.textContent ?? "")));
  } catch {
    throw new Error(`this page is damaged: its part '${name}' cannot be read. Export it again.`);
  }
  if (part instanceof Object && "error" in part) throw new Error(part.error);
  return part;
}

/** A run of integers, each in as few bytes as it needs. */
export type Packed = Uint8Array;

/** A number's first byte has its sign and 6 bits, and the others 7. A top bit says "more". */
export function unpack(bytes: Packed): Float64Array {
  let count = 0;
  for (let at = 0; at < bytes.length; at++) count += bytes[at] < 0x80 ? 1 : 0;
  const numbers = new Float64Array(count);
  for (let at = 0, i = 0; i < count; i++) {
    const first = bytes[at++];
    let size = (first & 0x7f) >> 1;
    for (let byte = first, scale = 0x40; byte >= 0x80; scale *= 0x80) {
      byte = bytes[at++];
      size += (byte & 0x7f) * scale;
    }
    numbers[i] = first & 1 ? -size : size;
  }
  return numbers;
}

/** For a column that holds each number's difference from the one before. */
export function unpackSums(bytes: Packed): Float64Array {
  const numbers = unpack(bytes);
  for (let i = 1; i < numbers.length; i++) numbers[i] += numbers[i - 1];
  return numbers;
}

export function unpackIds(bytes: Packed): Int32Array {
  return new Int32Array(unpack(bytes));
}

export function unpackIdSums(bytes: Packed): Int32Array {
  return new Int32Array(unpackSums(bytes));
}

/** From the sizes of neighbouring ranges to where each starts, and where the last one ends. */
export function unpackStarts(bytes: Packed): Int32Array {
  const sums = unpackSums(bytes);
  const starts = new Int32Array(sums.length + 1);
  starts.set(sums, 1);
  return starts;
}
