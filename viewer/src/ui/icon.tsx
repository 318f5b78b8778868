/** Strokes on a grid of 16 by 16. */
const paths = {
  close: "M4 4l8 8M12 4l-8 8",
  copy: "M6 6h7v7H6zM10 3.5V3H3v7h.5",
  down: "M4 6l4 4 4-4",
  filter: "M2 4h12M4.5 8h7M7 12h2",
  grow: "M5 6l3-3 3 3M5 10l3 3 3-3",
  help: "M5.5 6a2.5 2.5 0 1 1 4 2C8.5 8.7 8 9 8 10M8 13v.1",
  left: "M10 4L6 8l4 4",
  moon: "M13.5 9.5A5.7 5.7 0 1 1 6.5 2.5a5 5 0 0 0 7 7z",
  pause: "M6 4v8M10 4v8",
  play: "M5 3.5l7 4.5-7 4.5z",
  right: "M6 4l4 4-4 4",
  shrink: "M5 3l3 3 3-3M5 13l3-3 3 3",
  sun: "M8 5.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
};

export function Icon({ name }: { name: keyof typeof paths }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}
