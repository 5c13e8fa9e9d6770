export const STYLES = `
:root {
  color-scheme: light dark;
  --quiet: #6b7280; --rule: #8884;
  --clean: #2f9e63; --rescued: #3b82f6; --substitute: #d99a1c; --failed: #e0433a;
}
@media (prefers-color-scheme: dark) { :root { --quiet: #9ca3af; } }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.6rem; margin-bottom: 0; }
h2 { font-size: 1.15rem; margin: 2rem 0 0.5rem; }
h3 { font-size: 1rem; margin: 0; }
code { background: #8882; border-radius: 3px; padding: 0 0.25em; }
.quiet { color: var(--quiet); }
.clean { --colour: var(--clean); }
.rescued { --colour: var(--rescued); }
.substitute { --colour: var(--substitute); }
.failed { --colour: var(--failed); }
.notice, .advice { border-left: 3px solid var(--substitute); padding-left: 0.75rem; margin: 0.75rem 0; }
.advice { border-color: var(--rescued); }
.advice p { margin: 0.15rem 0; }

.scroll { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-size: 0.875rem; font-variant-numeric: tabular-nums; }
th, td { border-bottom: 1px solid var(--rule); padding: 0.35rem 0.4rem; text-align: right; vertical-align: top; white-space: nowrap; }
tr > :first-child { text-align: left; white-space: normal; min-width: 10rem; padding-left: 0; }
thead th { white-space: normal; overflow-wrap: normal; vertical-align: bottom; }
tfoot { font-weight: bold; }
.note { display: block; color: var(--quiet); font-weight: normal; font-size: 0.85rem; }
.tag { border: 1px dashed var(--quiet); border-radius: 3px; padding: 0 0.3em; color: var(--quiet); font-size: 0.8rem; white-space: nowrap; }
@media (max-width: 72rem) {
  thead { display: none; }
  table, tbody, tfoot { display: block; }
  tr { display: grid; grid-template-columns: repeat(auto-fill, minmax(4.75rem, 1fr)); gap: 0.25rem 0.5rem; padding: 0.5rem 0; border-bottom: 1px solid var(--rule); }
  th, td { border: 0; padding: 0; text-align: left; }
  th { grid-column: 1 / -1; }
  td::before { content: attr(data-title); display: block; color: var(--quiet); font-weight: normal; font-size: 0.75rem; }
}

.timeline { display: flex; gap: 2px; height: 9rem; border-bottom: 1px solid var(--rule); }
.timeline > div { flex: 1; display: flex; flex-direction: column-reverse; }
.timeline span { background: var(--colour); min-height: 2px; }
.axis { display: flex; justify-content: space-between; gap: 1rem; }
.key { margin-right: 1rem; white-space: nowrap; }
.key::before { content: ""; display: inline-block; width: 0.7em; height: 0.7em; margin-right: 0.35em; background: var(--colour, var(--quiet)); }
.kinds { display: grid; grid-template-columns: fit-content(40%) max-content 1fr; gap: 0.2rem 0.75rem; align-items: center; }
.kinds .count { text-align: right; }
.kinds .bar { height: 0.8rem; min-width: 2px; background: var(--failed); }

details { border-bottom: 1px solid var(--rule); }
summary { display: grid; grid-template-columns: 11rem minmax(6rem, 2fr) 7rem 5rem minmax(4rem, 1fr); gap: 0.5rem; padding: 0.25rem 0; cursor: pointer; align-items: center; }
summary:hover { background: #8881; }
.waterfall { position: relative; height: 0.7rem; }
.waterfall span { position: absolute; height: 100%; min-width: 2px; background: var(--colour, var(--quiet)); }
details ol, details p { margin: 0.25rem 0 0.5rem; }
@media (max-width: 44rem) { summary { grid-template-columns: 1fr 1fr; } .waterfall { grid-column: 1 / -1; } }
`;
