// Names a node of an open tree in the address, so that it is found again under other filters.
import { functionKey } from "../app/function_key.ts";
import type { Functions } from "../data/answers.ts";
import { type OpenNode, type OpenTree, pathTo } from "./open_tree.ts";

export type KeyOf = (functionIndex: number) => string;

// Longer paths name only these last functions and those that are not their caller's costliest
// callee. Each of the latter at least halves the cost, so they are few.
const NAMED_STEPS = 32;

/** Function keys between dots. "*N" stands for N steps to the costliest child. */
export function pathName(tree: OpenTree, node: OpenNode, keyOf: KeyOf): string {
  const path = pathTo(node);
  const words: string[] = [];
  let unnamed = 0;
  for (const [i, step] of path.entries()) {
    if (i < path.length - NAMED_STEPS && tree.children(step.parent ?? tree.root)[0] === step) {
      unnamed++;
      continue;
    }
    if (unnamed > 0) words.push(`*${unnamed}`);
    unnamed = 0;
    words.push(keyOf(step.function));
  }
  return words.join(".");
}

// How far below its caller a function is sought, in case a filter no longer hides those between.
const MOST_SOUGHT = 500;

function findBelow(tree: OpenTree, from: OpenNode, key: string, keyOf: KeyOf): OpenNode | null {
  const queue = [from];
  for (let i = 0; i < queue.length; i++) {
    const children = tree.children(queue[i]);
    const found = children.find((child) => keyOf(child.function) === key);
    if (found) return found;
    if (tree.towards === "callees") queue.push(...children.slice(0, MOST_SOUGHT - queue.length));
  }
  return null;
}

/** As much of the path as the tree has. Functions that a filter hides are passed over. */
export function findPath(tree: OpenTree, name: string, keyOf: KeyOf): OpenNode {
  let node = tree.root;
  for (const word of name.split(".")) {
    if (word.startsWith("*")) {
      for (let steps = Number(word.slice(1)); steps > 0 && node.hasChildren; steps--) {
        node = tree.children(node)[0];
      }
    } else if (word !== "") {
      node = findBelow(tree, node, word, keyOf) ?? node;
    }
  }
  return node;
}

// Only siblings must be told apart, so the end of a function's key is enough.
const KEY_LENGTH = 5;
const keyMakers = new WeakMap<Functions, KeyOf>();

export function shortKeys(functions: Functions): KeyOf {
  let keyOf = keyMakers.get(functions);
  if (!keyOf) {
    const keys = new Array<string>(functions.name.length);
    keyOf = (index) => (keys[index] ??= functionKey(functions, index).slice(-KEY_LENGTH));
    keyMakers.set(functions, keyOf);
  }
  return keyOf;
}
