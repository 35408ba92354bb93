
// The search for a page, and the panel of the chosen one. packing.py describes the columns that these read.
// An entry is a place in the column of names. The first `count` entries are the indexed pages.
const ARRAYS = { uint8: Uint8Array, int32: Int32Array, uint32: Uint32Array, float64: Float64Array };
const CONTROL = /[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;
const MORE_MATCHES = 200;
const SHOWN_ALIAS_LINES = 10;
const ROUNDING = 1e-4; // of a page's rank; a smaller gap in its sources is not shown

async function unpacked({ type, packed }) {
  const text = atob(packed);
  const compressed = new Uint8Array(text.length);
  for (let place = 0; place < text.length; place++) compressed[place] = text.charCodeAt(place);
  const stream = new Response(compressed).body.pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const width = ARRAYS[type].BYTES_PER_ELEMENT;
  const length = planes.length / width;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0; plane < width; plane++) {
    for (let row = 0; row < length; row++) bytes[row * width + plane] = planes[plane * length + row];
  }
  return new ARRAYS[type](bytes.buffer);
}

function decoded(bytes, lengths) {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  let end = 0;
  return Array.from(lengths, (length) => decoder.decode(bytes.subarray(end, (end += length))));
}

async function loadIndex(holder) {
  const index = JSON.parse(holder.dataset.header);
  await Promise.all([...holder.content.children].map(async ({ dataset }) => (index[dataset.name] = await unpacked(dataset))));
  index.count = index.in_degree.length;
  index.names = decoded(index.names, index.names_lengths);
  if (index.titles) index.titles = decoded(index.titles, index.titles_lengths);
  if (index.aliases) index.aliases = decoded(index.aliases, index.aliases_lengths);
  // The sort is stable, so ties stay in name order, as in the ranking.
  index.order = Array.from(index.in_degree.keys()).sort((a, b) => index.rank[b] - index.rank[a]);
  index.position = new Uint32Array(index.count);
  index.order.forEach((entry, place) => (index.position[entry] = place + 1));
  return index;
}

// As `shortened` and `_fine_percent` in rendering.py.
function shownName(name, length = 240) {
  const text = name.length > length ? `${name.slice(0, length / 2)}…${name.slice(-length / 2)}` : name;
  return text.replace(CONTROL, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });
}

function finePercent(share) {
  if (share <= 0) return "0%";
  return share < 1e-9 ? "<0.0000001%" : `${(100 * share).toLocaleString("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 })}%`;
}

// A fact has a heading, its exact value by entry, and a way to show that value.
function factsOf(index) {
  const known = (column) => (entry) => (column[entry] < 0 ? null : column[entry]);
  const fact = (heading, value, shown = String, isText = false) => ({ heading, value, shown, isText });
  const facts = [
    fact("Position", (entry) => index.position[entry], withCommas),
    fact("Rank", (entry) => index.rank[entry], finePercent),
    fact("× average", (entry) => index.rank[entry] * index.graphPages, (times) => times.toLocaleString("en", { minimumFractionDigits: 1, maximumFractionDigits: 1 })),
    fact("In-links", known(index.in_degree), withCommas),
    fact("Out-links", known(index.out_degree), withCommas),
  ];
  if (index.depth) facts.push(fact("Depth", known(index.depth)));
  if (index.status) facts.push(fact("Status", known(index.status)));
  if (index.indexable) facts.push(fact("Indexable", (entry) => ["no", "yes"][index.indexable[entry]] ?? null, String, true));
  if (index.state) facts.push(fact("State", (entry) => index.states[index.state[entry]], String, true));
  facts.push(fact("Region", (entry) => index.regions[index.region[entry]], String, true));
  return facts;
}

// The address holds the chosen page, so Back returns to the one before.
function choosable(index, entry, text) {
  const choose = () => (location.hash = `page-${index.position[entry]}`);
  const onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    choose();
  };
  return made("span", { className: "choose", role: "button", tabIndex: 0, onclick: choose, onkeydown }, text);
}

function entryCell(index, entry) {
  const name = shownName(index.names[entry]);
  const cell = made("td", { className: "name" }, entry < index.count ? choosable(index, entry, name) : name);
  if (index.titles?.[entry]) {
    cell.append(made("span", {}, shownName(index.titles[entry], 100)));
    cell.lastChild.dataset.column = "Title";
  }
  return cell;
}

