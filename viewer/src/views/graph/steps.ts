/** The box that an arrow key leads to: the nearest that way, and best of all one straight ahead. */
export function nearestBox<Box extends { x: number; y: number }>(
  boxes: Box[],
  from: Box,
  arrow: string,
): Box | undefined {
  const isAcross = arrow === "ArrowLeft" || arrow === "ArrowRight";
  const sign = arrow === "ArrowLeft" || arrow === "ArrowUp" ? -1 : 1;
  const ahead = (box: Box) => sign * (isAcross ? box.x - from.x : box.y - from.y);
  const aside = (box: Box) => Math.abs(isAcross ? box.y - from.y : box.x - from.x);
  // Boxes stand in rows, so a key keeps to its row or goes to the next.
  const distance = (box: Box) =>
    isAcross ? ahead(box) + 20 * aside(box) : 20 * ahead(box) + aside(box);
  return boxes.filter((box) => ahead(box) > 1).sort((a, b) => distance(a) - distance(b))[0];
}
