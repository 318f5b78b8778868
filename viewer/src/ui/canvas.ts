/** Sizes and clears a canvas, for drawing in CSS pixels at the screen's own resolution. */
export function prepareCanvas(canvas: HTMLCanvasElement, width: number, height: number) {
  const scale = devicePixelRatio;
  const across = Math.round(width * scale);
  const down = Math.round(height * scale);
  if (canvas.width !== across) canvas.width = across;
  if (canvas.height !== down) canvas.height = down;
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.setTransform(scale, 0, 0, scale, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}