// Headings that start with "<" are of text columns, as in parts.html.
function appendTable(parent, id, headings, rows) {
  const heading = (text) => made("th", { className: text[0] === "<" ? "text" : "" }, text.replace("<", ""));
  const head = made("thead", {}, made("tr", {}, ...headings.map(heading)));
  const body = made("tbody", {}, ...rows.map((cells) => made("tr", {}, ...cells)));
  parent.append(made("div", { className: "scroll" }, made("table", { id }, head, body)));
  addScrollHint(parent.lastChild);
}

// The rows of one side of a page, "in" or "out". Each has an entry or a label, and its flow.
function flowsOf(index, entry, side) {
  const rows = [];
  let listed = 0;
  for (let place = entry * index.links; place < (entry + 1) * index.links; place++) {
    const other = index[`${side}_pages`][place] - 1;
    if (other < 0) break;
    const source = side === "in" ? other : entry;
    const flow = (index.damping * index.rank[source] * index[`${side}_weights`][place]) / index.out_weight[source];
    rows.push({ entry: other, flow });
    listed += flow;
  }
  const rank = index.rank[entry];
  const unlisted = index[`${side}_counts`][entry] - rows.length;
  const others = `${withCommas(unlisted)} other ${unlisted === 1 ? "page" : "pages"}`;
  if (side === "in") {
    const rest = rank - listed - index.teleport[entry];
    if (unlisted) rows.push({ label: others, flow: Math.max(rest, 0) });
    rows.push({ label: "Teleports: jumps that follow no link", flow: index.teleport[entry] });
    const gap = unlisted ? Math.min(rest, 0) : rest;
    if (Math.abs(gap) > ROUNDING * rank) rows.push({ label: "Iteration error", flow: gap });
    return rows;
  }
  const followed = index.out_weight[entry] ? index.damping * rank : 0;
  const evaporated = followed ? (followed * index.evaporating[entry]) / index.out_weight[entry] : 0;
  if (unlisted) rows.push({ label: others, flow: Math.max(followed - evaporated - listed, 0) });
  if (evaporated) rows.push({ label: "Evaporates: nofollow and outside links", flow: evaporated });
  rows.push({ label: "Teleports: jumps that follow no link", flow: rank - followed });
  return rows;
}

function appendFlows(panel, index, entry, side, title, id) {
  const rows = flowsOf(index, entry, side);
  const shareOf = (row) => (index.rank[entry] ? row.flow / index.rank[entry] : 0);
  const signed = (share) => (share < 0 ? `−${finePercent(-share)}` : finePercent(share));
  const cells = (row) => [
    row.label ? made("td", { className: "text quiet" }, row.label) : entryCell(index, row.entry),
    made("td", {}, signed(row.flow)),
    made("td", {}, signed(shareOf(row))),
  ];
  const values = (row) => [index.names[row.entry], index.titles?.[row.entry] || null, row.label, row.flow, shareOf(row)];
  const save = () => download(id, [["Page", "Title", "Other", "Flow", "Share of its rank"], ...rows.map(values)]);
  panel.append(made("h3", {}, title));
  appendTable(panel, id, [side === "in" ? "<From" : "<To", "Flow", "Share of its rank"], rows.map(cells));
  panel.append(made("div", { className: "tools" }, action("Download CSV", save, "download")));
}

