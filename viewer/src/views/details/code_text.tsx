// Just enough colour to read C, C++ and Rust by. Each line is judged alone.

const KEYWORDS = `auto break case catch class const constexpr continue default delete do else enum fn
for goto if impl in inline let loop match mut namespace new pub return static struct switch template
throw try typename unsafe using while`;

const pieces = new RegExp(
  [
    String.raw`(//.*|/\*.*?(?:\*/|$))`,
    String.raw`("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])')`,
    String.raw`\b(${KEYWORDS.split(/\s/).join("|")})\b`,
  ].join("|"),
);
// `split` gives plain text and then each of the groups above, in turn.
const classes = ["", "code-comment", "code-string", "code-keyword"];

export const LONGEST_LINE = 400;

export function CodeText({ text }: { text: string }) {
  const shown = text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE)}…` : text;
  return (
    <>
      {shown.split(pieces).map((piece, at) => {
        const name = classes[at % classes.length];
        return piece && name ? <span class={name}>{piece}</span> : piece;
      })}
    </>
  );
}
