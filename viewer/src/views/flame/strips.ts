// A screen can hold tens of thousands of frames, and a canvas is slow to fill so many rectangles.
// So each row is made as a strip one pixel tall, and then stretched.

const scratch = document.createElement("canvas");
const pixelValues = new Map<string, number>();

/** Of a "#rrggbb". */
function pixelOf(colour: string): number {
  let pixel = pixelValues.get(colour);
  if (pixel === undefined) {
    const rgb = Number.parseInt(colour.slice(1, 7), 16);
    pixel = new Int32Array(Uint8Array.of(rgb >> 16, rgb >> 8, rgb, 255).buffer)[0];
    pixelValues.set(colour, pixel);
  }
  return pixel;
}

/** All is in the screen's own pixels. */
export class Strips {
  private readonly width: number;
  private readonly image: ImageData;
  private readonly pixels: Int32Array;

  constructor(width: number, rows: number) {
    this.width = width;
    this.image = new ImageData(width, rows);
    this.pixels = new Int32Array(this.image.data.buffer);
  }

  fill(row: number, from: number, to: number, colour: string): void {
    const { pixels, width } = this;
    const pixel = pixelOf(colour);
    const end = row * width + Math.min(to, width);
    for (let at = row * width + from; at < end; at++) pixels[at] = pixel;
  }

  draw(context: CanvasRenderingContext2D, topOf: (row: number) => number, height: number): void {
    const { width, image } = this;
    if (scratch.width !== width) scratch.width = width;
    if (scratch.height < image.height) scratch.height = image.height;
    scratch.getContext("2d")?.putImageData(image, 0, 0);
    context.save();
    context.resetTransform();
    context.imageSmoothingEnabled = false;
    for (let row = 0; row < image.height; row++) {
      context.drawImage(scratch, 0, row, width, 1, 0, topOf(row), width, height);
    }
    context.restore();
  }
}
