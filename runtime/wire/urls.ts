// Which URLs ask a model for something. The linter and a drill go by the same lists.

/** URLs that are inference whoever hosts them. */
export const INFERENCE_URLS: readonly RegExp[] = [
  /\/chat\/completions\/?(\?|$)/,
  /:(generateContent|streamGenerateContent|embedContent|batchEmbedContents)\b/,
  /\/v1\/+(completions|embeddings|images\/(generations|edits)|audio\/(speech|transcriptions|translations))\/?(\?|$)/,
  /\/(deployments|engines)\/[^/]+\/(completions|embeddings)/,
  /api\.anthropic\.com\/+v1\/+(messages|complete)\/?(\?|$)/,
  /(openai|openrouter|x\.ai|groq)[^ ]*\/v1\/+(responses|moderations)\/?$/,
  /api\.cohere\.(ai|com)\/+(v\d\/)?(chat|generate|embed|rerank)$/,
  /(:11434|ollama[^/]*)\/+api\/(chat|generate|embed|embeddings)$/,
  /(api-inference|router)\.huggingface\.co\/.*(models|pipeline)\//,
  /bedrock-runtime\.[^/]+\/model\/.+\/(invoke|converse)/,
  /api\.elevenlabs\.io\/+v1\/+(text-to-speech|speech-to-text)/,
  /api\.deepgram\.com\/+v1\/+(listen|speak)/,
  /api\.stability\.ai\/.+\/generat(e|ion)\//,
  /api\.cloudflare\.com\/.+\/ai\/run\//,
];

/** Paths that other services use too. They count only with a `model` in the request. */
export const AMBIGUOUS_URLS =
  /\/(v\d\/+(messages|responses|chat|rerank|embed)|api\/(chat|generate|embed)|completions|embeddings)\/?(\?|$)/;
