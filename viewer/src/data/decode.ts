// Reads what src/server/reply.h writes: the size of a JSON text, that text, and typed columns.

const columnTypes = { u8: Uint8Array, u32: Uint32Array, f64: Float64Array };

interface Column {
  column: keyof typeof columnTypes;
  at: number;
  length: number;
}

const SIZE_BYTES = 4;

/** The answer's columns are views of `reply`, not copies. */
export function decode<Answer>(reply: ArrayBuffer): Answer {
  const size = new DataView(reply).getUint32(0, true);
  const text = new TextDecoder().decode(new Uint8Array(reply, SIZE_BYTES, size));
  const top = { answer: JSON.parse(text) };
  // A reviver would be called for every name and number, which is several times slower.
  const holders: Record<string, unknown>[] = [top];
  for (let holder = holders.pop(); holder; holder = holders.pop()) {
    for (const key of Object.keys(holder)) {
      const value = holder[key];
      if (typeof value !== "object" || value === null) continue;
      if ("column" in value) {
        const { column, at, length } = value as Column;
        holder[key] = new columnTypes[column](reply, SIZE_BYTES + size + at, length);
      } else if (!Array.isArray(value) || typeof value[0] === "object") {
        holders.push(value as Record<string, unknown>);
      }
    }
  }
  return top.answer;
}
