// Small files in other tools' formats, for the harness.

export const MARKUP = "</script><img src=x onerror=document.title=`injected`><!--";

export const FOLDED = `main;parse;read_token 400
main;parse;read_token;std::vector<Token, std::allocator<Token> >::push_back(Token const&) 150
main;parse 50
main;evaluate;walk;walk;walk;lookup 200
main;evaluate;walk;lookup 100
main;evaluate;walk 60
main;print;${MARKUP} 30
main;old_only 10
`;

export const NEWER_FOLDED = `main;parse;read_token 100
main;parse;read_token;std::vector<Token, std::allocator<Token> >::push_back(Token const&) 150
main;parse 50
main;evaluate;walk;walk;walk;lookup 700
main;evaluate;walk;lookup 100
main;evaluate;walk 60
main;print;${MARKUP} 30
main;new_only 90
`;

export const CALLGRIND = `# callgrind format
version: 1
creator: callgrind-3.19.0
pid: 41
cmd: ./calc
positions: line
events: Ir Dr

ob=/opt/calc
fl=calc.c
fn=main
10 100 10
cfn=parse
calls=3 20
11 1500 330
cfn=even
calls=2 40
12 1400 270

fn=parse
20 600 150
cfn=hash
calls=30 30
21 900 180

fn=hash
30 1000 200
31 500 100

fn=even
40 500 100
cfn=odd
calls=8 50
41 900 170

fn=odd
50 300 50
cfn=even
calls=6 40
51 700 130
cfn=hash
calls=20 30
52 600 120

totals: 3000 610
`;

function snapshot(number, time, table, lines, kind) {
  const tree = `n2: ${table + lines} (heap allocation functions) malloc/new/new[], --alloc-fns, etc.
 n1: ${table} 0x401136: grow_table (store.c:12)
  n0: ${table} 0x401200: main (store.c:40)
 n1: ${lines} 0x401170: read_line (store.c:25)
  n0: ${lines} 0x401210: main (store.c:42)
`;
  return `#-----------
snapshot=${number}
#-----------
time=${time}
mem_heap_B=${table + lines}
mem_heap_extra_B=${8 * number}
mem_stacks_B=0
heap_tree=${kind}
${kind === "empty" ? "" : tree}`;
}

export const MASSIF = `desc: (none)
cmd: ./store
time_unit: i
${[
  [0, 0, 0, "empty"],
  [1000, 4000, 1000, "detailed"],
  [2000, 8000, 1500, "empty"],
  [3000, 16000, 4000, "empty"],
  [3500, 16000, 4000, "peak"],
  [4000, 16000, 500, "empty"],
  [5000, 2000, 500, "detailed"],
  [6000, 0, 100, "empty"],
]
  .map((row, number) => snapshot(number, ...row))
  .join("")}`;
