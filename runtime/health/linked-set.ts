interface Link<T> {
  item: T;
  older?: Link<T>;
  newer?: Link<T>;
}

/** Items in order of arrival. Either end can be served, and any item can leave, in constant time. */
export class LinkedSet<T> {
  readonly #links = new Map<T, Link<T>>();
  #oldest: Link<T> | undefined;
  #newest: Link<T> | undefined;

  get size(): number {
    return this.#links.size;
  }

  get oldest(): T | undefined {
    return this.#oldest?.item;
  }

  get newest(): T | undefined {
    return this.#newest?.item;
  }

  has(item: T): boolean {
    return this.#links.has(item);
  }

  add(item: T): void {
    const link: Link<T> = { item, older: this.#newest };
    if (this.#newest) this.#newest.newer = link;
    this.#newest = link;
    this.#oldest ??= link;
    this.#links.set(item, link);
  }

  /** Adds an item as if it had come before all the others. */
  addAsOldest(item: T): void {
    const link: Link<T> = { item, newer: this.#oldest };
    if (this.#oldest) this.#oldest.older = link;
    this.#oldest = link;
    this.#newest ??= link;
    this.#links.set(item, link);
  }

  delete(item: T): void {
    const link = this.#links.get(item);
    if (!link) return;
    this.#links.delete(item);
    if (link.older) link.older.newer = link.newer;
    else this.#oldest = link.newer;
    if (link.newer) link.newer.older = link.older;
    else this.#newest = link.older;
  }

  findNewest(matches: (item: T) => boolean): T | undefined {
    let link = this.#newest;
    while (link && !matches(link.item)) link = link.older;
    return link?.item;
  }

  /** Oldest first. The item in hand may be deleted. */
  *[Symbol.iterator](): Iterator<T> {
    for (let link = this.#oldest; link; link = link.newer) yield link.item;
  }
}
