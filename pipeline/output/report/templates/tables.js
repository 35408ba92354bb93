// Sorting, search and folding. Without scripts, every table shows whole.
const FOLDED = 15;
const collator = new Intl.Collator("en", { numeric: true });
const made = (tag, properties) => Object.assign(document.createElement(tag), properties);

for (const table of document.querySelectorAll("table")) {
  const body = table.tBodies[0], rows = [...body.rows], headings = [...table.tHead.rows[0].cells];
  const search = made("input", { type: "search", placeholder: `Search these ${rows.length} rows`, ariaLabel: "Search" });
  const more = made("button", { className: "more" }), none = made("p", { className: "quiet", textContent: "None of these rows matches." });
  let unfolded = false;

  const show = () => {
    const wanted = search.value.trim().toLowerCase();
    let found = 0;
    for (const row of body.rows) {
      const matches = [...row.cells].some((cell) => cell.textContent.toLowerCase().includes(wanted));
      row.hidden = !matches || (++found > FOLDED && !unfolded);
    }
    more.textContent = unfolded ? "Show fewer" : `Show all ${found}`;
    more.hidden = found <= FOLDED;
    none.hidden = found > 0;
    table.parentNode.dataset.shown = found > FOLDED && !unfolded ? `The first ${FOLDED} of ${found} rows.` : "";
  };

  headings.forEach((heading, column) => {
    const isText = heading.classList.contains("text");
    const number = (cell) => Number(cell.dataset.value ?? cell.textContent.replaceAll(",", ""));
    const compare = (a, b) => (isText ? collator.compare(a.textContent, b.textContent) : number(a) - number(b));
    heading.replaceChildren(made("button", { textContent: heading.textContent.trim() }));
    heading.onclick = () => {
      const rising = heading.ariaSort ? heading.ariaSort === "descending" : isText;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = rising ? "ascending" : "descending";
      body.append(...[...rows].sort((a, b) => (rising ? 1 : -1) * compare(a.cells[column], b.cells[column])));
      show();
    };
  });

  if (rows.length > 1 && body.querySelector(".name")) table.parentNode.before(search);
  table.after(none, more);
  search.oninput = show;
  more.onclick = () => { unfolded = !unfolded; show(); };
  show();
}
