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
  <span id="tabs" role="group" aria-label="View"><button data-tab="runs">Runs</button><button data-tab="calls">By call</button></span>
  <input id="text" type="search" placeholder="Filter by any text that is shown" aria-label="Filter by text">
  <select id="outcome" aria-label="Filter by outcome"></select>
  <select id="kind" aria-label="Filter by kind of failure"></select>
  <select id="policy" aria-label="Filter by policy"></select>
  <button id="call" class="chip" hidden></button>
  <button id="file" class="chip" data-action="closeLog" hidden></button>
  <span id="count"></span>
  <button id="pause" aria-pressed="false">Pause</button>
</div>
<section id="summary" aria-label="Summary"></section>
<div id="breakers" aria-label="Breakers" tabindex="0" hidden></div>
<div id="notices" role="status"></div>
<section id="empty" hidden>
  <h1>No LLM runs yet</h1>
  <p id="how">Watch your app to see every LLM call with its attempts. A protected call also reports from any new terminal and from the debugger. Prompts and answers are never logged.</p>
  <p id="off" hidden>The setting llmRecourse.captureAttempts is off, so terminals and debug runs do not report here.</p>
  <p><button class="primary" data-action="watchApp">Watch this app</button> <button data-action="runDrill">Show sample runs</button> <button data-action="openLog">Open a log file</button></p>
</section>
<p id="no-runs" hidden></p>
<section id="calls" aria-label="Calls, worst first" hidden>
  <table>
    <thead><tr>
      <th>Call</th><th class="number">Runs</th><th>Outcomes</th><th class="number" title="19 of 20 runs take no longer than this.">p95</th>
      <th class="number lost" title="Time spent on failed attempts and waits.">Time lost</th><th class="trend" title="Outcomes over the time of the runs that are shown.">Trend</th>
    </tr></thead>
  </table>
  <p id="more-calls" class="quiet"></p>
</section>
<main id="main" hidden>
  <div id="grid" role="grid" aria-label="Runs, newest first" tabindex="0">
    <div id="head" class="row" role="row" aria-rowindex="1">
      <span role="columnheader" class="time">Time</span><span role="columnheader" class="policy">Policy</span>
      <span role="columnheader" class="source">Call</span><span role="columnheader" class="outcome">Outcome</span>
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