function startPanel(index) {
  const dialog = made("dialog", { id: "panel", ariaLabel: "The chosen page" });
  const close = () => (location.hash = "report"); // no element has this id, so nothing scrolls
  dialog.oncancel = close;
  dialog.onclick = (event) => { if (event.target === dialog) close(); };
  document.body.append(dialog);

  function show() {
    const entry = index.order[/^#page-(\d+)$/.exec(location.hash)?.[1] - 1];
    if (entry === undefined) return dialog.close();
    const facts = factsOf(index).filter((fact) => fact.value(entry) !== null).map((fact) => [fact.heading, fact.shown(fact.value(entry))]);
    if (index.score) facts.push(["Score", `${index.score[entry]} of 100`]);
    const panel = made(
      "div",
      { tabIndex: -1 },
      made("nav", {}, action("← Back", () => history.back()), action("Close", close)),
      made("h2", {}, shownName(index.names[entry], 2000)),
      made("p", { className: "quiet" }, shownName(index.titles?.[entry] ?? "", 2000)),
      made("dl", {}, ...facts.map(([heading, text]) => made("div", {}, made("dt", {}, heading), made("dd", {}, text)))),
    );
    if (index.aliases?.[entry]) {
      const aliases = index.aliases[entry].split("\n").slice(0, SHOWN_ALIAS_LINES).map((line) => shownName(line));
      panel.append(made("p", { className: "quiet small" }, `Also counts for: ${aliases.join(" · ")}`));
    }
    appendFlows(panel, index, entry, "in", "Where its rank comes from", "sources");
    appendFlows(panel, index, entry, "out", "Where its rank goes", "destinations");
    dialog.replaceChildren(panel);
    if (!dialog.open) dialog.showModal();
    panel.focus({ preventScroll: true });
    dialog.scrollTop = 0;
  }

  addEventListener("hashchange", show);
  show();
}

// The text that a page is found by, with the other URLs that count as it. A URL is also found by what its percent escapes stand for.
function searchText(index, entry) {
  const name = index.names[entry];
  let text = `${name}\n${index.titles?.[entry] ?? ""}\n${index.aliases?.[entry] ?? ""}`;
  try {
    if (name.includes("%")) text += `\n${decodeURIComponent(name)}`;
  } catch {
    // The escapes are not UTF-8.
  }
  return text.toLowerCase();
}

function startSearch(index, section) {
  const input = section.querySelector("input");
  const results = section.querySelector("#matches");
  const facts = factsOf(index);
  const shownFacts = facts.filter((fact) => !["× average", "Indexable", "Region"].includes(fact.heading));
  let texts;

  function save(name, entries) {
    const columns = [{ heading: "Page", value: (entry) => index.names[entry] }];
    if (index.titles) columns.push({ heading: "Title", value: (entry) => index.titles[entry] || null });
    columns.push(...facts);
    download(name, [columns.map((column) => column.heading), ...entries.map((entry) => columns.map((column) => column.value(entry)))]);
  }

  // Pages with the exact name lead, then those with the text as typed, then those with all its words.
  function matching(wanted) {
    texts ??= Array.from(index.position, (_, entry) => searchText(index, entry));
    const words = wanted.split(/\s+/);
    const found = index.order.filter((entry) => words.every((word) => texts[entry].includes(word)));
    const tiers = [[], [], []];
    for (const entry of found) {
      if (texts[entry].startsWith(`${wanted}\n`)) tiers[0].push(entry);
      else tiers[texts[entry].includes(wanted) ? 1 : 2].push(entry);
    }
    return tiers.flat();
  }

  function show(limit = FOLDED) {
    const wanted = input.value.trim();
    const tools = made("div", { className: "tools" });
    results.replaceChildren();
    section.classList.toggle("is-searching", Boolean(wanted));
    if (wanted) {
      const found = matching(wanted.toLowerCase());
      const shown = found.length > limit ? ` The first ${withCommas(limit)} are shown.` : "";
      const count = `Pages that match “${wanted}”: ${withCommas(found.length)} of ${withCommas(index.count)}.`;
      results.append(made("p", { className: "notice small", role: "status" }, count + shown));
      const factCell = (fact, entry) => made("td", { className: fact.isText ? "text" : "" }, fact.value(entry) === null ? "" : fact.shown(fact.value(entry)));
      const rows = found.slice(0, limit).map((entry) => [entryCell(index, entry), ...shownFacts.map((fact) => factCell(fact, entry))]);
      if (found.length) {
        appendTable(results, "found", ["<Page", ...shownFacts.map((fact) => (fact.isText ? "<" : "") + fact.heading)], rows);
        if (shown) tools.append(action("Show more", () => show(limit + MORE_MATCHES), "more"));
        tools.append(action("Download these matches", () => save("matching_pages", found), "download"));
      }
    }
    tools.append(action(`Download all ${withCommas(index.count)} as CSV`, () => save("all_pages", index.order), "download"));
    results.append(tools);
  }

  input.oninput = () => show();
  input.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault(); // or the same press would go on to a button of the panel
    results.querySelector(".choose")?.click();
  };
  addEventListener("pageshow", (event) => { if (!event.persisted) setTimeout(show); });
  show();
}

// Wherever the report names an indexed page, that page can be chosen.
function markNames(index) {
  const entries = new Map(index.order.map((entry) => [index.names[entry], entry]));
  for (const holder of document.querySelectorAll("td.name:not(.group), .page, [data-label]")) {
    const lines = [...holder.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
    for (const line of lines) {
      const entry = entries.get(lines.length === 1 ? wholeText(holder) : line.data.trim());
      if (entry !== undefined) line.replaceWith(choosable(index, entry, line.data));
    }
  }
}

if (document.getElementById("page-index")) {
  const section = document.getElementById("search");
  section.hidden = false;
  loadIndex(document.getElementById("page-index")).then(
    (index) => {
      markNames(index);
      startSearch(index, section);
      startPanel(index);
    },
    () => section.replaceChildren(made("p", { className: "notice" }, "This browser cannot unpack the search for pages. One from 2023 or later can.")),
  );
}
