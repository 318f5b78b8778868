/** Numbers pairs of indices from 0, in the order in which they come. A Map takes five times as long. */
export class Pairs {
  readonly first: Int32Array;
  readonly second: Int32Array;
  count = 0;
  private readonly slots: Int32Array;
  private readonly shift: number;

  constructor(most: number) {
    this.first = new Int32Array(most);
    this.second = new Int32Array(most);
    this.shift = Math.clz32(most + 1) - 1;
    this.slots = new Int32Array(2 ** (32 - this.shift));
  }

  number(first: number, second: number): number {
    const { slots } = this;
    // The multipliers are odd and have no pattern, which is all that the hash needs.
    let slot = Math.imul(Math.imul(first, 0x2c1b3c6d) ^ second, 0x9e3779b1) >>> this.shift;
    for (; slots[slot] !== 0; slot = (slot + 1) & (slots.length - 1)) {
      const known = slots[slot] - 1;
      if (this.first[known] === first && this.second[known] === second) return known;
    }
    this.first[this.count] = first;
    this.second[this.count] = second;
    slots[slot] = ++this.count;
    return this.count - 1;
  }
}
