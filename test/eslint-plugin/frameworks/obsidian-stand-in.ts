// The obsidian package has only types. This follows them, and the error that plugins' authors report.
export async function requestUrl({ url, method, body }) {
  const response = await fetch(url, { method, body });
  const { status } = response;
  const headers = Object.fromEntries(response.headers);
  const text = await response.text();
  if (status >= 400) throw Object.assign(new Error(`Request failed, status ${status}`), { status, headers });
  return { status, headers, text, json: JSON.parse(text) };
}
