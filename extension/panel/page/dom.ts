export type Child = Node | string | false | undefined;

/** Builds an element. Strings become text nodes, so nothing from a log is ever parsed as HTML. */
export function element(
  tag: string,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElement {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter((child) => child !== false && child !== undefined));
  return node;
}

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

/** Replaces a region only when its data has changed, so that focus and selected text survive updates. */
export function redraw(region: HTMLElement, data: unknown, draw: () => Child[]): void {
  const key = JSON.stringify(data);
  if (drawn.get(region) === key) return;
  drawn.set(region, key);
  region.replaceChildren(...draw().filter((child) => child !== false && child !== undefined));
}

const drawn = new WeakMap<HTMLElement, string>();
