// Cuts names to a width, for pictures in which the browser cannot.

const LEAST_CHARACTERS = 3;

/** Where each later scope or folder of a name begins, or the offset of code without a name. */
function scopeStarts(name: string): number[] {
  const starts: number[] = [];
  let nesting = 0;
  for (let at = 0; at < name.length; at++) {
    if ("<([{".includes(name[at])) nesting++;
    else if (">)]}".includes(name[at])) nesting--;
    else if (nesting === 0 && name.startsWith("::", at)) starts.push(at + 2);
    else if (name.startsWith("+0x", at) || (nesting === 0 && /^\/\w/.test(name.slice(at, at + 2))))
      starts.push(at + 1);
  }
  return starts;
}

/** Measures text in one font by adding up its characters, which is far quicker than a canvas is. */
export class Ruler {
  readonly font: string;
  private readonly context = document.createElement("canvas").getContext("2d");
  private readonly widths: number[] = [];

  constructor(font: string) {
    this.font = font;
    if (this.context) this.context.font = font;
  }

  width(text: string): number {
    let width = 0;
    for (let at = 0; at < text.length; at++) width += this.widthAt(text, at);
    return width;
  }

  /** Outer scopes go first, since a name's end tells the most. Empty if too little would be left. */
  fit(name: string, room: number): string {
    if (this.fitting(name, room) === name.length) return name;
    const rest = room - this.width("…");
    let tail = name;
    for (const start of scopeStarts(name)) {
      tail = name.slice(start);
      if (this.fitting(tail, rest) === tail.length) return `…${tail}`;
    }
    const length = this.fitting(tail, rest);
    return length < LEAST_CHARACTERS ? "" : `${tail.slice(0, length)}…`;
  }

  /** How many characters there is room for. */
  private fitting(text: string, room: number): number {
    let width = 0;
    for (let at = 0; at < text.length; at++) {
      width += this.widthAt(text, at);
      if (width > room) return at;
    }
    return text.length;
  }

  private widthAt(text: string, at: number): number {
    const code = text.charCodeAt(at);
    this.widths[code] ??= this.context?.measureText(text[at]).width ?? 0;
    return this.widths[code];
  }
}
