const BLOCK = 32;

/** The least and the greatest value in any range, by way of those of each block. */
export class Extremes {
  private readonly values: Uint32Array;
  private readonly lows: Uint32Array;
  private readonly highs: Uint32Array;

  constructor(values: Uint32Array) {
    this.values = values;
    this.lows = new Uint32Array(Math.ceil(values.length / BLOCK)).fill(0xffffffff);
    this.highs = new Uint32Array(this.lows.length);
    for (let i = 0; i < values.length; i++) {
      const block = Math.floor(i / BLOCK);
      if (values[i] < this.lows[block]) this.lows[block] = values[i];
      if (values[i] > this.highs[block]) this.highs[block] = values[i];
    }
  }

  between(first: number, past: number) {
    const { values, lows, highs } = this;
    let lowest = values[first];
    let highest = lowest;
    for (let i = first; i < past; ) {
      const isBlock = i % BLOCK === 0 && i + BLOCK <= past;
      lowest = Math.min(lowest, isBlock ? lows[i / BLOCK] : values[i]);
      highest = Math.max(highest, isBlock ? highs[i / BLOCK] : values[i]);
      i += isBlock ? BLOCK : 1;
    }
    return { lowest, highest };
  }
}
