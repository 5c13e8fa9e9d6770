/** The size of a request as an adapter judges it from its text. */
export interface Guess {
  inputTokens: number;
  maxOutputTokens?: number;
  /** The beginnings of the prompt that it asks the provider to cache, the longest last. */
  cacheable?(): { id: string; tokens: number }[];
}

/** What a run's next request asks of a target. */
export interface Demand {
  /** Its place in a queue: the lowest goes first. */
  ticket: number;
  attemptsMade: number;
  /** The run's `tokens`. */
  tokens?: number;
  guess?: Guess;
  /** In the backlog: the end of the wait that the provider last asked of this run. */
  notBefore: number;
  /** It has had to queue for `rateLimit` or `maxConcurrent`, and so waits out an outage. */
  isWork: boolean;
}
