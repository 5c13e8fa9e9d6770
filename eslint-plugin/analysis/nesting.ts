import { childrenOf, memoize, type Node } from "./ast.js";

/** Deeper code is not followed. A walk of it can overflow the stack, and each level would walk all those inside. */
export const MAX_NESTING = 200;

/** Whether `node` lies more than `MAX_NESTING` levels down in its file. */
export function liesTooDeep(node: Node): boolean {
  let up: Node | undefined = node;
  for (let level = 0; up && level <= MAX_NESTING; level++) up = up.parent;
  return Boolean(up);
}

/** Whether anything lies more than `MAX_NESTING` levels below `root`. */
export const goesTooDeep: (root: Node) => boolean = memoize((root: Node) => {
  let nodes = [root];
  for (let level = 0; nodes.length && level <= MAX_NESTING; level++) {
    const children: Node[] = [];
    for (const node of nodes) childrenOf(node, children);
    nodes = children;
  }
  return nodes.length > 0;
});
