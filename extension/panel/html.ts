import { randomBytes } from "node:crypto";

/** The page's frame. No log text is ever put in here: the script adds it through `textContent`. */
export function pageHtml(script: string, styles: string, cspSource: string): string {
  const nonce = randomBytes(16).toString("base64");
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${cspSource}; script-src 'nonce-${nonce}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" href="${styles}">
<title>LLM Attempts</title>
</head>
<body>
<div id="toolbar" role="search" aria-label="Filter runs">
  <input id="text" type="search" placeholder="Filter by file, model, status or request id" aria-label="Filter by text">
  <select id="outcome" aria-label="Filter by outcome"></select>
  <select id="kind" aria-label="Filter by kind of failure"></select>
  <select id="policy" aria-label="Filter by policy"></select>
  <button id="site" class="chip" hidden></button>
  <button id="file" class="chip" data-action="closeLog" hidden></button>
  <span id="count"></span>
  <button id="pause" aria-pressed="false">Pause</button>
</div>
<section id="summary" aria-label="Summary"></section>
<div id="notices" role="status"></div>
<section id="empty" hidden>
  <h1>No LLM runs yet</h1>
  <p id="how">Protect a call with a quick-fix, then run your app in a new terminal or under the debugger. Each run appears here with its attempts. Prompts and answers are never logged.</p>
  <p id="off" hidden>The setting llmRecourse.captureAttempts is off, so terminals and debug runs do not report here.</p>
  <p><button class="primary" data-action="runDrill">Run a drill</button> <button data-action="openLog">Open a log file</button></p>
</section>
<main id="main" hidden>
  <div id="grid" role="grid" aria-label="Runs, newest first" tabindex="0">
    <div id="head" class="row" role="row" aria-rowindex="1">
      <span role="columnheader" class="time">Time</span><span role="columnheader" class="policy">Policy</span>
      <span role="columnheader" class="source">Source</span><span role="columnheader" class="outcome">Outcome</span>
      <span role="columnheader" class="tries">Attempts</span><span role="columnheader" class="total">Total</span>
      <span role="columnheader" class="timeline">Attempts and waits</span>
    </div>
    <div id="rows" role="rowgroup"></div>
  </div>
  <aside id="detail" aria-label="The selected run" tabindex="0" hidden></aside>
</main>
<script nonce="${nonce}" src="${script}"></script>
</body>
</html>`;
}
