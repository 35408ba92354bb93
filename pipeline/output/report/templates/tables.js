// Sorting, filtering, folding and downloads. Without scripts, every table shows whole.
const FOLDED = 10;
// What a spreadsheet takes for the start of a formula, as in exports.py.
const FORMULA = /^(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r])/;
const collator = new Intl.Collator("en", { numeric: true });
const withCommas = (count) => count.toLocaleString("en");

// Children that are strings become text, never markup.
function made(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const action = (label, onclick, kind = "") => made("button", { className: `action ${kind}`, onclick }, label);

// A value is text, a number, or null for an empty cell.
function download(name, rows) {
  const field = (value) => {
    if (typeof value !== "string") return value ?? "";
    return `"${value.replace(FORMULA, "'$1").replaceAll('"', '""')}"`;
  };
  const lines = rows.map((row) => row.map(field).join(",") + "\r\n");
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("")], { type: "text/csv" }));
  made("a", { href, download: `${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// The whole text of a cell or of one of its further lines.
function wholeText(element) {
  if ("value" in element.dataset) return element.dataset.value;
  const own = [...element.childNodes].filter((node) => !node.dataset?.column);
  const text = own.map((node) => (node.tagName === "BR" ? "\n" : node.textContent)).join("");
  return text.replace(/\n+$/, ""); // the markup's line end
}

function cellValue(cell, isText) {
  const text = wholeText(cell);
  if (isText) return text;
  if (!text.trim()) return null;
  const digits = text.trim().replaceAll(",", "");
  const number = Number(digits);
  if (Number.isNaN(number)) return text;
  return /^\d{16,}$/.test(digits) ? BigInt(digits) : number;
}

// Headings and rows for a download, in which a cell's further lines are columns of their own.
function tableValues(headings, rows) {
  const columns = headings.flatMap((heading, column) => {
    const isText = heading.classList.contains("text");
    const cells = rows.map((row) => row.cells[column]);
    const lines = cells.map((cell) => [...cell.querySelectorAll("[data-column]")]);
    const further = [...new Set(lines.flat().map((line) => line.dataset.column))].map((name) => {
      const found = lines.map((own) => own.find((line) => line.dataset.column === name));
      return [name, ...found.map((line) => (line ? wholeText(line) : null))];
    });
    return [[heading.dataset.value ?? heading.textContent.trim(), ...cells.map((cell) => cellValue(cell, isText))], ...further];
  });
  return columns[0].map((_, row) => columns.map((column) => column[row]));
}

// A line above a table that shows only while the table is wider than its box.
function addScrollHint(box) {
  const hint = made("p", { className: "hint quiet small", hidden: true }, "Scroll sideways for more columns →");
  box.before(hint);
  const observer = new ResizeObserver(() => {
    requestAnimationFrame(() => (hint.hidden = box.scrollWidth <= box.clientWidth + 1));
  });
  observer.observe(box);
  observer.observe(box.firstElementChild);
}

function enhance(table) {
  const box = table.parentNode;
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const headings = [...table.tHead.rows[0].cells];
  const prompt = `Filter these ${rows.length} rows`;
  const filter = made("input", { type: "search", autocomplete: "off", placeholder: prompt, ariaLabel: prompt });
  const notice = made("p", { className: "notice small", role: "status" });
  const folding = made("span", { className: "quiet small" });
  const more = action("", () => { isFolded = !isFolded; show(); }, "more");
  let isFolded = true;

  function show() {
    const wanted = filter.value.trim().toLowerCase();
    const has = (text) => text.toLowerCase().includes(wanted);
    const wholeTexts = (row) => [...row.querySelectorAll(".name[data-value], [data-column][data-value]")].map(wholeText);
    let found = 0;
    for (const row of body.rows) {
      const matches = [...row.cells].some((cell) => has(cell.textContent)) || wholeTexts(row).some(has);
      if (matches) found++;
      row.hidden = !matches || (isFolded && found > FOLDED);
    }
    notice.hidden = !wanted;
    notice.textContent = `Filtered by “${filter.value.trim()}”: ${found} of ${rows.length} rows.`;
    folding.hidden = !isFolded || found <= FOLDED;
    folding.textContent = `${FOLDED} of ${found} rows are shown.`;
    more.hidden = found <= FOLDED;
    more.textContent = isFolded ? `Show all ${found}` : "Show fewer";
  }

  headings.forEach((heading, column) => {
    const isText = heading.classList.contains("text");
    const key = (row) => cellValue(row.cells[column], isText) ?? Infinity;
    const compare = (a, b) => (isText ? collator.compare(key(a), key(b)) : (key(a) > key(b)) - (key(a) < key(b)));
    heading.replaceChildren(made("button", {}, heading.textContent.trim()));
    heading.onclick = () => {
      const rising = heading.ariaSort ? heading.ariaSort === "descending" : isText;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = rising ? "ascending" : "descending";
      body.append(...[...rows].sort((a, b) => (rising ? compare(a, b) : compare(b, a))));
      show();
    };
  });

  if (rows.length > FOLDED && body.querySelector(".name")) box.before(filter);
  box.before(notice);
  addScrollHint(box);
  const save = action("Download CSV", () => download(table.id, tableValues(headings, rows)), "download");
  box.after(made("div", { className: "tools" }, folding, more, save));
  filter.oninput = show;
  // A browser may put a field's text back without an input event, and does so only after `pageshow`.
  addEventListener("pageshow", () => setTimeout(show));
  addEventListener("beforeprint", show);
  show();
}

document.querySelectorAll("table").forEach(enhance);

for (const button of document.querySelectorAll("[data-jump]")) {
  let heading = document.getElementById(button.dataset.jump)?.parentNode;
  while (heading && !/^H[23]$/.test(heading.tagName)) heading = heading.previousElementSibling;
  if (!heading) continue;
  heading.id ||= `${button.dataset.jump}-table`;
  button.hidden = false;
  button.onclick = () => {
    location.hash = heading.id; // so that Back returns to the finding
    heading.scrollIntoView();
  };
}
